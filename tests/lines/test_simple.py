from pathlib import Path

import pytest

from claimcourt import ClaimcourtError
from claimcourt.agents.registry import load_agent
from claimcourt.env.catalog import booked_lines
from claimcourt.evaluation.runner import Settings, evaluate
from claimcourt.lines.acceptance import review
from examples.loans.line import WORDINGS, Loans

BY_PATH = f"py:{Path(__file__).parents[2] / 'examples/loans/line.py'}:Loans"


def test_the_example_line_is_acceptable_and_its_reference_has_full_skill(tmp_path):
    (line,) = booked_lines(BY_PATH)
    assert [row for row in review(line) if row.met is False] == []
    summary = evaluate(load_agent("reference"), Settings(agent="reference", task=BY_PATH), tmp_path)
    assert summary.metrics["skill"].value == pytest.approx(1)


@pytest.mark.parametrize("ways", [("Old firm.", "Young firm."), (["Old firm."], []), ()])
def test_wordings_must_be_two_lists(ways):
    class Careless(Loans):
        wordings = WORDINGS | {"young_firm": ways}

    with pytest.raises(ClaimcourtError, match="wordings of young_firm"):
        Careless()
