from math import prod

import pytest

from claimcourt import ClaimcourtError, Env
from claimcourt.agents.prompt import system_prompt
from claimcourt.env.catalog import SHIPPED, Catalog
from claimcourt.env.sources import line_of_book
from claimcourt.lines.acceptance import review
from claimcourt.lines.fraud.line import FIRST_EDITION, FraudLine
from tests.world.books import edited


@pytest.mark.parametrize("line", SHIPPED)
def test_a_shipped_book_is_acceptable(line):
    assert [row for row in review(line()) if row.met is False] == []


@pytest.mark.parametrize("split", ["train", "shift"])
def test_few_payable_claims_carry_anything_gross(split):
    world = FraudLine().plan(split).world
    gross = [rates[2] for rates in world.rates if len(rates) == 3]
    payable = [(prior, cause) for cause, prior in enumerate(world.priors) if world.payable[cause]]
    carrying = sum(prior * (1 - prod(1 - row[cause] for row in gross)) for prior, cause in payable)
    assert len(gross) == 7 and 0.02 < carrying / sum(prior for prior, _ in payable) <= 0.03


def test_a_first_edition_book_is_played_without_what_it_lacks():
    env = Env(book=FIRST_EDITION)
    line = env.catalog["docket"]
    assert line.digest == "df81bbb5a3146c7b"  # by which released runs and adapters know it
    assert "cover_gap" not in system_prompt(line, "full") + repr(line.menu)
    assert "cover_gap" in system_prompt(FraudLine(), "brief")
    env.reset(seed=1)
    assert "Unknown flag" in env.step({"action_type": "flag_fraud_signal", "flag_id": "cover_gap"}).message
    with pytest.raises(ClaimcourtError, match="No claim of this book fits"):
        env.reset(fraud_type="not_covered")


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("prior = 0.41", "prior = 0.51", "add up to 1.1"),
        ("prior = 0.41", "prior = 43", "causes.honest.prior: Input should be less than 1"),
        ("prior = 0.41", "prior = 0,43", "not TOML"),
        ("prior = 0.41", "prior = nan", "causes.honest.prior"),
        ("[0.12,  0.35, ", "[0.35, ", "late_report.rates has 7 numbers for 8 causes"),
        ("format = 2", "format = 3", "format"),
        ("format = 2", "format = 1", "third_party_payee.rates has levels, which need format = 2"),
        ("[0.05,  0.22, ", "[0.999,  0.22, ", "third_party_payee.rates must add up to less than 1"),
        ("[0.05,  0.22, ", "[0.22, ", "third_party_payee.rates.slip has 7 numbers"),
        ("date_mismatch.rates.slip ", "date_mismatch.rates.clean ", "cannot list clean"),
        ("date_mismatch.rates.slip ", "date_mismatch.rates.minor ", "date_mismatch with the levels"),
        ("procedure_mismatch.slip ", "procedure_mismatch.minor ", "needs the levels of findings.procedure"),
        ("format = 2", "format = 2\ncolour = 1", "'colour' is not a known name"),
        ('line = "fraud"', 'line = "loans"', "choose from fraud, freight"),
        ('= ["form"]', '= ["farm"]', "the item farm, which no check opens"),
        ("late_report.", "tardy.", "needs the finding late_report"),
        ("format = 2", "format = 2\nx = " + "[" * 5000, "not TOML"),
        ("format = 2", "#" * 1_000_001, "over the limit"),
        ("[checks]", "".join(f"f{i}.rates = [0.5]\n" for i in range(5)) + "[checks]", "limit of 16 entries"),
    ],
    ids=range(19),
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
    payable = 0.41 * 0.60 * 0.20 + 0.13 * 0.35 * 0.25
    fraud = 0.08 * 0.55 * 0.50 + 0.09 * 0.25 * 0.70 + 0.07 * 0.30 * (0.40 + 0.55) + 0.09 * 0.25 * 0.20
    fraud += 0.06 * 0.22 * 0.25
    metadata = env.step({"action_type": "approve_claim", "confidence": 0.5}).metadata
    assert metadata["posterior"] == pytest.approx(payable / (payable + fraud))


def test_a_users_rates_keep_the_lines_advocates():
    env = Env(Catalog([FraudLine(advocates=lambda side, papers: "Hear me.")]), book=FraudLine.shipped_book)
    env.reset(seed=1)
    assert "Hear me." in env.step({"action_type": "convene_debate_panel"}).message
