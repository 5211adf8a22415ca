from pathlib import Path

import pytest

from claimcourt import ClaimcourtError, Env
from claimcourt.agents.prompt import system_prompt
from claimcourt.agents.registry import load_agent
from claimcourt.env.catalog import Catalog
from claimcourt.env.sources import booked_lines
from claimcourt.evaluation.dealer import Dealer
from claimcourt.evaluation.runner import Settings, evaluate
from claimcourt.lines.acceptance import review
from claimcourt.lines.fraud.line import FraudLine
from claimcourt.lines.simple import SimpleLine
from examples.loans.line import WORDINGS, Loans
from tests.world.books import edited

BY_PATH = f"py:{Path(__file__).parents[2] / 'examples/loans/line.py'}:Loans"


def test_the_example_line_is_acceptable_and_its_reference_has_full_skill(tmp_path):
    (line,) = booked_lines(BY_PATH)
    assert [row for row in review(line) if row.met is False] == []
    summary = evaluate(load_agent("reference"), Settings(agent="reference", task=BY_PATH), tmp_path)
    assert summary.metrics["skill"].value == pytest.approx(1)


def test_a_line_of_ones_own_takes_other_rates_as_a_shipped_one_does(tmp_path):
    book = edited(Loans, tmp_path, {"cost = 0.06": "cost = 0.09"})
    env = Env(Catalog([Loans()]), book=book)
    env.reset(task_id="loans")
    assert env.step({"action_type": "run_check", "check": "visit"}).reward == -0.09
    assert Dealer.of(task=BY_PATH, book=book).line.digest == env.catalog["loans"].digest != Loans().digest
    with pytest.raises(ClaimcourtError, match="is for fraud tasks, and loans is not one"):
        Dealer.of(task=BY_PATH, book=FraudLine.shipped_book)


@pytest.mark.parametrize("ways", [("Old firm.", "Young firm."), (["Old firm."], []), ()])
def test_wordings_must_be_two_lists(ways):
    class Careless(Loans):
        wordings = WORDINGS | {"young_firm": ways}

    with pytest.raises(ClaimcourtError, match="wordings of young_firm"):
        Careless()


def test_a_line_that_takes_no_book_and_has_no_expected_scheme_is_still_usable():
    class Plain(Loans):
        def __init__(self):
            super().__init__()

        def schemes(self, task):
            return "proper", "accuracy"

    with pytest.raises(ClaimcourtError, match="Plain takes no other book"):
        Env(Catalog([Plain()]), book=Loans.shipped_book)
    dealer = Dealer.of(task=BY_PATH)
    assert dealer.for_training().episode(0).scheme == "expected"
    dealer.line = Plain()
    assert dealer.for_training().episode(0).scheme == "proper"


def test_a_model_is_told_the_lines_own_outcomes():
    prompt = system_prompt(Loans(), "full")
    assert "payable" not in prompt.replace("probability_payable", "")
    assert "the probability, from 0 to 1, that the loan will be repaid." in prompt


def test_a_missing_part_of_a_line_is_named(tmp_path):
    class Jobless(SimpleLine):
        name, shipped_book, wordings = "loans", Loans.shipped_book, WORDINGS

    with pytest.raises(ClaimcourtError, match="Jobless needs a `job`"):
        Jobless()
    with pytest.raises(ClaimcourtError, match="approve_claim needs `approves = true`"):
        booked_lines(str(edited(Loans, tmp_path, {", approves = true": ""})))
    with pytest.raises(ClaimcourtError, match=r"checks\.deny needs another name"):
        booked_lines(str(edited(Loans, tmp_path, {"visit  = {": "deny = {"})))
