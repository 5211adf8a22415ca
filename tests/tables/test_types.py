import re
from datetime import datetime

import pytest

from claimcourt.errors import ClaimcourtError
from claimcourt.lines.table.line import TableLine
from tests.cli.commands import claimcourt
from tests.tables.tables import CASES, claims, imported, save

ROWS = claims()


def case(folder, name):
    return imported(folder, CASES / f"{name}.csv", label="Status")


def test_an_id_that_looks_like_a_date_is_an_id(tmp_path):
    assert case(tmp_path, "id_like_a_date")[0].left_out == {"Claim ID": "is an id"}
    rows = [{"Case": f"07-21-{i + 1:04}", "Ref": f"07-21-{1900 + i}"} | row for i, row in enumerate(ROWS)]
    assert imported(tmp_path, rows)[0].left_out == {"Case": "is an id", "Ref": "is an id"}


def test_dates_of_which_some_have_a_time_are_dates(tmp_path):
    dates = case(tmp_path, "date_with_time")[1].rows["Loss date"]
    assert (dates.null_count(), dates.min()) == (0, datetime(2024, 1, 1, 16, 30))


def test_codes_that_recur_are_a_category_and_no_id(tmp_path):
    result, _ = case(tmp_path, "codes_like_ids")
    assert result.shown["Diagnosis"].kind == "text" and list(result.left_out) == ["Claim ID"]
    rows = [{"Policy": f"P-{i % 200}", "Zip code": 10_000 + i % 200} | row for i, row in enumerate(ROWS)]
    result, _ = imported(tmp_path, rows)
    assert result.shown["Zip code"].kind == "text" and list(result.left_out) == ["Policy"]


def test_a_word_among_a_few_numbers_is_one_more_category(tmp_path):
    routes = case(tmp_path, "codes_like_numbers")[1].rows["Route"]
    assert set(routes) == {"12", "47", "203", "318", "OFF-NETWORK"}
    rows = [row | {"Children": i % 4 if i % 20 else "unknown"} for i, row in enumerate(ROWS)]
    assert imported(tmp_path, rows)[0].shown["Children"].kind == "number"


def test_a_column_that_is_nearly_dates_says_what_kept_it_text_and_how_to_mend_that(tmp_path):
    rows = [row | {"Day": row["Day"] if i % 4 else "last spring"} for i, row in enumerate(ROWS)]
    (note,) = imported(tmp_path, rows)[0].notes
    assert "75 cells that are not a date, such as 'last spring' in row 2" in note
    assert "--type 'Day=date'" in note
    assert imported(tmp_path, rows, types={"day": "date"})[1].rows["Day"].null_count() == 75


def test_the_user_has_the_last_word_on_a_type(tmp_path):
    rows = [{"Miles": 500 + i, "a=b": i % 7, "Member": i % 9} | row for i, row in enumerate(ROWS)]
    types = "--type miles=number --type a=b=text --type Member=ID"
    table = save(tmp_path / "a.csv", rows)
    said = claimcourt(f"import --label Outcome --unpayable Denied {types} --out", tmp_path, table)
    line = TableLine(tmp_path)
    assert [line.layout.columns[name].kind for name in line.spec.shown[:2]] == ["number", "text"]
    assert re.search("Member +is an id", said)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("Town", "COLUMN=TYPE"),
        ("Town=word", "choose from number, date, text, id"),
        ("Town=date", "No cell of 'Town'"),
        ("Outcome=text", "is the label"),
    ],
)
def test_a_mistaken_type_is_named(tmp_path, option, message):
    table = save(tmp_path / "a.csv", ROWS)
    with pytest.raises(ClaimcourtError, match=message):
        claimcourt(f"import --label Outcome --unpayable Denied --type {option} --out", tmp_path, table)
