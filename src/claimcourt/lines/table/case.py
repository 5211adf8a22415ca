"""Working one row of a table: opening its columns, and settling the decision."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, time
from typing import Any

from claimcourt.errors import unknown
from claimcourt.lines.actions import Tool
from claimcourt.lines.checks import RunCheck
from claimcourt.lines.decisions import DECIDED, UNDECIDED, Approve
from claimcourt.lines.observation import Observation
from claimcourt.lines.table.costs import DECISIONS, Costs
from claimcourt.lines.table.spec import Spec
from claimcourt.lines.table.store import Column
from claimcourt.lines.types import Case, Settlement, StepResult, illegal

Cell = str | float | datetime | None


@dataclass(eq=False, kw_only=True)
class TableCase(Case):
    spec: Spec
    costs: Costs
    losses: Sequence[Sequence[float]]
    """What each of `DECISIONS` costs on this claim, if it is unpayable and if it is payable."""
    columns: Mapping[str, Column]
    brief: bool
    row: int
    """Its place in `TableLine.rows`."""
    cells: Mapping[str, Cell]
    checked: set[str] = field(default_factory=set)
    spent: float = 0.0

    def intake(self) -> str:
        return self._text(self.spec.intake) or "A claim."

    def play(self, call: Tool, reasoning: str) -> StepResult:
        assert isinstance(call, RunCheck), "the line has no other tool that does not decide"
        if call.check not in self.spec.checks:
            return illegal(unknown("check", call.check, self.spec.checks))
        message = "Nothing new." if call.check in self.checked else self._text(self.spec.checks[call.check])
        self.checked.add(call.check)
        self.spent += self.costs.checks[call.check]
        return StepResult(message, self.costs.checks[call.check] / self.costs.point)

    def settle(self, call: Tool | None, reasoning: str) -> Settlement:
        name = call.name if call else None
        loss = self.losses[DECISIONS.index(name)][self.payable] if name else max(map(max, self.losses))
        saved = self.losses[0][self.payable] - loss - self.spent
        return Settlement(
            DECIDED if name else UNDECIDED,
            name,
            approves=name == Approve.name,
            right=name == self.ground_truth,
            payoff=0.0 - loss / self.costs.point,
            payoffs=(),
            components={"money_saved": saved} if self.costs.review else {},
        )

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
