"""What each cause of a freight book deserves, and the few answers that no other answer beats."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import combinations, product
from operator import ge
from typing import Annotated, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from claimcourt.errors import ClaimcourtError
from claimcourt.inputs import validated
from claimcourt.lines.freight.grade import (
    PAYOUT_TOLERANCE,
    Assessment,
    Shares,
    conduct,
    grade,
    merit,
    payout_hit,
    shares_hit,
)
from claimcourt.lines.freight.tools import CRITICAL
from claimcourt.world.book import Book
from claimcourt.world.world import Floats, Stakes

PAR = 100.0
"""Payouts here are for a net claim of this many dollars. A case scales them to its own."""

# Shares and their tolerance are multiples of this, so each overlap of windows holds a point of its grid.
_GRID = 5
_SOLE_WORDS = ("carrier", "warehouse", "sender")  # "shipper" is two tokens
_SPLIT_WORDS = ("shared", "mixed", "joint", "split", "blend", "spread", "both", "divided", "common", "other")
_PAYOUT_WORDS = ("full", "most", "part", "less", "least")

_Share = Annotated[int, Field(ge=0, le=100, multiple_of=_GRID)]
_Answer = TypeVar("_Answer")


class _Facts(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    shares: tuple[_Share, _Share, _Share]
    factor: Annotated[float, Field(ge=0, le=1)]


def read_assessments(book: Book) -> dict[str, Assessment]:
    """The right decision under each cause."""
    assessments = {}
    for name, cause in book.causes.items():
        subject = f"causes.{name}.facts"
        facts = validated(_Facts, cause.facts, subject)
        if sum(facts.shares) != 100:
            raise ClaimcourtError(f"{subject}: the shares add up to {sum(facts.shares)}, not 100.")
        if (facts.factor > 0) != cause.payable:
            raise ClaimcourtError(
                f"{subject}: the factor is 0 for a cause that is not payable, and no other."
            )
        assessments[name] = Assessment(cause.payable, facts.shares, facts.factor * PAR)
    return assessments


def best_answers(truths: Sequence[Assessment]) -> dict[tuple[str, ...], Assessment]:
    """By their words on the menu. Whatever an agent believes, one of these has the best expected grade.

    Approving with nothing to pay is among them: zero can be the likeliest amount on a claim that is
    probably payable. Denying with something to pay is not: the same answer with approval does better
    where that amount is likelier than zero, and with zero where it is not.
    """
    splits, payouts = _splits([truth.shares for truth in truths]), _payouts([t.payout for t in truths])
    approvals: dict[tuple[str, ...], Assessment] = {
        ("approve", whose, much): Assessment(True, shares, payout)
        for (whose, shares), (much, payout) in product(splits.items(), payouts.items())
    }
    return {
        **approvals,
        **{("deny", whose): Assessment(False, shares, 0.0) for whose, shares in splits.items()},
    }


def stakes(book: Book) -> Stakes:
    truths = list(read_assessments(book).values())
    answers = best_answers(truths)
    critical = sum(1 << book.items.index(name) for name in CRITICAL)

    @cache
    def table(collected: int, turns: int) -> Floats:
        work = conduct(turns + 1, collected, len(CRITICAL))
        return np.array(
            [[grade(merit(given, right) + work) for right in truths] for given in answers.values()]
        )

    return Stakes(
        names=tuple(map(" ".join, answers)),
        approves=tuple(answer.approved for answer in answers.values()),
        ungrounded=(0.0,) * len(answers),
        payoffs=lambda opened, turns: table((opened & critical).bit_count(), turns),
    )


def _splits(rights: list[Shares]) -> dict[str, Shares]:
    steps = range(0, 101, _GRID)
    grid = [
        (carrier, store, 100 - carrier - store)
        for carrier in steps
        for store in steps
        if carrier + store <= 100
    ]
    splits = _unbeaten([*rights, *grid], rights, shares_hit)
    mixed = [shares for shares in splits if 100 not in shares]
    if len(mixed) > len(_SPLIT_WORDS):
        raise ClaimcourtError("The book shares out fault in too many ways for the menu; use fewer splits.")
    sole = {_SOLE_WORDS[shares.index(100)]: shares for shares in splits if 100 in shares}
    return sole | dict(zip(_SPLIT_WORDS, mixed, strict=False))


def _payouts(rights: list[float]) -> dict[str, float]:
    amounts = sorted(set(rights) - {0.0})
    overlaps = [
        (low * (1 + PAYOUT_TOLERANCE) + high * (1 - PAYOUT_TOLERANCE)) / 2
        for low, high in combinations(amounts, 2)
    ]
    best = sorted(_unbeaten([*amounts, *overlaps], amounts, payout_hit), reverse=True)
    return dict(zip(_PAYOUT_WORDS, best, strict=False)) | {"nothing": 0.0}


def _unbeaten(
    candidates: Iterable[_Answer], rights: Sequence[_Answer], hits: Callable[[_Answer, _Answer], int]
) -> list[_Answer]:
    """Those that no other matches or betters against every right answer. Of equals, the first."""
    first: dict[tuple[int, ...], _Answer] = {}
    for candidate in candidates:
        first.setdefault(tuple(hits(candidate, right) for right in rights), candidate)
    return [
        candidate
        for own, candidate in first.items()
        if not any(other != own and all(map(ge, other, own)) for other in first)
    ]
