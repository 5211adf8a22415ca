import os
import random

import pytest
from sklearn.metrics import roc_auc_score

from claimcourt.agents.boosting import probabilities
from claimcourt.agents.registry import load_agent
from claimcourt.errors import ClaimcourtError
from claimcourt.evaluation.runner import Settings, evaluate
from claimcourt.lines.table.store import PAYABLE
from tests.tables.tables import claims, imported

TSA = os.environ.get("TSA_CLAIMS")


def metrics(task, out):
    return evaluate(load_agent("boosting"), Settings(agent="boosting", task=str(task)), out).metrics


@pytest.mark.skipif(not TSA, reason="set TSA_CLAIMS to the table that docs/own-claims.md names")
def test_it_ranks_the_tsa_claims_without_their_leak(tmp_path):
    paid = ["Approve in Full", "Settle"]
    result, line = imported(tmp_path, TSA, label="Disposition", unpayable=["Deny"], payable=paid)
    assert "gives the label away" in result.left_out["Close Amount"]
    assert result.train + result.test == 6_601
    assert metrics(line.folder, tmp_path / "run")["auroc"].value >= 0.68


def test_it_pays_for_the_checks_that_it_reads_and_no_metric_needs_a_posterior(tmp_path):
    _, line = imported(tmp_path, claims(1_500, unpayable=0.05))
    (line.folder / "spec.toml").write_text('format = 1\nintake = ["Town"]\nchecks.score = ["Score"]')
    found = metrics(line.folder, tmp_path / "run")
    assert found["steps"].value == 2
    assert found["auroc"].value > 0.7 and found["ece"].value < 0.04
    assert not {"posterior_gap", "skill", "regret"} & found.keys()


def test_as_a_teacher_it_has_memorised_neither_a_row_nor_its_duplicate(tmp_path):
    rng = random.Random(0)
    noise = [row | {"Outcome": rng.choice(["Paid", "Denied"])} for row in claims(600)]
    _, line = imported(tmp_path, noise * 2)
    trains = line.size("train")
    assert roc_auc_score(line.rows[PAYABLE][:trains], probabilities(line)[:trains]) < 0.6


def test_it_plays_the_smallest_table_that_imports(tmp_path):
    rows = [
        row | {"Score": "", "Town": row["Town"] if index == 3 else ""} for index, row in enumerate(claims(22))
    ]
    _, line = imported(tmp_path, rows, keep=["Score"])
    assert 0 < metrics(line.folder, tmp_path / "run")["brier"].value < 1


def test_a_column_may_be_empty_in_a_fold_or_in_all_of_train(tmp_path):
    rows = [
        row | {"Rare": 5 if index == 7 else "", "New": index if index > 280 else ""}
        for index, row in enumerate(claims())
    ]
    _, line = imported(tmp_path, rows, date="Day")
    assert {"Rare", "New"} < set(line.spec.shown)
    assert roc_auc_score(line.rows[PAYABLE], probabilities(line)) > 0.7


def test_it_needs_a_table(tmp_path):
    with pytest.raises(ClaimcourtError, match="claimcourt import"):
        metrics("docket", tmp_path)
