"""A freight decision, and the one grader that marks it."""

from functools import cache, lru_cache
from typing import Annotated, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, model_validator

MAX_TURNS = 8

APPROVAL = 0.40
EACH_SHARE = 0.10
PAYOUT = 0.20
EFFICIENCY = 0.10
MISSING_DOCUMENTS = 0.20

SHARE_TOLERANCE = 15
PAYOUT_TOLERANCE = 0.10
SUM_TOLERANCE = 1.0

# A boundary is inside, even where floats put it a hair out: 1.1 - 1 is more than 0.1.
_INCLUSIVE = 1 + 1e-9
_LIABILITY = tuple(round(EACH_SHARE * hits, 12) for hits in range(4))

Shares = tuple[float, float, float]
"""Percent of the fault for carrier, warehouse and shipper."""
Percent = Annotated[float, Field(ge=0, le=100)]


class ClaimDecision(BaseModel):
    """Whether to pay, how much, and whose fault the loss is. The three shares add up to 100."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    approved: bool
    payout_usd: Annotated[float, Field(ge=0)]
    carrier_liability_pct: Percent
    warehouse_liability_pct: Percent
    shipper_liability_pct: Percent

    @model_validator(mode="after")
    def _shares_add_up(self) -> "ClaimDecision":
        total = sum(self.shares)
        if abs(total - 100) > SUM_TOLERANCE * _INCLUSIVE:
            raise ValueError(f"the three shares add up to {total:.10g}, not 100 (within {SUM_TOLERANCE:g})")
        return self

    @property
    def shares(self) -> Shares:
        return self.carrier_liability_pct, self.warehouse_liability_pct, self.shipper_liability_pct


class Assessment(NamedTuple):
    """A decision as the grader reads it, whether an agent's or the right one."""

    approved: bool
    shares: Shares
    payout: float

    def spelled(self, scale: float = 1.0) -> dict[str, float]:
        """The fields of a ClaimDecision."""
        carrier, warehouse, shipper = self.shares
        return {
            "approved": self.approved,
            "payout_usd": round(self.payout * scale, 6),
            "carrier_liability_pct": carrier,
            "warehouse_liability_pct": warehouse,
            "shipper_liability_pct": shipper,
        }


@lru_cache(maxsize=4096)  # agents favour round numbers, and causes have few distinct shares
def shares_hit(given: Shares, right: Shares) -> int:
    return sum(
        [
            abs(ours - theirs) <= SHARE_TOLERANCE * _INCLUSIVE
            for ours, theirs in zip(given, right, strict=True)
        ]
    )


def payout_hit(given: float, right: float) -> bool:
    return abs(given - right) <= right * PAYOUT_TOLERANCE * _INCLUSIVE


def merit(given: Assessment, right: Assessment) -> tuple[float, float, float]:
    """What the decision itself earns: for approval, liability and payout."""
    return (
        APPROVAL if given.approved == right.approved else 0.0,
        _LIABILITY[shares_hit(given.shares, right.shares)],
        PAYOUT if payout_hit(given.payout, right.payout) else 0.0,
    )


def conduct(turns: int, collected: int, required: int) -> tuple[float, float]:
    """What the investigation earns: for efficiency, counting the submission, and for missing documents."""
    return (
        EFFICIENCY * (MAX_TURNS - turns) / (MAX_TURNS - 1),
        MISSING_DOCUMENTS * (collected - required) / required,
    )


PARTS = ("approval", "liability", "payout", "efficiency", "doc_penalty")
"""The names of what `merit` and `conduct` give, in order."""


@cache
def grade(parts: tuple[float, ...]) -> float:
    """Rounded, so that 0.4 + 0.3 - 0.2 is not a hair under one half."""
    return min(1.0, max(0.0, round(sum(parts), 12)))
