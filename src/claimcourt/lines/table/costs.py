"""What each check and decision on a table costs: in money if its spec says so, and else in points."""

from functools import cache

import numpy as np
import polars as pl
from pydantic import BaseModel, ConfigDict

from claimcourt.lines.decisions import Approve, Deny, Escalate
from claimcourt.lines.fraud.line import FraudLine
from claimcourt.lines.table.spec import Spec
from claimcourt.world.world import Floats

DECISIONS = (Approve.name, Escalate.name, Deny.name)
"""Of decisions that cost the same, the earlier is taken."""


class Costs(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    checks: dict[str, float]
    decisions: tuple[tuple[float, float], ...]
    """What each of `DECISIONS` costs on an unpayable claim and on a payable one, apart from the amount."""
    amount: str | None = None
    """The column that says what a wrong payment costs."""
    default_amount: float = 0.0
    """What it costs where that is not known."""
    review: float | None = None
    """None where the costs are points and not money."""

    @classmethod
    def of(cls, spec: Spec, train: pl.DataFrame) -> "Costs":
        if not (money := spec.money):
            check, decisions = _points()
            return cls(checks=dict.fromkeys(spec.checks, check), decisions=decisions)
        mean = train[spec.amount].clip(0).mean() if spec.amount else None
        reviewed = (money.review, money.review)  # a person looks at whatever is not approved
        return cls(
            checks={check: money.checks[check] for check in spec.checks},
            decisions=((0.0, 0.0), reviewed, reviewed),
            amount=spec.amount,
            default_amount=money.default_amount or (mean if isinstance(mean, float) else 0.0),
            review=money.review,
        )

    @property
    def point(self) -> float:
        """The cost that makes one point of reward. In money it is a review, so no reward has a currency."""
        return self.review or 1.0

    def amounts(self, rows: pl.DataFrame) -> Floats:
        """What each claim would cost if it were wrongly paid."""
        if not self.amount:
            return np.full(rows.height, self.default_amount)
        return np.asarray(rows[self.amount].fill_null(self.default_amount).clip(0).to_numpy())

    def losses(self, amounts: Floats) -> Floats:
        """By claim, decision and outcome: unpayable, then payable."""
        losses = np.tile(self.decisions, (len(amounts), 1, 1))
        losses[:, 0, 0] += amounts
        return losses


@cache
def _points() -> tuple[float, tuple[tuple[float, float], ...]]:
    """The price of a check and the payoffs in the fraud book, without its rings."""
    book = FraudLine().book
    fraud, honest = map(list(book.causes).index, ("staged_accident", "honest"))
    payoffs = [book.decisions[name].payoff for name in DECISIONS]
    return min(check.cost for check in book.checks.values()), tuple((-p[fraud], -p[honest]) for p in payoffs)
