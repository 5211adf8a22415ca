"""Which claims are kept for testing."""

import polars as pl

from claimcourt.errors import ClaimcourtError, quoted
from claimcourt.lines.table.store import CLAIM, PAYABLE, TEST

TEST_SHARE = 0.3
MIN_EACH = 5
"""The fewest `train` claims of each outcome: one for each fold of the boosting agent."""


def tested(claims: pl.Series, payable: pl.Series, dates: pl.Series | None) -> pl.Series:
    """Whether each row is in the `test` split: the latest claims, or with no dates, any."""
    if dates is None:
        return _at_random(claims, payable)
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


def _at_random(claims: pl.Series, payable: pl.Series) -> pl.Series:
    """The claims are shuffled. Fitting keeps the few that it needs of a rare outcome, wherever they fell."""
    claim = pl.col(CLAIM)
    rows = pl.DataFrame([claims, payable]).with_columns(pl.col(PAYABLE).first().over(CLAIM))
    spare = claim.rank("dense").over(PAYABLE) > MIN_EACH
    tests = rows.select(spare & (claim >= (1 - TEST_SHARE) * claims.n_unique())).to_series()
    if not tests.any():
        raise ClaimcourtError(
            f"Fitting needs {MIN_EACH} payable and {MIN_EACH} unpayable claims, and of "
            f"{claims.n_unique():,} distinct ones that leaves none to test on."
        )
    return tests.alias(TEST)
