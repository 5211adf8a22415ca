"""Where an episode's reward was lost: what its moves lost, added up in three parts."""

from collections.abc import Sequence
from math import fsum

from typing_extensions import TypedDict

from claimcourt.env.prices import Price


class Lost(TypedDict):
    """In `expected` reward. Over many claims, the three add up to the reference's reward less the agent's."""

    investigating: float
    deciding: float
    misstating: float


def total(lost: Lost) -> float:
    return lost["investigating"] + lost["deciding"] + lost["misstating"]


def lost(prices: Sequence[Price]) -> Lost:
    investigating, deciding, misstating = map(fsum, zip(*(price.parts for price in prices), strict=True))
    return Lost(investigating=investigating, deciding=deciding, misstating=misstating)
