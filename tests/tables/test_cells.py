from datetime import datetime

import polars as pl
import pytest

from claimcourt.errors import ClaimcourtError
from claimcourt.tables.cells import read_columns


def read(told=(), usual=(), **columns):
    readings = read_columns(pl.DataFrame(columns), told, usual)
    return readings["x"].values.to_list()


@pytest.mark.parametrize(
    ("typed", "number"),
    [
        ("$1,742.69 ", 1742.69),
        ("1.742,69 €", 1742.69),
        ("1\u00a0742,5", 1742.5),
        ("Rs. 1,23,456.50", 123456.5),
        ("Rs.500", 500),
        ("Rs. 1,23,456/-", 123456),
        ("500/-", 500),
        ("1 742,50 kr.", 1742.5),
        ("CHF 1'742.50", 1742.5),
        ("($12.50)", -12.5),
        ("-$12.50", -12.5),
        ("12.50-", -12.5),
        ("\u221212.5", -12.5),
        ("1.5E+03", 1500),
        ("0,125", 0.125),
        ("12.5%", 12.5),
        ("\uff11\uff12", 12),
    ],
)
def test_numbers_are_read_as_people_write_them(typed, number):
    assert read(x=[typed, "?", "", "-", "N/A", "#DIV/0!"]) == [number, *[None] * 5]


@pytest.mark.parametrize(
    "typed",
    ["2015-05-28", "2015/5/28", "28-May-15", "28MAY2015", "28 May 2015", "May 28, 2015",
     "Thursday, 28th May 2015", "28/05/2015", "5/28/15", "28.05.2015", "2015-05-28 00:00:00",
     "5/28/2015 12:00 AM"],
)  # fmt: skip
def test_dates_are_read_as_people_write_them(typed):
    assert read(x=[typed]) == [datetime(2015, 5, 28)]


@pytest.mark.parametrize("typed", ["42152", "20150528"])
@pytest.mark.parametrize(("date", "number"), [("LossDate", "Loss"), ("Received", "Amount received")])
def test_bare_digits_are_a_date_only_where_the_name_says_so(typed, date, number):
    readings = read_columns(pl.DataFrame({date: [typed], number: [typed]}))
    assert [reading.values[0] for reading in readings.values()] == [datetime(2015, 5, 28), int(typed)]


@pytest.mark.parametrize(
    "time", [" - 3:00 PM", " at 3 p.m.", ", 15h00", " 15.00.00", "T15:00Z", " @ 3pm", " (15:00)"]
)
def test_a_time_may_follow_a_date(time):
    assert read(x=[f"2/15/24{time}"]) == [datetime(2024, 2, 15, 15)]


def test_a_time_may_come_before_a_date():
    assert read(x=["3:00 PM on 2/15/24", "15:00 2024-02-15"]) == [datetime(2024, 2, 15, 15)] * 2


def test_a_recurring_code_with_a_letter_is_text_and_one_with_a_currency_is_not():
    assert set(read(x=["12", "47"] * 20 + ["12A"] * 3)) == {"12", "47", "12A"}
    assert set(read(x=["12", "47"] * 20 + ["Rs 12"] * 3)) == {12, 47}


def test_the_accounting_format_writes_zero_as_a_dash():
    assert read(x=[" $ 1,742.69 ", " $ -   ", "-"]) == [1742.69, 0, None]


def test_the_hour_and_the_century_are_kept():
    assert read(x=["28-May-55 1:30 pm", "2015-05-28T09:05:07+05:30"]) == [
        datetime(1955, 5, 28, 13, 30),
        datetime(2015, 5, 28, 9, 5, 7),
    ]


@pytest.mark.parametrize("codes", [["00123", "45678"], ["12345678901234567"], ["$5", "€7"], ["None", "Some"]])
def test_codes_and_mixed_currencies_stay_text(codes):
    assert read(x=codes) == codes


@pytest.mark.parametrize(("typed", "option"), [("01/02/2024", "--dates"), ("1,234", "--decimal")])
def test_a_column_that_reads_two_ways_is_refused_by_name(typed, option):
    with pytest.raises(ClaimcourtError, match=f"'{typed}' in the column 'x' .* {option}"):
        read(x=[typed])


def test_a_doubt_is_settled_by_the_user_or_by_the_rest_of_the_table():
    assert read(["month"], x=["01/02/2024"]) == [datetime(2024, 1, 2)]
    assert read(x=["01/02/2024"], y=["13/02/2024"]) == [datetime(2024, 2, 1)]
    assert read(usual=["point"], x=["1,234"]) == [1234]
    assert read(x=["1,234"], y=["0,5"]) == [1.234]
    with pytest.raises(ClaimcourtError, match="two ways"):
        read(usual=["point"], x=["1.234"], y=["0,5"])
