"""The book file: causes, findings, checks and payoffs, read and validated."""

import hashlib
import math
from collections.abc import Sequence
from operator import mul
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Discriminator, Field, PrivateAttr, Tag, model_validator

from claimcourt.inputs import read_toml

MAX_CAUSES = 32
MAX_FINDINGS = 16
MAX_LEVELS = 8
MAX_COMBINATIONS = 1_000_000  # of the levels of all findings
MAX_CHECKS = 64
MAX_ITEMS = 63  # a set of them is stored as one signed integer

# Open at both ends: a finding that ruled a cause out would leave nothing to be unsure about.
Rate = Annotated[float, Field(gt=0, lt=1)]
Cost = Annotated[float, Field(ge=0)]
Rates = Annotated[
    Annotated[tuple[Rate, ...], Tag("present")]
    | Annotated[dict[str, tuple[Rate, ...]], Field(min_length=1, max_length=MAX_LEVELS - 1), Tag("levels")],
    Discriminator(lambda rates: "levels" if isinstance(rates, dict) else "present"),
]
"""How often a finding is present under each cause; or, for a graded one, how often it is at each level."""

CLEAN = "clean"


class _Table(BaseModel):
    # Stored runs know their book by `digest`, so a field added later must leave itself out of a dump
    # wherever it has its default. `tests/test_stored.py` holds the digests of released books.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Cause(_Table):
    prior: Rate
    payable: bool
    facts: dict[str, Any] = {}
    """Whatever else the line needs to know about this cause. The engine does not read it."""


class Finding(_Table):
    rates: Rates
    items: tuple[str, ...] = ()
    """It is seen once all of these are open; with none, at intake."""

    @property
    def levels(self) -> dict[str, tuple[float, ...]]:
        """The rate of each level under each cause. The first level is that of nothing amiss."""
        first, rows = (
            (CLEAN, self.rates) if isinstance(self.rates, dict) else ("absent", {"present": self.rates})
        )
        return {first: tuple(1 - math.fsum(rates) for rates in zip(*rows.values(), strict=True)), **rows}


class Check(_Table):
    opens: tuple[str, ...] = Field(min_length=1)
    cost: Cost = 0.0


class Decision(_Table):
    payoff: tuple[float, ...]
    """Under each cause, in the order of the causes."""
    approves: bool = False
    ungrounded: Cost = 0.0
    """The price of taking it with no present finding to point to."""


class Shift(_Table):
    """How the world of the `shift` split differs."""

    priors: tuple[Rate, ...] | None = None
    rates: dict[str, Rates] = {}


class Book(_Table):
    format: Literal[1, 2]
    """Graded findings need 2."""
    line: str
    max_checks: Annotated[int, Field(ge=0, le=MAX_CHECKS)] | None = None
    causes: dict[str, Cause] = Field(min_length=2, max_length=MAX_CAUSES)
    findings: dict[str, Finding] = Field(min_length=1, max_length=MAX_FINDINGS)
    checks: dict[str, Check] = Field(max_length=MAX_CHECKS)
    decisions: dict[str, Decision] = {}
    """Empty where the line works its decisions out from the causes' facts."""
    shift: Shift = Shift()
    money: bool = Field(False, exclude=True)
    """Its costs and payoffs are sums of money. `read_book` turns them into points."""
    _point: float | None = PrivateAttr(None)

    @model_validator(mode="after")
    def _agrees_with_itself(self) -> "Book":
        rates = {f"findings.{name}.rates": finding.rates for name, finding in self.findings.items()}
        rates |= {f"shift.rates.{name}": shifted for name, shifted in self.shift.rates.items()}
        graded = {place: levels for place, levels in rates.items() if isinstance(levels, dict)}
        rows: dict[str, Sequence[float]] = {
            **{place: row for place, row in rates.items() if isinstance(row, tuple)},
            **{f"{place}.{name}": row for place, levels in graded.items() for name, row in levels.items()},
            **{f"decisions.{name}.payoff": decision.payoff for name, decision in self.decisions.items()},
        }
        priors = {"the priors": tuple(cause.prior for cause in self.causes.values())}
        if self.shift.priors is not None:
            rows["shift.priors"] = priors["shift.priors"] = self.shift.priors
        for place, row in rows.items():
            if len(row) != len(self.causes):
                raise ValueError(f"{place} has {len(row)} numbers for {len(self.causes)} causes")
        for place, row in priors.items():
            if not math.isclose(sum(row), 1, abs_tol=1e-6):
                raise ValueError(f"{place} add up to {sum(row):.6g}, not 1")
        if stray := self.shift.rates.keys() - self.findings.keys():
            raise ValueError(f"shift.rates names {min(stray)}, which is not a finding")
        self._check_levels(graded)
        if self.money and not self._worth_of_knowing() > 0:
            raise ValueError(
                "a book in money needs decisions, and causes under which different ones pay best"
            )
        items = set(self.items)
        if len(items) > MAX_ITEMS:
            raise ValueError(f"the checks open {len(items)} items, over the limit of {MAX_ITEMS}")
        for name, finding in self.findings.items():
            if closed := set(finding.items) - items:
                raise ValueError(f"findings.{name} needs the item {min(closed)}, which no check opens")
        return self

    def _check_levels(self, graded: dict[str, dict[str, tuple[float, ...]]]) -> None:
        for place, levels in graded.items():
            if self.format == 1:
                raise ValueError(f"{place} has levels, which need format = 2")
            if CLEAN in levels:
                raise ValueError(f"{place} cannot list {CLEAN}, which is what the other levels leave")
            if max(map(math.fsum, zip(*levels.values(), strict=True))) >= 1:
                raise ValueError(f"{place} must add up to less than 1 under each cause")
        for name, shifted in self.shift.rates.items():
            if list(Finding(rates=shifted).levels) != list(self.findings[name].levels):
                raise ValueError(f"shift.rates.{name} needs the levels of findings.{name}, in their order")
        if math.prod(len(finding.levels) for finding in self.findings.values()) > MAX_COMBINATIONS:
            raise ValueError(f"the findings' levels combine in over {MAX_COMBINATIONS:,} ways, the limit")

    @property
    def items(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(item for check in self.checks.values() for item in check.opens))

    @property
    def digest(self) -> str:
        """Changes with the book's content and not with its comments or layout."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:16]

    @property
    def point(self) -> float | None:
        """The money that one point stands for, if the book was stated in money."""
        return self._point

    def in_points(self) -> "Book":
        """A book in money, with one point for what knowing the cause would save on an average claim.

        The Brier term and the penalties have no currency, so only such a unit gives one plan in every one.
        """
        if not self.money:
            return self
        point, data = self._worth_of_knowing(), self.model_dump()

        def points(money: float) -> float:
            return float(f"{money / point:.9g}") + 0.0  # rounded, so that the digest is the same too

        for check in data["checks"].values():
            check["cost"] = points(check["cost"])
        for decision in data["decisions"].values():
            decision |= {
                "payoff": [*map(points, decision["payoff"])],
                "ungrounded": points(decision["ungrounded"]),
            }
        book = Book.model_validate(data)
        book._point = point
        return book

    def _worth_of_knowing(self) -> float:
        priors = [cause.prior for cause in self.causes.values()]
        weighted = [list(map(mul, priors, decision.payoff)) for decision in self.decisions.values()]
        return math.fsum(map(max, zip(*weighted, strict=True))) - max(map(math.fsum, weighted), default=0.0)

    def shifted(self) -> "Book":
        """The book of the `shift` split."""
        data = self.model_dump(exclude={"shift"})
        for cause, prior in zip(data["causes"].values(), self.shift.priors or (), strict=False):
            cause["prior"] = prior
        for name, rates in self.shift.rates.items():
            data["findings"][name]["rates"] = rates
        return Book.model_validate(data)


def read_book(path: str | Path) -> Book:
    return read_toml(Path(path), Book, f"The book {path}").in_points()
