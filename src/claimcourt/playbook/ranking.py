"""The referral list: claims in order of expected loss, and what its top caught among the held-out claims."""

import math
from dataclasses import replace

import numpy as np
import polars as pl

from claimcourt.errors import ClaimcourtError, quoted
from claimcourt.evaluation.intervals import mean, ratio, share
from claimcourt.policy.policy import Policy
from claimcourt.policy.stored import Flags, Floats, Ints, Stored
from claimcourt.tables.certificate import Capacity


class Ranking(Stored):
    """Where the held-out unpayable claims came in the order."""

    claims: int
    places: Ints
    amounts: Floats | None

    @classmethod
    def of(cls, stated: Floats, amounts: Floats | None, unpayable: Flags) -> "Ranking":
        order = by_expected_loss(stated, amounts)
        places = np.flatnonzero(unpayable[order])
        return cls(
            claims=len(order), places=places, amounts=None if amounts is None else amounts[order][places]
        )

    def at(self, capacity: float) -> Capacity:
        count = listed(capacity, self.claims)
        caught, money, of_money = self.places < count, None, None
        if self.amounts is not None and self.amounts.any():
            each = np.append(self.amounts * caught, np.zeros(self.claims - len(caught)))
            money = replace(mean(each, least=0), is_skewed=True).metric()
            of_money = replace(ratio(self.amounts * caught, self.amounts, most=1), least=0).metric()
        return Capacity(
            share=capacity,
            precision=share((np.arange(count) < caught.sum()).astype(float)).metric(),
            recall=share(caught.astype(float)).metric() if len(caught) else None,
            money_caught=money,
            share_of_money=of_money,
        )


def at_stake(policy: Policy, rows: pl.DataFrame) -> Floats | None:
    """Each claim's amount, where one is known as the claim arrives."""
    if policy.costs.review:
        return policy.costs.amounts(rows)
    amount = policy.spec.amount
    return rows[amount].fill_null(0).clip(0).to_numpy() if amount and amount in policy.spec.intake else None


def expected_loss(stated: Floats, amounts: Floats | None) -> Floats:
    return (1 - stated) * (1.0 if amounts is None else amounts)


def by_expected_loss(stated: Floats, amounts: Floats | None) -> Ints:
    return np.argsort(-expected_loss(stated, amounts), kind="stable")


def listed(capacity: float, claims: int) -> int:
    """Never more than the capacity, unless that is less than one claim."""
    return max(1, math.floor(round(capacity * claims, 6)))


def read_capacity(typed: str | float) -> float:
    """`5%` or 0.05."""
    text = str(typed).strip().replace(",", ".")
    try:
        capacity = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        capacity = math.nan
    # A bare 1 may mean one claim, 1% or all.
    if not (0 < capacity < 1 or (capacity == 1 and text.endswith("%"))):
        raise ClaimcourtError(f"--capacity is a share of the claims, such as 5%, and not {quoted(typed)}.")
    return capacity
