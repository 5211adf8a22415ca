"""`benchmarks/playbook_promises.py` runs the same simulation at length."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from claimcourt.tables.drift import profiles, unlike

WORDS = pl.Series([f"w{number}" for number in range(400)])


def claims(rows, rng, start=datetime(2024, 1, 1)):
    days = rng.integers(0, 300, rows)
    return pl.DataFrame(
        {
            "Amount": rng.lognormal(8, 1, rows),
            "Age": rng.normal(45, 12, rows).round(),
            "Flag": (rng.random(rows) < 0.03) * 1.0,
            "Town": rng.choice(["Pune", "Delhi", "Goa"], rows),
            "Notes": pl.select(
                pl.concat_str([WORDS.gather(rng.integers(0, 400, rows)) for _ in range(5)], separator=" ")
            ).to_series(),
            "Loss": [start + timedelta(int(day)) for day in days],
            "Filed": [start + timedelta(int(day)) for day in days + rng.integers(0, 30, rows)],
            "Year": np.full(rows, float(start.year)),
        }
    )


@pytest.fixture(scope="module")
def differing():
    rng = np.random.default_rng(0)
    train = claims(3_000, rng)
    known = list(profiles(train.columns, train, [claims(1_500, rng)]))
    return lambda batch: unlike((profile, profile.ranges(batch), None) for profile in known)


def test_like_batches_pass_whatever_their_size_and_though_the_calendar_moves_on(differing):
    rng = np.random.default_rng(1)
    assert [differing(claims(rows, rng, datetime(2026, 1, 1))) for rows in [1, 10, 500, 500, 20_000]] == [
        []
    ] * 5


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"Amount": pl.col("Amount") * 100, "Age": pl.lit(120.0)}, ["Amount", "Age"]),
        ({"Age": pl.col("Age") - 12}, ["Age"]),
        ({"Flag": (pl.int_range(pl.len()) % 5 == 0) * 1.0}, ["Flag"]),
        ({"Town": pl.col("Town").replace("Goa", None)}, ["Town"]),
        ({"Notes": pl.col("Notes").str.replace_all("w", "mot")}, ["Notes"]),
        ({"Filed": pl.col("Filed") + timedelta(9)}, ["Loss", "Filed"]),
    ],
)
def test_it_names_the_columns_that_moved(differing, change, named):
    assert differing(claims(500, np.random.default_rng(2)).with_columns(**change)) == named
