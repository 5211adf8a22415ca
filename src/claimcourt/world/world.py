"""A book compiled to arrays, with its exact posterior.

`opened` is the items that are open, one bit each in the book's order.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import compress, product
from math import fsum, prod
from operator import mul
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from claimcourt.errors import ClaimcourtError
from claimcourt.world.book import Book
from claimcourt.world.confidence import oriented

Floats = NDArray[np.float64]
Findings = tuple[int, ...]
"""The level of each finding on a claim, seen or not, in the book's order. Level 0 is nothing amiss."""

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
        self.positions = {name: index for index, name in enumerate(book.findings)}
        self.levels = tuple(tuple(finding.levels) for finding in book.findings.values())
        self.rates = tuple(tuple(finding.levels.values()) for finding in book.findings.values())
        """By finding, level and cause."""
        self.clean: Findings = (0,) * len(self.positions)
        self.checks = tuple(book.checks)
        self.opens = {name: self._items(check.opens) for name, check in book.checks.items()}
        self.costs = {name: check.cost for name, check in book.checks.items()}
        self._needs = tuple(self._items(finding.items) for finding in book.findings.values())
        self.seen, self.visible = cache(self._seen), cache(self._visible)
        self._beliefs = lru_cache(_REMEMBERED)(self._belief)
        self._stops = lru_cache(_REMEMBERED)(self._stop)

    def _items(self, names: Iterable[str]) -> int:
        return sum({self.item_bits[name] for name in names})

    def _visible(self, opened: int) -> tuple[bool, ...]:
        """Whether these items show each finding."""
        return tuple(not needs & ~opened for needs in self._needs)

    def _seen(self, opened: int) -> tuple[int, ...]:
        """The positions of the findings that these items show, at whatever level."""
        return tuple(compress(range(len(self._needs)), self.visible(opened)))

    def seen_levels(self, opened: int, findings: Findings) -> tuple[int, ...]:
        """The level of each finding in `seen`."""
        return tuple(compress(findings, self.visible(opened)))

    def evidence(self, opened: int, findings: Findings) -> dict[int, int]:
        """The level of each finding that is seen, by position."""
        return {position: findings[position] for position in self.seen(opened)}

    def known(self, opened: int, findings: Findings) -> Findings:
        """The findings that are seen, with 0 for the rest."""
        return tuple(map(mul, findings, self.visible(opened)))

    def found(self, opened: int, findings: Findings) -> dict[str, str]:
        """The findings that are both seen and amiss, with their levels, by name."""
        named = zip(self.positions, self.levels, findings, strict=True)
        return {name: levels[level] for name, levels, level in compress(named, self.visible(opened)) if level}

    def variations(self, findings: Findings, positions: Sequence[int]) -> Iterator[Findings]:
        """These findings with every combination of levels at the `positions`."""
        return product(
            *(range(len(self.levels[i])) if i in positions else (level,) for i, level in enumerate(findings))
        )

    def weights(self, evidence: Iterable[tuple[int, int]]) -> list[float]:
        """For each cause, the share of all claims that have it and these levels at these positions."""
        factors = [self.rates[position][level] for position, level in evidence]
        return list(map(prod, zip(self.priors, *factors, strict=True)))

    def belief(self, opened: int, findings: Findings) -> Belief:
        return self._beliefs(opened, self.seen_levels(opened, findings))

    def _belief(self, opened: int, levels: tuple[int, ...]) -> Belief:
        weights = self.weights(zip(self.seen(opened), levels, strict=True))
        total = fsum(weights)  # `sum` rounds differently from Python 3.12 on
        causes = tuple([weight / total for weight in weights])
        return Belief(causes, fsum(map(mul, weights, self.payable)) / total)

    def stop(self, opened: int, findings: Findings, turns: int = 0) -> Stop:
        """`turns` counts only where the book limits them."""
        levels = self.seen_levels(opened, findings)
        return self._stops(opened, levels, turns if self.book.max_checks else 0)

    def _stop(self, opened: int, levels: tuple[int, ...], turns: int) -> Stop:
        causes, payable = self._beliefs(opened, levels)
        values = self.stakes.payoffs(opened, turns) @ causes
        if not any(levels):
            values -= self.stakes.ungrounded
        best = int(values.round(12).argmax())  # rounded, so that every processor breaks a tie alike
        confidence = oriented(payable, self.stakes.approves[best])
        return Stop(best, payable, confidence, float(values[best]) - payable * (1 - payable))

    @cached_property
    def mean_amiss(self) -> float:
        """How many of a claim's findings are amiss, on average over all claims."""
        return fsum(1 - fsum(map(mul, self.priors, clean)) / fsum(self.priors) for clean, *_ in self.rates)

    def likelihoods(self, seen: Iterable[int]) -> Floats:
        """P(pattern | cause) for every pattern of these findings' levels; the first changes fastest."""
        table = np.ones((1, len(self.causes)))
        for position in seen:
            table = np.concatenate([table * rates for rates in self.rates[position]])
        return table

    def patterns(self, seen: Iterable[int]) -> int:
        return prod(len(self.levels[position]) for position in seen)
