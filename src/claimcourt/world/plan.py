"""The reference policy of a world: solved once, kept on disk, and looked up."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from math import fsum
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np
from platformdirs import user_cache_path

from claimcourt import __version__
from claimcourt.saving import staged
from claimcourt.world.planner import STOP, solve
from claimcourt.world.world import Findings, World


class Ending(NamedTuple):
    """Where the reference finishes on one claim."""

    route: tuple[str, ...]
    """Its checks, in order."""
    opened: int
    findings: Findings
    """Those that it has seen, with 0 for the rest."""
    decision: int
    payable: float
    confidence: float
    reward: float
    """Its `expected` reward."""


class _Fork(NamedTuple):
    """A point on the reference's way, just as a check has shown something."""

    route: tuple[str, ...]
    opened: int
    news: Callable[[Findings], object]
    onward: dict[object, "_Fork | Ending"]
    """By the news. It grows as claims take each way."""


class Plan:
    def __init__(self, world: World) -> None:
        self.world = world
        path = _cache_path(world)
        if not self._load(path):
            self._solve(path)
        self._start = self._fork((), 0, world.seen(0))

    def _load(self, path: Path) -> bool:
        try:
            with path.open("rb") as file, np.load(file) as stored:
                self._index(stored["nodes"], stored["moves"])
        except (OSError, EOFError, KeyError, ValueError, BadZipFile):  # not there, or damaged
            return False
        return True

    def _solve(self, path: Path) -> None:
        solved = solve(self.world)
        starts = np.cumsum([0, *map(len, solved.values())])
        nodes = np.column_stack([list(solved), starts[:-1]])
        moves = np.concatenate(list(solved.values()))
        self._index(nodes, moves)
        # With a read-only home, each start plans anew.
        with suppress(OSError), staged(path.parent, path.name) as draft:
            np.savez(draft / path.name, nodes=nodes, moves=moves)

    def _index(self, nodes: np.ndarray, moves: np.ndarray) -> None:
        self._starts = {(opened, turns): start for opened, turns, start in nodes.tolist()}
        self._moves = moves

    def check(self, opened: int, findings: Findings, turns: int) -> str | None:
        """The reference's next check, or None where it decides. Reads only the findings that are seen."""
        world, limit = self.world, self.world.book.max_checks
        if limit is not None and turns >= limit:
            return None
        pattern = 0
        for position in reversed(world.seen(opened)):
            pattern = pattern * len(world.levels[position]) + findings[position]
        move = self._moves.item(self._starts[opened, turns if limit else 0] + pattern)
        return None if move == STOP else str(world.checks[move])

    def route(self, findings: Findings) -> list[str]:
        """The checks that the reference makes on a claim, in order."""
        return list(self.ending(findings).route)

    def ending(self, findings: Findings) -> Ending:
        point: _Fork | Ending = self._start
        while isinstance(point, _Fork):
            point = self._onward(point, findings)
        return point

    def endings(self) -> Iterator[Ending]:
        """Every way that the reference can go. Each claim takes exactly one."""
        world = self.world
        growing: list[tuple[_Fork, Findings, tuple[int, ...]]] = [(self._start, world.clean, ())]
        while growing:
            fork, known, before = growing.pop()
            seen = world.seen(fork.opened)
            for findings in world.variations(known, [i for i in seen if i not in before]):
                point = self._onward(fork, findings)
                if isinstance(point, _Fork):
                    growing.append((point, findings, seen))
                else:
                    yield point

    def _onward(self, fork: _Fork, findings: Findings) -> "_Fork | Ending":
        route, opened, news, onward = fork
        return onward.get(news(findings)) or onward.setdefault(
            news(findings), self._next(route, opened, findings)
        )

    def _next(self, route: tuple[str, ...], opened: int, findings: Findings) -> "_Fork | Ending":
        world, seen = self.world, self.world.seen(opened)
        if check := self.check(opened, findings, len(route)):
            opened |= world.opens[check]
            return self._fork((*route, check), opened, tuple(i for i in world.seen(opened) if i not in seen))
        stop = world.stop(opened, findings, len(route))
        known = tuple(level if position in seen else 0 for position, level in enumerate(findings))
        reward = stop.value - fsum(world.costs[check] for check in route)
        return Ending(route, opened, known, stop.decision, stop.payable, stop.confidence, reward)

    @staticmethod
    def _fork(route: tuple[str, ...], opened: int, shown: tuple[int, ...]) -> _Fork:
        return _Fork(route, opened, itemgetter(*shown) if shown else lambda _: None, {})


def _cache_path(world: World) -> Path:
    stakes = world.stakes
    key = f"{__version__} {world.book.digest} {stakes.names}".encode() + stakes.payoffs(0, 0).tobytes()
    folder = Path(os.environ.get("CLAIMCOURT_CACHE") or user_cache_path("claimcourt"))
    return folder / f"plan-{hashlib.sha256(key).hexdigest()[:24]}.npz"
