import random
import uuid
from datetime import datetime, timedelta

import polars as pl
import pytest

from claimcourt.lines.table.store import CLAIM, TEST
from claimcourt.tables.sample import write_sample
from tests.tables.tables import CASES, claims, imported

COUNTERS = {
    "sparse": lambda index, copy, rng: {"Zeile": 7 + 13 * index + rng.randrange(13)},
    "shuffled": lambda index, copy, rng: {"x": rng.randrange(10**8)},
    "like money": lambda index, copy, rng: {"Value": 9 * index, "Payment ID": 5 * index},
    "random": lambda index, copy, rng: {"u": rng.random()},
    "words": lambda index, copy, rng: {"Batch": f"load {uuid.UUID(int=rng.getrandbits(128))}"},
    "time": lambda index, copy, rng: {"Loaded": datetime(2025, 1, 1) + timedelta(seconds=index)},
    "copy": lambda index, copy, rng: {"Version": copy},
    "page and line": lambda index, copy, rng: {"Page": index // 25, "Line": index % 25},
    "batch and day": lambda index, copy, rng: {"Batch": copy, "Exported": f"2025-01-1{copy}"},
    "sparse and copy": lambda index, copy, rng: {"z": 17 * index, "Revision": copy},
    "several": lambda index, copy, rng: {"a": 11 * index, "b": rng.random(), "Claim ID": f"K{index}"},
}


def coarse(count, columns, values, seed=0):
    """Distinct claims, whose label is noise."""
    rng = random.Random(seed)
    return [
        {f"c{column}": f"kind {rng.randrange(values)}" for column in range(columns)}
        | {"Outcome": rng.choice(["Paid", "Denied"])}
        for _ in range(count)
    ]


def distinct(line):
    assert line.rows.group_by(CLAIM).agg(pl.col(TEST).n_unique())[TEST].max() == 1
    return line.rows[CLAIM].n_unique()


def test_an_unnamed_index_changes_nothing(tmp_path):
    options = {"label": "Fraud", "unpayable": ["1"]}
    _, plain = imported(tmp_path, CASES / "repeats.csv", **options)
    result, indexed = imported(tmp_path, CASES / "index_hides_repeats.csv", **options)
    assert list(result.left_out) == ["column 1"]
    assert indexed.rows.equals(plain.rows) and distinct(indexed) == 50


@pytest.mark.parametrize("counter", COUNTERS)
def test_no_counter_of_any_name_hides_repeats(tmp_path, counter):
    rng = random.Random(0)
    rows = [COUNTERS[counter](i, i // 60, rng) | row for i, row in enumerate(claims(60) * 5)]
    result, line = imported(tmp_path, rows)
    assert distinct(line) == 60
    assert not any("gives the label away" in reason for reason in result.left_out.values())


def test_copies_stay_on_one_side_of_a_split_by_the_date_in_which_they_differ(tmp_path):
    rows = [COUNTERS["time"](i, 0, None) | row for i, row in enumerate(claims(60) * 5)]
    assert distinct(imported(tmp_path, rows, date="Loaded")[1]) == 60


def test_a_few_copies_of_the_rare_outcome_are_found(tmp_path):
    rows = claims(1_000, unpayable=0.015)
    rows += [row for row in rows if row["Outcome"] == "Denied"] * 2
    result, line = imported(tmp_path, [{"n": 17 * i} | row for i, row in enumerate(rows)])
    assert distinct(line) == 1_000 and list(result.left_out) == ["n"]


def test_an_id_hides_no_repeats_among_columns_that_sometimes_match_by_chance(tmp_path):
    rows = coarse(100, columns=5, values=4)
    _, line = imported(tmp_path, [{"ID": i} | row for i, row in enumerate(rows * 8)])
    assert distinct(line) == len({tuple(row.values())[:5] for row in rows})


def test_an_index_does_not_hide_the_id_that_shows_copies_among_coarse_columns(tmp_path):
    rows = [{"Claim ID": f"K{i}"} | row for i, row in enumerate(coarse(100, columns=2, values=3))]
    result, line = imported(tmp_path, [{"": i} | row for i, row in enumerate(rows * 3)])
    assert distinct(line) == 100 and list(result.left_out) == ["column 1", "Claim ID"]
    assert distinct(imported(tmp_path, rows * 3, drop=["Claim ID"])[1]) == 100


@pytest.mark.parametrize(("columns", "values"), [(2, 3), (5, 4), (6, 6)])
@pytest.mark.parametrize("ids", [True, False])
def test_rows_that_match_by_chance_are_distinct_claims(tmp_path, columns, values, ids):
    rows = [({"ID": i} if ids else {}) | row for i, row in enumerate(coarse(1_000, columns, values))]
    assert distinct(imported(tmp_path, rows)[1]) == 1_000


def test_columns_that_imply_each_other_and_the_label_are_no_sign_of_copies(tmp_path):
    rows = [
        row
        | {f"name {n}": row[f"c{n}"].replace("kind", "name") for n in range(3)}
        | {"Day": row_of_day["Day"], "Outcome": "Paid" if row["c0"] > row["c1"] else "Denied"}
        for row, row_of_day in zip(coarse(1_000, columns=3, values=6), claims(1_000), strict=True)
    ]
    assert distinct(imported(tmp_path, rows)[1]) == 1_000


@pytest.mark.parametrize("drop", [[], ["Amount"], ["Amount", "Received"]])
def test_findings_that_go_together_are_no_sign_of_copies(tmp_path, drop):
    write_sample(tmp_path / "past.csv", 2_000)
    result, line = imported(tmp_path, tmp_path / "past.csv", drop=drop)
    assert distinct(line) == result.train + result.test


def test_a_leak_does_not_make_strangers_look_like_copies(tmp_path):
    rng = random.Random(0)
    rows = [
        {"Miles": rng.randrange(10**6), "Town": row["Town"], "Outcome": row["Outcome"]}
        | {f"step {n}": row["Outcome"] if rng.random() < 0.99 else "" for n in range(6)}
        for row in claims(600)
    ]
    _, line = imported(tmp_path, rows)
    assert distinct(line) == 600 and line.spec.shown == ["Miles", "Town"]


def test_a_column_whose_type_is_given_tells_claims_apart(tmp_path):
    rows = [{"Part": i // 60} | row for i, row in enumerate(claims(60) * 5)]
    assert distinct(imported(tmp_path, rows, types={"Part": "number"})[1]) == 300
