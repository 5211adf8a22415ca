import pytest

from claimcourt import ClaimcourtError, Env
from claimcourt.env.catalog import SHIPPED, Catalog
from claimcourt.env.sources import line_of_book
from claimcourt.lines.acceptance import review
from claimcourt.lines.fraud.line import FraudLine
from tests.world.books import edited


@pytest.mark.parametrize("line", SHIPPED)
def test_a_shipped_book_is_acceptable(line):
    assert [row for row in review(line()) if row.met is False] == []


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("prior = 0.43", "prior = 0.53", "add up to 1.1"),
        ("prior = 0.43", "prior = 43", "causes.honest.prior: Input should be less than 1"),
        ("prior = 0.43", "prior = 0,43", "not TOML"),
        ("prior = 0.43", "prior = nan", "causes.honest.prior"),
        ("[0.12,  0.35, ", "[0.35, ", "late_report.rates has 6 numbers for 7 causes"),
        ("format = 1", "format = 2", "format"),
        ("format = 1", "format = 1\ncolour = 1", "'colour' is not a known name"),
        ('line = "fraud"', 'line = "loans"', "choose from fraud, freight"),
        ('items = ["form"]', 'items = ["farm"]', "the item farm, which no check opens"),
        ("late_report ", "tardy ", "needs the finding late_report"),
        ("format = 1", "format = 1\nx = " + "[" * 5000, "not TOML"),
        ("format = 1", "#" * 1_000_001, "over the limit"),
        ("[checks]", "".join(f"f{i}.rates = [0.5]\n" for i in range(5)) + "[checks]", "limit of 16 entries"),
    ],
    ids=range(13),
)
def test_a_malformed_book_gets_one_sentence(tmp_path, old, new, reason):
    with pytest.raises(ClaimcourtError, match=reason) as refusal:
        line_of_book(edited(FraudLine, tmp_path, {old: new}))
    assert "\n" not in str(refusal.value)


def test_a_missing_book_is_named(tmp_path):
    with pytest.raises(ClaimcourtError, match=r"nowhere\.toml cannot be read"):
        Env(book=tmp_path / "nowhere.toml")


def test_a_book_saved_on_windows_is_the_same_book(tmp_path):
    path = edited(FraudLine, tmp_path, {"# The Indian": "# Our"}, encoding="utf-8-sig", newline="\r\n")
    assert line_of_book(path).digest == FraudLine().digest


def test_a_users_rates_give_a_users_posterior(tmp_path):
    env = Env(book=edited(FraudLine, tmp_path, {"[0.12,  0.35, ": "[0.60,  0.35, "}))
    next(
        seed
        for seed in range(99)
        if env.reset(seed=seed, detail="brief").message == "Reported late. Large amount."
    )
    payable = 0.43 * 0.60 * 0.20 + 0.13 * 0.35 * 0.25
    fraud = 0.09 * 0.55 * 0.50 + 0.10 * 0.25 * 0.70 + 0.08 * 0.30 * (0.40 + 0.55) + 0.09 * 0.25 * 0.20
    metadata = env.step({"action_type": "approve_claim", "confidence": 0.5}).metadata
    assert metadata["posterior"] == pytest.approx(payable / (payable + fraud))


def test_a_users_rates_keep_the_lines_advocates():
    env = Env(Catalog([FraudLine(advocates=lambda side, papers: "Hear me.")]), book=FraudLine.shipped_book)
    env.reset(seed=1)
    assert "Hear me." in env.step({"action_type": "convene_debate_panel"}).message
