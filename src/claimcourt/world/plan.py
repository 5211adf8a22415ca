"""The reference policy of a world and the value of every move, looked up in its solution."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import fsum
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from claimcourt.world.cache import CachedSolution
from claimcourt.world.planner import STOP, Solution, Successors, successors
from claimcourt.world.world import Findings, Stop, World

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


class _Fork(NamedTuple):
    """A point on the reference's way, just as a check has shown something."""

    route: tuple[str, ...]
    opened: int
    news: Callable[[Findings], object]
    onward: dict[object, "_Fork | Ending"]
    """By the news. It grows as claims take each way."""


class Plan:
    """Solved now and kept on disk; or by `solver` when it is first needed, and kept nowhere."""

    def __init__(self, world: World, solver: Callable[[World], Solution] | None = None) -> None:
        self.world, self._solver = world, solver
        if solver is None:
            self._solution = CachedSolution(world)
        self._checks = lru_cache(_REMEMBERED)(self._check)
        self._values = lru_cache(_REMEMBERED)(self._values_in)
        self._successors = lru_cache(_REMEMBERED)(self._successors_of)
        self.ending = lru_cache(_REMEMBERED)(self._ending)
        self._start = self._fork((), 0, world.seen(0))

    @cached_property
    def _solution(self) -> Solution | CachedSolution:
        assert self._solver
        return self._solver(self.world)

    def check(self, opened: int, findings: Findings, turns: int) -> str | None:
        """The reference's next check, or None where it decides. Reads only the findings that are seen."""
        limit = self.world.book.max_checks
        if limit is not None and turns >= limit:
            return None
        return self._checks(opened, self.world.seen_levels(opened, findings), turns if limit else 0)

    def _check(self, opened: int, levels: tuple[int, ...], turns: int) -> str | None:
        world, pattern = self.world, 0
        for position, level in zip(reversed(world.seen(opened)), reversed(levels), strict=True):
            pattern = pattern * len(world.levels[position]) + level
        move = self._solution.moves.item(self._solution.starts[opened, turns] + pattern)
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
            onward = self._successors(opened, turns)
            worth = np.add.reduceat(self._solution.worth[onward.states(known)], onward.bounds)
            *ahead, idle = (worth / mass).tolist()
            checks = {
                check: value - cost for (check, cost), value in zip(world.costs.items(), ahead, strict=True)
            }
        best, found = max([stop.value, *checks.values()]), tuple(world.found(opened, known))
        return Values(best, checks, decisions, idle, self.check(opened, known, turns), stop, found)

    def _successors_of(self, opened: int, turns: int) -> Successors:
        return successors(self.world, self._solution.starts, (opened, turns))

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
