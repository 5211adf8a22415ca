"""The reference policy of a world and the value of every move: solved once, kept on disk, and looked up."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import fsum
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from claimcourt import __version__
from claimcourt.saving import staged
from claimcourt.world.planner import STOP, solve
from claimcourt.world.world import Findings, Floats, Stop, World

_REMEMBERED = 2048  # endings and states' values: most episodes pass through the same few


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


@dataclass(frozen=True, eq=False, slots=True)
class Values:
    """The `expected` reward still to come in one state, after each move and the best play from there on."""

    best: float
    checks: dict[str, float]
    """With its cost taken off. One that opens nothing is still paid for."""
    decisions: dict[str, float]
    """With the exact probability as its confidence, and before any penalty for being ungrounded."""
    idle: float
    """After a free turn that shows nothing. Less than `best` only where the book limits turns."""
    check: str | None
    """The reference's next, or None where it takes the `stop`."""
    stop: Stop
    found: tuple[str, ...]
    """The findings that are both seen and amiss."""


class _Layout(NamedTuple):
    """Where the states lie that one node's moves lead to: each check in turn, and then an idle turn."""

    firsts: NDArray[np.intp]
    """One for each thing that each move may show, where nothing seen so far is amiss."""
    strides: NDArray[np.intp]
    """By move and finding: how much further on they lie for each level of that finding."""
    counts: NDArray[np.intp]
    bounds: NDArray[np.intp]
    """How many of `firsts` are each move's, and where they begin."""

    def states(self, known: Findings) -> NDArray[np.intp]:
        return np.asarray(self.firsts + self.strides.dot(known).repeat(self.counts))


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
        self._path = _cache_path(world)
        if not self._load():
            self._solve()
        self._values = lru_cache(_REMEMBERED)(self._values_in)
        self._layouts = lru_cache(_REMEMBERED)(self._layout)
        self.ending = lru_cache(_REMEMBERED)(self._ending)
        self._start = self._fork((), 0, world.seen(0))

    def _load(self) -> bool:
        try:
            with self._path.open("rb") as file, np.load(file) as stored:
                self._index(stored["nodes"], stored["moves"])
        except (OSError, EOFError, KeyError, ValueError, BadZipFile):  # not there, or damaged
            return False
        return True

    def _solve(self) -> None:
        starts, moves, worth = solve(self.world)
        nodes = np.array([(*node, start) for node, start in starts.items()])
        path, beside = self._path, self._path.with_suffix(".npy").name
        self._index(nodes, moves)
        try:
            with staged(path.parent, beside, path.name) as draft:
                np.savez(draft / path.name, nodes=nodes, moves=moves)
                np.save(draft / beside, worth)
        except OSError:  # with a read-only home, each start plans anew
            self._worth = worth

    @cached_property
    def _worth(self) -> Floats:
        """Eight bytes a state, so it is mapped and not read, and only once a move is priced."""
        path = self._path.with_suffix(".npy")
        with suppress(OSError, EOFError, ValueError):  # not there, or damaged
            return np.asarray(np.load(path, mmap_mode="r"))
        worth = solve(self.world).worth
        with suppress(OSError), staged(path.parent, path.name) as draft:
            np.save(draft / path.name, worth)
        return worth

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

    def values(self, opened: int, findings: Findings, turns: int) -> Values:
        """Reads only the findings that are seen. `turns` counts only where the book limits them."""
        limit = self.world.book.max_checks
        return self._values(opened, self.world.known(opened, findings), min(turns, limit or 0))

    def _values_in(self, opened: int, known: Findings, turns: int) -> Values:
        world, limit = self.world, self.world.book.max_checks
        stop, belief = world.stop(opened, known, turns), world.belief(opened, known)
        payoffs = world.stakes.payoffs(opened, turns) @ belief.causes - stop.payable * (1 - stop.payable)
        decisions = dict(zip(world.stakes.names, payoffs.tolist(), strict=True))
        if turns == limit:
            checks, idle = {check: stop.value - cost for check, cost in world.costs.items()}, stop.value
        else:
            mass = fsum(world.weights(world.evidence(opened, known).items()))
            layout = self._layouts(opened, turns)
            *ahead, idle = (np.add.reduceat(self._worth[layout.states(known)], layout.bounds) / mass).tolist()
            checks = {
                check: value - cost for (check, cost), value in zip(world.costs.items(), ahead, strict=True)
            }
        best, found = max([stop.value, *checks.values()]), tuple(world.found(opened, known))
        return Values(best, checks, decisions, idle, self.check(opened, known, turns), stop, found)

    def _layout(self, opened: int, turns: int) -> _Layout:
        world, before = self.world, self.world.seen(opened)
        firsts, strides, counts = [], [], []
        for opens in (*world.opens.values(), 0):
            states = [self._starts[opened | opens, turns + 1 if world.book.max_checks else 0]]
            row, stride = list(world.clean), 1
            for position in world.seen(opened | opens):
                levels = len(world.levels[position])
                if position in before:
                    row[position] = stride
                else:
                    states = [state + stride * level for level in range(levels) for state in states]
                stride *= levels
            firsts += states
            strides.append(row)
            counts.append(len(states))
        return _Layout(
            np.array(firsts), np.array(strides, dtype=np.intp), np.array(counts), np.cumsum([0, *counts[:-1]])
        )

    def route(self, findings: Findings) -> list[str]:
        """The checks that the reference makes on a claim, in order."""
        return list(self.ending(findings).route)

    def _ending(self, findings: Findings) -> Ending:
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
        known = world.known(opened, findings)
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
