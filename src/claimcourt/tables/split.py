"""Which claims are kept for testing."""

import polars as pl

from claimcourt.errors import ClaimcourtError, quoted
from claimcourt.lines.table.store import CLAIM, TEST

TEST_SHARE = 0.3


def tested(claims: pl.Series, dates: pl.Series | None) -> pl.Series:
    """Whether each row is in the `test` split: the latest claims, or with no dates, any."""
    if dates is None:
        return (claims >= (1 - TEST_SHARE) * claims.n_unique()).alias(TEST)
    # Copies may differ in their dates, and must not fall on both sides.
    dates = pl.DataFrame([claims, dates]).select(pl.col(dates.name).min().over(CLAIM)).to_series()
    known = dates.drop_nulls().sort()
    if known.n_unique() < 2:
        raise ClaimcourtError(
            f"{quoted(dates.name)} has only one date, so it cannot split the claims by time."
        )
    # The first date always stays in train, as does a claim with none, which might be an old one.
    latest: pl.Series = (dates >= known[int((1 - TEST_SHARE) * len(known))]) & (dates > known[0])
    return latest.fill_null(False).alias(TEST)
