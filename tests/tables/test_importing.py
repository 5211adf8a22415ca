import os
import random
import re
import subprocess
import sys

import polars as pl
import pytest
import xlsxwriter

from claimcourt.errors import ClaimcourtError
from claimcourt.lines.table.store import CLAIM, PAYABLE, TEST
from claimcourt.tables.importing import import_table
from claimcourt.tables.sample import write_sample
from claimcourt.tables.sheet import Hints
from tests.tables.tables import claims, imported, save

ROWS = claims()


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return imported(tmp_path_factory.mktemp("clean"), ROWS)[1].rows


def workbook(path, *names):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yy"}) as book:
        book.add_worksheet("Notes").write(0, 0, "Outcome")
        for name in names:
            sheet = book.add_worksheet(name)
            sheet.write(0, 0, "Claims, 2024")
            for index, row in enumerate([ROWS[0].keys(), *(row.values() for row in ROWS)]):
                sheet.write_row(index + 2, 1, list(row))
    return path


def test_every_decided_row_is_stored_with_its_values(clean):
    stored = clean.select(pl.col("Day").dt.date(), "Town", "Amount", "Score", PAYABLE).rows()
    assert sorted(stored) == sorted((*list(row.values())[:4], row["Outcome"] == "Paid") for row in ROWS)


@pytest.mark.parametrize(
    "form",
    [
        {"encoding": "utf-8-sig", "quoting": 1},
        {"encoding": "utf-16", "delimiter": "\t"},
        {"encoding": "cp1252"},
        {"lineterminator": "\r"},
        {"delimiter": ";", "above": "sep=;\n"},
        {"above": "Claims, 2024\nOutcome,all\n\n"},
    ],
)
def test_a_file_gives_the_same_rows_however_it_was_saved(tmp_path, clean, form):
    assert imported(tmp_path, save(tmp_path / "claims [1].txt", ROWS, **form))[1].rows.equals(clean)


@pytest.mark.parametrize(
    ("town", "encoding", "told"), [("€ÄÉ£ß", "utf-8", None), ("Москва", "cp1251", "cp1251")]
)
def test_letters_come_out_right(tmp_path, town, encoding, told):
    path = save(tmp_path / "a.csv", [row | {"Town": town} for row in ROWS], encoding=encoding)
    _, line = imported(tmp_path, path, keep=["Town"], hints=Hints(encoding=told))
    assert set(line.rows["Town"]) == {town}


def test_money_and_dates_as_european_text_give_the_same_rows(tmp_path, clean):
    typed = [
        row
        | {
            "Day": f"{row['Day']:%d.%m.%Y}",
            "Amount": f"{row['Amount']:,.2f} €".translate(str.maketrans(",.", ".,")),
            "Outcome": f" {row['Outcome'].upper()}." if index % 2 else row["Outcome"],
        }
        for index, row in enumerate(ROWS)
    ]
    assert imported(tmp_path, save(tmp_path / "a.csv", typed, delimiter=";"))[1].rows.equals(clean)


def test_a_workbook_is_known_by_its_content(tmp_path, clean):
    assert imported(tmp_path, workbook(tmp_path / "a.csv", "Claims"))[1].rows.equals(clean)


def test_two_sheets_of_claims_need_a_choice(tmp_path, clean):
    path = workbook(tmp_path / "a.xlsx", "2023", "2024")
    with pytest.raises(ClaimcourtError, match=r"'2023', '2024'.*--sheet"):
        imported(tmp_path, path)
    assert imported(tmp_path, path, hints=Hints(sheet="2024"))[1].rows.equals(clean)


@pytest.mark.parametrize(("yes", "no", "told"), [("1", "0", "1"), ("1.0", "0.0", "1"), ("Y", "N", "y")])
def test_flags_are_labels_even_when_they_are_rare(tmp_path, yes, no, told):
    rows = [row | {"Outcome": yes if row["Outcome"] == "Denied" else no} for row in claims(600, 0.05)]
    result, line = imported(tmp_path, rows, unpayable=[told])
    assert (~line.rows[PAYABLE]).sum() == sum(row["Outcome"] == yes for row in rows)
    assert not result.left_out


def test_undecided_rows_are_left_out_and_counted(tmp_path):
    more = [ROWS[0] | {"Outcome": value} for value in ("?", "", "Pending", "Withdrawn", "Withdrawn")]
    result, line = imported(tmp_path, ROWS + more, undecided=["withdrawn"])
    undecided = {label.value: label.rows for label in result.labels if label.meaning == "undecided"}
    assert undecided == {"?": 1, "": 1, "Pending": 1, "Withdrawn": 2}
    assert len(line.rows) == len(ROWS)


def test_a_blank_label_can_mean_paid(tmp_path, clean):
    rows = [row | {"Outcome": row["Outcome"].replace("Paid", "")} for row in ROWS]
    assert imported(tmp_path, rows, payable=[""])[1].rows.equals(clean)


@pytest.mark.parametrize("name", ["cp1521x", "hex"])
def test_an_unknown_encoding_is_not_ignored(name):
    with pytest.raises(ClaimcourtError, match=f"Unknown encoding '{name}'"):
        Hints(encoding=name)


def test_a_named_encoding_is_obeyed_though_one_byte_is_bad(tmp_path):
    path = save(tmp_path / "a.csv", ROWS)
    path.write_bytes(path.read_bytes().replace(b"Pune", b"Pun\xe9", 1))
    result, line = imported(tmp_path, path, hints=Hints(encoding="utf-8"))
    assert set(line.rows["Town"]) == {"Pune", "Pun\ufffd", "Delhi, North", "Besançon"}
    assert result.notes == ["Characters that are not utf-8, and were read as \ufffd: 1."]


def test_no_table_takes_the_name_of_a_built_in_task(tmp_path):
    with pytest.raises(ClaimcourtError, match="built-in task"):
        import_table(
            save(tmp_path / "a.csv", ROWS), tmp_path / "docket", label="Outcome", unpayable=["Denied"]
        )


def test_a_cell_that_cannot_be_read_is_named(tmp_path):
    result, _ = imported(tmp_path, [*ROWS, ROWS[0] | {"Amount": "about 40"}])
    assert any("'about 40' in row 302" in note for note in result.notes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label": "Outcom"}, "'Outcom'; choose from 'Day', 'Town', 'Amount', 'Score', 'Outcome'"),
        ({"drop": ["Twon"]}, "'Twon'; choose from 'Day', 'Town'"),
        ({"unpayable": ["Deny"]}, "'Deny'; choose from 'Paid', 'Denied'"),
        ({"unpayable": ["Paid", "Denied"]}, "needs 5 payable"),
        ({"undecided": ["Denied"]}, "given as unpayable and as undecided"),
        ({"label": "Amount"}, "a column of decisions has at most 50"),
        ({"keep": ["Outcome"]}, "is the label"),
        ({"date": "Town"}, "must hold dates"),
        ({"drop": ["Day", "Town", "Amount", "Score"]}, "No column is left"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(tmp_path, options, message):
    with pytest.raises(ClaimcourtError, match=re.escape(message)):
        imported(tmp_path, ROWS, **options)
    assert not (tmp_path / "task").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"Town,Outcome\n", "no rows"),
        (b"Town,Outcome\nPune,Paid\nDelhi, North,Paid\n", "row 3"),
        (b'Town,Outcome\n"Pune,Paid\nDelhi,Paid\n', "row 2"),
        (b"PK\x03\x04 cut short", "cannot be opened as a workbook"),
        (b"Outcome" + b"".join(b",c%d" % i for i in range(5_000)), "limit of 1,000 columns"),
    ],
)
def test_a_broken_file_is_refused(tmp_path, content, message):
    (tmp_path / "a.csv").write_bytes(content)
    with pytest.raises(ClaimcourtError, match=message):
        imported(tmp_path, tmp_path / "a.csv")


def test_odd_column_names_are_only_names(tmp_path):
    names = ["*", "^S.*$", 'say "a"\\\n#b', "payable", "Outcome"]
    result, line = imported(tmp_path, [dict(zip(names, row.values(), strict=True)) for row in ROWS])
    assert line.spec.shown == list(result.shown)
    assert len(result.shown) == 4


LEAKS = {
    "Paid out": lambda row, rng: 0 if row["Outcome"] == "Denied" else row["Amount"],
    "Status": lambda row, rng: row["Outcome"][0] if rng.random() < 0.99 else "P",
    "Paid on": lambda row, rng: "" if row["Outcome"] == "Denied" else row["Day"],
    "Reason": lambda row, rng: "late" if row["Outcome"] == "Denied" and rng.random() < 0.5 else "",
    "Notes": lambda row, rng: f"call {rng.random()} was {row['Outcome'].lower()} today",
}


@pytest.mark.parametrize("unpayable", [0.4, 0.05])
def test_columns_that_give_the_label_away_are_left_out_unless_kept(tmp_path, unpayable):
    rng = random.Random(0)
    rows = [row | {name: leak(row, rng) for name, leak in LEAKS.items()} for row in claims(1_500, unpayable)]
    result, line = imported(tmp_path, rows, keep=["status"])
    assert line.spec.shown == ["Day", "Town", "Amount", "Score", "Status"]
    assert all("gives the label away" in reason for reason in result.left_out.values())
    assert any(note.startswith("'Status' gives the label away") for note in result.notes)


@pytest.mark.parametrize(("count", "unpayable"), [(300, 0.4), (1_500, 0.05)])
def test_a_partial_leak_is_caught_among_few_unpayable_claims(tmp_path, count, unpayable):
    """What has been paid so far is zero on every denied claim, and on some others."""
    rows = [
        row | {"Paid so far": row["Amount"] * (row["Outcome"] == "Paid" and index % 3 > 0)}
        for index, row in enumerate(claims(count, unpayable))
    ]
    assert list(imported(tmp_path, rows)[0].left_out) == ["Paid so far"]


def test_a_column_is_not_an_id_for_a_word_in_its_name(tmp_path):
    rng = random.Random(0)
    ids = ["Claim No.", "policy_number", "ID_claim", "CustomerId", "Claim #"]
    facts = ["No claims bonus", "No. of days", "Price index", "Reference price", "# of miles", "Paid"]
    rows = [
        row
        | {name: rng.randrange(90_000) for name in ids + facts}
        | {"Time": f"{rng.randrange(24)}:{rng.randrange(60):02}"}
        for row in ROWS
    ]
    assert imported(tmp_path, rows)[0].left_out == dict.fromkeys(ids, "is an id")


def test_an_id_and_a_row_order_that_predict_the_label_are_named_and_hidden(tmp_path):
    ordered = sorted(ROWS, key=lambda row: row["Outcome"])
    result, line = imported(tmp_path, [{"Case": f"C{1000 + i}"} | row for i, row in enumerate(ordered)])
    assert result.left_out["Case"].startswith("is an id, and predicts the label")
    assert any("row order predicts" in note for note in result.notes)
    first, second = line.rows[PAYABLE][:100], line.rows[PAYABLE][100:200]
    assert abs(first.mean() - second.mean()) < 0.2


def test_a_claim_entered_twice_stays_on_one_side_even_under_two_ids(tmp_path):
    result, line = imported(tmp_path, [{"ID": i} | row for i, row in enumerate(ROWS + ROWS[:100])])
    sides = line.rows.group_by("Day", "Amount").agg(pl.col(TEST, CLAIM).n_unique())
    assert (len(sides), sides[TEST].max(), sides[CLAIM].max()) == (300, 1, 1)
    assert list(result.left_out) == ["ID"]


def test_claims_that_are_alike_by_chance_are_not_duplicates(tmp_path):
    _, line = imported(tmp_path, [{"Town": row["Town"], "Outcome": row["Outcome"]} for row in ROWS])
    assert (line.rows[CLAIM].n_unique(), line.size("test")) == (300, 90)


def test_ids_tell_apart_claims_that_often_match_by_chance(tmp_path):
    rows = [{"ID": i, "Score": row["Score"], "Outcome": row["Outcome"]} for i, row in enumerate(ROWS)]
    assert imported(tmp_path, rows)[1].rows[CLAIM].n_unique() == 300


def test_a_date_column_tests_on_the_latest_claims(tmp_path):
    _, line = imported(tmp_path, [*ROWS, ROWS[0] | {"Day": ""}], date="day")
    train, test = line.rows.partition_by(TEST)
    assert train["Day"].max() < test["Day"].min()
    assert (len(test), train["Day"].null_count()) == (90, 1)


def test_only_an_unedited_import_is_replaced(tmp_path):
    first = imported(tmp_path, ROWS)[1].digest
    assert imported(tmp_path, ROWS)[1].digest == first
    spec = tmp_path / "task/spec.toml"
    spec.write_text(edited := spec.read_text().replace('"Town",', ""))
    with pytest.raises(ClaimcourtError, match="has your edits"):
        imported(tmp_path, ROWS)
    assert spec.read_text() == edited
    pl.DataFrame({"mine": [1]}).write_parquet(tmp_path / "task/rows.parquet")
    with pytest.raises(ClaimcourtError, match="not ours"):
        imported(tmp_path, ROWS)


@pytest.mark.parametrize("sign", ["Rs ", "\u20b9", "£"])
def test_a_currency_can_settle_the_decimal_mark(tmp_path, sign):
    rows = [row | {"Amount": f"{sign}{88_000 + i % 7:,}", "Score": i % 3} for i, row in enumerate(claims())]
    _, line = imported(tmp_path, save(tmp_path / "claims.csv", rows, delimiter=";"))
    assert line.rows["Amount"].min() == 88_000
    euros = [row | {"Amount": row["Amount"].replace(sign, "€")} for row in rows]
    with pytest.raises(ClaimcourtError, match="two ways"):
        imported(tmp_path, save(tmp_path / "claims.csv", euros, delimiter=";"))


def test_a_name_that_the_terminal_cannot_show_is_escaped(tmp_path):
    table = save(tmp_path / "claims.csv", [{"Été": i % 3, **row} for i, row in enumerate(claims())])
    options = ["import", table, "--label=Outcome", "--unpayable=Denied", "--out", tmp_path / "task"]
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert rb"\xc9t\xe9" in subprocess.check_output(
        [sys.executable, "-m", "claimcourt", *options], env=ascii_only
    )


def test_rows_that_a_leak_makes_alike_do_not_pass_for_an_order(tmp_path):
    write_sample(tmp_path / "past.csv", 8_000, unpayable=0.04)
    result, line = imported(tmp_path, tmp_path / "past.csv")
    assert not [note for note in result.notes if "row order" in note]
    assert 1 - line.rows[" payable"].mean() == pytest.approx(0.04, abs=0.007)
