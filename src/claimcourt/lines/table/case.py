"""Working one row of a table: opening its columns, and settling the decision."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, time
from functools import cache
from typing import Any, NamedTuple

from claimcourt.errors import unknown
from claimcourt.lines import decisions
from claimcourt.lines.actions import Tool
from claimcourt.lines.checks import RunCheck
from claimcourt.lines.fraud.line import FraudLine
from claimcourt.lines.observation import Observation
from claimcourt.lines.table.spec import Spec
from claimcourt.lines.table.store import Column
from claimcourt.lines.types import Case, Move, Settlement, illegal
from claimcourt.world.book import Book

Cell = str | float | datetime | None


class Prices(NamedTuple):
    book: Book
    causes: tuple[int, int]
    """Those of the book that stand for a claim that is not payable, and for one that is."""
    check: float
    payoffs: dict[str, tuple[float, float]]
    """What each decision earns under these two."""


@cache
def prices() -> Prices:
    """Those of the fraud book, without its rings."""
    book = FraudLine().book
    fraud, honest = map(list(book.causes).index, ("staged_accident", "honest"))
    payoffs = {name: (d.payoff[fraud], d.payoff[honest]) for name, d in book.decisions.items()}
    return Prices(book, (fraud, honest), min(check.cost for check in book.checks.values()), payoffs)


@dataclass(eq=False, kw_only=True)
class TableCase(Case):
    spec: Spec
    columns: Mapping[str, Column]
    brief: bool
    row: int
    """Its place in `TableLine.rows`."""
    cells: Mapping[str, Cell]
    checked: set[str] = field(default_factory=set)

    def intake(self) -> str:
        return self._text(self.spec.intake) or "A claim."

    def play(self, call: Tool, reasoning: str) -> Move:
        assert isinstance(call, RunCheck), "the line has no other tool that does not decide"
        if call.check not in self.spec.checks:
            return illegal(unknown("check", call.check, self.spec.checks))
        message = "Nothing new." if call.check in self.checked else self._text(self.spec.checks[call.check])
        self.checked.add(call.check)
        return Move(message, prices().check)

    def settle(self, call: Tool | None, reasoning: str) -> Settlement:
        book, cause = prices().book, prices().causes[self.payable]
        return decisions.settle(book, cause, self.ground_truth, call)._replace(payoffs=())

    def observe(self, fields: dict[str, Any]) -> Observation:
        return Observation(**fields)

    def labels(self) -> dict[str, str]:
        return {"outcome": "payable" if self.payable else "not payable"}

    def _text(self, names: Iterable[str]) -> str:
        # In brief the instructions give the names once, so that a claim costs only its values.
        if self.brief:
            return "|".join(_written(self.cells[name], "%d%b%y", "") for name in names)
        return "\n".join(
            f"{name}{f' ({unit})' if (unit := self.columns[name].unit) else ''}: "
            + _written(self.cells[name], "%Y-%m-%d", "not recorded")
            for name in names
        )


def _written(cell: Cell, day: str, missing: str) -> str:
    if isinstance(cell, datetime):
        return cell.strftime(day if cell.time() == time() else f"{day} %H:%M")
    if isinstance(cell, float):
        return f"{cell:.15g}"
    return cell or missing
