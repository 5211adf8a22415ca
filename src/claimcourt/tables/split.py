"""Which rows are the same claim, and which claims are kept for testing."""

import math
from collections.abc import Sequence

import numpy as np
import polars as pl

from claimcourt.errors import ClaimcourtError, quoted
from claimcourt.lines.table.store import CLAIM, TEST

TEST_SHARE = 0.3
_RARE = 0.05


def number_claims(rows: pl.DataFrame, facts: Sequence[str], ids: Sequence[str]) -> pl.Series:
    """A shuffled number for each row, which it shares with the rows that are the same claim.

    A claim entered twice may have two ids, so ids are ignored where the facts alone rarely match by chance.
    Where even facts and ids together usually would, every row is a claim of its own.
    """
    keys = ((facts, _RARE), ([*facts, *ids], 1))
    key = next((key for key, most in keys if _chance_twins(rows, key) < most), [CLAIM])
    first = rows.with_row_index(CLAIM).select(pl.col(CLAIM).min().over(key)).to_series()
    claim = first.rank("dense").to_numpy() - 1
    return pl.Series(CLAIM, np.random.default_rng(0).permutation(claim.max() + 1)[claim])


def tested(claims: pl.Series, dates: pl.Series | None) -> pl.Series:
    """Whether each row is in the `test` split: the latest claims, or with no dates, any."""
    if dates is None:
        return (claims >= (1 - TEST_SHARE) * claims.n_unique()).alias(TEST)
    known = dates.drop_nulls().sort()
    if known.n_unique() < 2:
        raise ClaimcourtError(
            f"{quoted(dates.name)} has only one date, so it cannot split the claims by time."
        )
    # The first date always stays in train, as does a claim with none, which might be an old one.
    latest: pl.Series = (dates >= known[int((1 - TEST_SHARE) * len(known))]) & (dates > known[0])
    return latest.fill_null(False).alias(TEST)


def _chance_twins(rows: pl.DataFrame, names: Sequence[str]) -> float:
    """How many other rows would match a row in all these columns, were the columns independent."""
    counts = (rows[name].unique_counts().to_numpy().astype(float) for name in names)
    return rows.height * math.prod(float(count @ (count - 1)) / rows.height**2 for count in counts)
