"""A book compiled to bit masks and arrays, with its exact posterior.

Sets of items and of findings are integers, one bit each in the book's order. `opened` is the items
that are open, and `findings` is those that are present on a claim, seen or not.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from math import fsum, prod
from operator import mul
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from claimcourt.errors import ClaimcourtError
from claimcourt.world.book import Book
from claimcourt.world.confidence import oriented

Floats = NDArray[np.float64]
Sets = NDArray[np.int64]
"""Several sets of findings."""

_REMEMBERED = 4096  # beliefs and stops: most episodes pass through the same few


class Belief(NamedTuple):
    """The exact posterior."""

    causes: tuple[float, ...]
    payable: float

    def expect(self, by_cause: Iterable[float]) -> float:
        return fsum(map(mul, self.causes, by_cause))


class Stop(NamedTuple):
    """The best way to end an episode here."""

    decision: int
    payable: float
    confidence: float
    value: float
    """Expected payoff less the expected Brier term, before the cost of checks."""


@dataclass(frozen=True)
class Stakes:
    """The decisions on offer and what each pays."""

    names: tuple[str, ...]
    approves: tuple[bool, ...]
    ungrounded: tuple[float, ...]
    payoffs: Callable[[int, int], Floats]
    """From (opened, turns spent before deciding) to a table of decision by cause."""

    @classmethod
    def of(cls, book: Book) -> "Stakes":
        decisions = book.decisions.values()
        if not decisions:
            raise ClaimcourtError("The book has no decisions.")
        table = np.array([decision.payoff for decision in decisions])
        return cls(
            names=tuple(book.decisions),
            approves=tuple(decision.approves for decision in decisions),
            ungrounded=tuple(decision.ungrounded for decision in decisions),
            payoffs=lambda opened, turns: table,
        )


class World:
    def __init__(self, book: Book, stakes: Stakes | None = None) -> None:
        self.book = book
        self.stakes = stakes or Stakes.of(book)
        self.causes = tuple(book.causes)
        self.priors = tuple(cause.prior for cause in book.causes.values())
        self.payable = tuple(cause.payable for cause in book.causes.values())
        self.item_bits = {name: 1 << index for index, name in enumerate(book.items)}
        self.finding_bits = {name: 1 << index for index, name in enumerate(book.findings)}
        self.checks = tuple(book.checks)
        self.opens = {name: self._items(check.opens) for name, check in book.checks.items()}
        self.costs = {name: check.cost for name, check in book.checks.items()}
        self._needs = tuple(self._items(finding.items) for finding in book.findings.values())
        self._likelihoods = tuple(
            (tuple(1 - rate for rate in finding.rates), finding.rates) for finding in book.findings.values()
        )
        self.seen, self.shown = cache(self._seen), cache(self._shown)
        self._beliefs = lru_cache(_REMEMBERED)(self._belief)
        self._stops = lru_cache(_REMEMBERED)(self._stop)

    def _items(self, names: Iterable[str]) -> int:
        return sum({self.item_bits[name] for name in names})

    def _seen(self, opened: int) -> tuple[int, ...]:
        """The positions of the findings that these items show, present or absent."""
        return tuple(i for i, needs in enumerate(self._needs) if not needs & ~opened)

    def _shown(self, opened: int) -> int:
        """The same findings, as a set."""
        return sum(1 << i for i in self.seen(opened))

    def evidence(self, opened: int, findings: int) -> int:
        """The findings that are both seen and present."""
        return findings & self.shown(opened)

    def named(self, findings: int) -> list[str]:
        return [name for name, bit in self.finding_bits.items() if findings & bit]

    def belief(self, opened: int, findings: int) -> Belief:
        return self._beliefs(opened, self.evidence(opened, findings))

    def _belief(self, opened: int, evidence: int) -> Belief:
        factors = [self._likelihoods[i][evidence >> i & 1] for i in self.seen(opened)]
        weights: list[float] = list(map(prod, zip(self.priors, *factors, strict=True)))
        total = fsum(weights)  # `sum` rounds differently from Python 3.12 on
        causes = tuple([weight / total for weight in weights])
        return Belief(causes, fsum(map(mul, weights, self.payable)) / total)

    def stop(self, opened: int, findings: int, turns: int = 0) -> Stop:
        return self._stops(opened, self.evidence(opened, findings), turns)

    def _stop(self, opened: int, evidence: int, turns: int) -> Stop:
        causes, payable = self.belief(opened, evidence)
        values = self.stakes.payoffs(opened, turns) @ causes
        if not evidence:
            values -= self.stakes.ungrounded
        best = int(values.round(12).argmax())  # rounded, so that every processor breaks a tie alike
        confidence = oriented(payable, self.stakes.approves[best])
        return Stop(best, payable, confidence, float(values[best]) - payable * (1 - payable))

    def alike(self, opened: int, sets: Sets) -> list[Sets]:
        """These sets of findings, in groups that the open items cannot tell apart."""
        ordered = sets[np.argsort(sets & self.shown(opened))]
        return np.split(ordered, np.flatnonzero(np.diff(ordered & self.shown(opened))) + 1)

    def likelihoods(self, seen: Iterable[int]) -> Floats:
        """P(pattern | cause) for every pattern of these findings; the first is the row's lowest bit."""
        return self._patterns(seen, (1.0,) * len(self.causes))

    def joint(self, seen: Iterable[int]) -> Floats:
        """P(pattern, cause), likewise."""
        return self._patterns(seen, self.priors)

    def _patterns(self, seen: Iterable[int], weights: tuple[float, ...]) -> Floats:
        table = np.array([weights])
        for i in seen:
            absent, present = self._likelihoods[i]
            table = np.concatenate([table * absent, table * present])
        return table

    @cached_property
    def claims(self) -> Floats:
        """P(findings, cause) for every claim that can be dealt."""
        return self.joint(range(len(self.finding_bits)))
