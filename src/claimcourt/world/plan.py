"""The reference policy of a world: solved once, kept on disk, and looked up."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from math import fsum
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np
from platformdirs import user_cache_path

from claimcourt import __version__
from claimcourt.saving import staged
from claimcourt.world.planner import STOP, solve
from claimcourt.world.world import Sets, World


class Ending(NamedTuple):
    """Where the reference finishes on one claim."""

    opened: int
    checks: int
    decision: int
    payable: float
    confidence: float
    reward: float
    """Its `expected` reward."""


class Branch(NamedTuple):
    """One way that the reference can go, and the sets of findings on which it does."""

    route: tuple[str, ...]
    opened: int
    sets: Sets


_ENDING = np.dtype(list(Ending.__annotations__.items()))


class Plan:
    def __init__(self, world: World) -> None:
        self.world = world
        path = _cache_path(world)
        if not self._load(path):
            self._solve(path)

    def _load(self, path: Path) -> bool:
        try:
            with path.open("rb") as file, np.load(file) as stored:
                self._index(stored["nodes"], stored["moves"])
                self.endings: np.ndarray = stored["endings"]
        except (OSError, EOFError, KeyError, ValueError, BadZipFile):  # not there, or damaged
            return False
        return True

    def _solve(self, path: Path) -> None:
        solved = solve(self.world)
        starts = np.cumsum([0, *map(len, solved.values())])
        nodes = np.column_stack([list(solved), starts[:-1]])
        moves = np.concatenate(list(solved.values()))
        self._index(nodes, moves)
        self.endings = np.empty(len(self.world.claims), _ENDING)
        for branch in self.branches():
            self.endings[branch.sets] = self._ending_of(branch)
        # With a read-only home, each start plans anew.
        with suppress(OSError), staged(path.parent, path.name) as draft:
            np.savez(draft / path.name, nodes=nodes, moves=moves, endings=self.endings)

    def _index(self, nodes: np.ndarray, moves: np.ndarray) -> None:
        self._starts = {(opened, turns): start for opened, turns, start in nodes.tolist()}
        self._moves = moves

    def check(self, opened: int, findings: int, turns: int) -> str | None:
        """The reference's next check, or None where it decides. Reads only the findings that are seen."""
        world, limit = self.world, self.world.book.max_checks
        if limit is not None and turns >= limit:
            return None
        pattern = sum([(findings >> i & 1) << place for place, i in enumerate(world.seen(opened))])
        move = self._moves.item(self._starts[opened, turns if limit else 0] + pattern)
        return None if move == STOP else str(world.checks[move])

    def route(self, findings: int) -> list[str]:
        """The checks that the reference makes on a claim, in order."""
        route: list[str] = []
        opened = 0
        while check := self.check(opened, findings, len(route)):
            route.append(check)
            opened |= self.world.opens[check]
        return route

    def ending(self, findings: int) -> Ending:
        return Ending._make(self.endings.item(findings))

    def branches(self) -> Iterator[Branch]:
        """Between them, every set of findings."""
        world = self.world
        growing = [Branch((), 0, np.arange(len(world.claims)))]
        while growing:
            route, opened, sets = growing.pop()
            for alike in world.alike(opened, sets):
                if check := self.check(opened, alike.item(0), len(route)):
                    growing.append(Branch((*route, check), opened | world.opens[check], alike))
                else:
                    yield Branch(route, opened, alike)

    def _ending_of(self, branch: Branch) -> Ending:
        route, opened, sets = branch
        stop = self.world.stop(opened, sets.item(0), len(route))
        reward = stop.value - fsum(self.world.costs[check] for check in route)
        return Ending(opened, len(route), stop.decision, stop.payable, stop.confidence, reward)


def _cache_path(world: World) -> Path:
    stakes = world.stakes
    key = f"{__version__} {world.book.digest} {stakes.names}".encode() + stakes.payoffs(0, 0).tobytes()
    folder = Path(os.environ.get("CLAIMCOURT_CACHE") or user_cache_path("claimcourt"))
    return folder / f"plan-{hashlib.sha256(key).hexdigest()[:24]}.npz"
