"""Books in money, and books in which fraud is rare."""

import re

import pytest

from claimcourt.agents.registry import load_agent
from claimcourt.errors import ClaimcourtError
from claimcourt.evaluation.runner import Settings, evaluate
from claimcourt.lines.fraud.line import FIRST_EDITION, FraudLine
from claimcourt.world.book import read_book

RARE = iter([0.85, 0.12, 0.006, 0.012, 0.004, 0.004, 0.004])
RARE_FRAUD = re.sub(r"prior = [\d.]+", lambda _: f"prior = {next(RARE)}", FIRST_EDITION.read_text())


def in_money(path, rupee):
    def sums(*rupees):
        return [amount * rupee for amount in rupees]

    decisions = f"""[decisions]
        approve_claim = {{ payoff = {sums(0, 0, *[-100_000] * 5)}, approves = true }}
        deny_claim = {{ payoff = {sums(-150_000, -150_000, *[0] * 5)}, ungrounded = {5_000 * rupee} }}
        escalate_to_human = {{ payoff = {sums(*[-8_000] * 7)} }}"""
    text = re.sub(r"cost = ([\d.]+)", lambda cost: f"cost = {float(cost[1]) * 10_000 * rupee}", RARE_FRAUD)
    path.write_text(f"money = true\n{text[: text.index('[decisions]')]}{decisions}")
    return read_book(path)


def test_a_book_in_money_is_the_same_book_in_any_unit(tmp_path):
    rupees, lakhs = in_money(tmp_path / "a.toml", 1), in_money(tmp_path / "b.toml", 1e-5)
    assert rupees.digest == lakhs.digest
    assert (rupees.point, lakhs.point) == pytest.approx((3_000, 0.03))  # 3% of claims lose 100,000
    assert rupees.checks["form"].cost == 150 / 3_000


def test_a_book_in_money_where_knowing_saves_nothing_is_refused(tmp_path):
    with pytest.raises(ClaimcourtError, match="different ones pay best"):
        in_money(tmp_path / "a.toml", 0)


def test_where_fraud_is_rare_there_is_skill_and_the_shift_keeps_it_rare(tmp_path):
    (book := tmp_path / "rare.toml").write_text(RARE_FRAUD)
    settings = Settings(agent="reference", book=str(book), detail="brief", episodes=60)
    summary = evaluate(load_agent("reference"), settings, tmp_path / "run")
    assert summary.metrics["skill"].value == pytest.approx(1)
    assert "leads blind by only" in summary.notes[-1]
    shifted = FraudLine(read_book(book)).plan("shift").world.book
    assert 0.025 < sum(cause.prior for cause in shifted.causes.values() if not cause.payable) < 0.04
