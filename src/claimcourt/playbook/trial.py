"""A policy tried on the `test` claims, which had no part in fitting it, and judged by their real labels."""

from dataclasses import replace

import numpy as np
import polars as pl
from pydantic import BaseModel

from claimcourt.evaluation.intervals import Metric, mean
from claimcourt.lines.table.costs import Costs
from claimcourt.lines.table.store import PAYABLE
from claimcourt.policy.features import checks_of
from claimcourt.policy.policy import Policy, best_cost, decide, decision_cost, payable, spent
from claimcourt.policy.stored import Flags, Floats
from claimcourt.tables import certify

APPROVE, REFER = 0, 1
"""Their places in `DECISIONS`."""


class CheckWorth(BaseModel):
    name: str
    columns: tuple[str, ...]
    price: float
    bought: float
    """The share of claims."""
    worth: Metric | None
    """What each purchase saved, after prices, against deciding without it and the checks that it led to."""


class Trial:
    def __init__(self, policy: Policy, rows: pl.DataFrame) -> None:
        self.policy, self.rows, self.costs = policy, rows, policy.costs
        self.played = policy.play(rows)
        self.payable, self.amounts = rows[PAYABLE].to_numpy(), self.costs.amounts(rows)
        self.stated = payable(self.played.route.log_odds)
        self.decisions = decide(self.costs, self.amounts, self.stated)
        self.approving = approving(self.costs, self.amounts, self.stated)

    def certified(self, limit: float | None) -> float | None:
        """The threshold that keeps to a limit. With no limit, all the policy's approvals stand, provided
        that they cost less than reviewing those claims, even at the upper limit of their losses."""
        if limit is not None:
            return certify.certify(self.approving, self.payable, limit)
        approved = self.approved(0.0)
        if approved.sum() < certify.TELLING:
            return None
        lost = certify.most_lost(self.amounts[approved], ~self.payable[approved])
        return 0.0 if lost < self.always(REFER)[approved].sum() else None

    def saved_on_reviews(self, threshold: float) -> Metric:
        """Against reviewing every claim. Its low end allows for losses that these claims happened to lack."""
        saved, approved = estimate(self.always(REFER) - self.cost(threshold)), self.approved(threshold)
        if saved.low is None or not self.costs.review:
            return saved
        amounts, unpayable = self.amounts[approved], ~self.payable[approved]
        unseen = (
            certify.most_lost(amounts, unpayable, (1 + certify.CONFIDENCE) / 2) - amounts[unpayable].sum()
        )
        return saved.model_copy(update={"low": min(saved.low, float(saved.value - unseen / len(approved)))})

    def approved(self, threshold: float | None) -> Flags:
        return self.approving > (1.0 if threshold is None else threshold)

    def cost(self, threshold: float | None) -> Floats:
        """Of each claim, its checks included."""
        decisions = np.where(self.approved(threshold), APPROVE, self.decisions.clip(REFER))
        deciding = decision_cost(self.costs, self.amounts, self.stated, decisions, self.payable.astype(float))
        return deciding + spent(self.costs, self.played.route)

    def always(self, decision: int) -> Floats:
        """The cost of each claim, were this decision taken on all, unseen."""
        stated, decisions = (
            np.full(len(self.stated), self.payable.mean()),
            np.full(len(self.stated), decision),
        )
        return decision_cost(self.costs, self.amounts, stated, decisions, self.payable.astype(float))

    def checks(self) -> list[CheckWorth]:
        found = [self._worth(place, name) for place, name in enumerate(self.costs.checks)]
        return sorted(found, key=lambda check: -check.bought * (check.worth.value if check.worth else 0))

    def _worth(self, place: int, name: str) -> CheckWorth:
        spec, route, prices = self.policy.spec, self.played.route, np.array([*self.costs.checks.values()])
        bought = route.steps[:, place] >= 0
        if route.before is None:
            moved = sum(by for fact, by in self.played.effects.items() if name in checks_of(spec, fact))
            without, price = (route.log_odds - moved)[bought], prices[place]
        else:
            steps = route.steps[bought]
            without, price = route.before[bought, place].astype(float), (steps >= steps[:, [place]]) @ prices
        amounts, truth = self.amounts[bought], self.payable[bought].astype(float)
        costs = [best_cost(self.costs, amounts, odds, truth) for odds in (without, route.log_odds[bought])]
        worth = estimate(costs[0] - costs[1] - price) if bought.any() else None
        return CheckWorth(
            name=name, columns=spec.checks[name], price=prices[place], bought=bought.mean(), worth=worth
        )


def approving(costs: Costs, amounts: Floats, stated: Floats) -> Floats:
    """What a threshold is set on: the probability where approving costs least, and else 0."""
    return np.where(decide(costs, amounts, stated) == APPROVE, stated, 0.0)


def estimate(money: Floats) -> Metric:
    """The mean. A few large claims make up much of any sum of money, so its interval allows for skew."""
    return replace(mean(money), is_skewed=True).metric()
