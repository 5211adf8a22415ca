import pytest

from claimcourt.errors import ClaimcourtError
from claimcourt.web.amounts import read_money, read_share

SUMS = {
    3800: [
        "3800",
        "03800",
        "3,800",
        " $3,800.00 ",
        "3.8k",
        "3,8 K",
        "3.800,00",
        "3 800",
        "US$ 3800",
        "3800 usd",
    ],
    1200.5: ["1200,50", "1200.5", "1,200.50", "1\N{NARROW NO-BREAK SPACE}200,5"],
    1_250_000: ["1.25m", "1,250,000", "1.250.000", "12,50,000", "12.5 lakh"],
    0: ["0", "0.00"],
}


@pytest.mark.parametrize("amount", SUMS)
def test_a_sum_is_read_as_it_is_meant(amount):
    assert {text: read_money(text, "$", "It") for text in SUMS[amount]} == dict.fromkeys(SUMS[amount], amount)


@pytest.mark.parametrize(
    "text", ["3.800", "0,800", "3800,000", "1,2,3", "38 00", "-5", "1e3", "nan", "k", "Rs 5", "9" * 400]
)
def test_a_sum_that_could_mean_two_things_or_none_is_refused(text):
    with pytest.raises(ClaimcourtError, match="not a clear sum"):
        read_money(text, "$", "It")


def test_a_share_is_a_percentage_with_either_decimal_mark():
    assert [read_share(text, "It") for text in ("60", " 60 %", "33,3", "33.333")] == [60, 60, 33.3, 33.333]
    for text in ("101", "-1", "6o", "1/3"):
        with pytest.raises(ClaimcourtError, match="0 to 100"):
            read_share(text, "It")
