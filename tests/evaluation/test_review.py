import json
import re

import pytest
from pytest import approx

from claimcourt.agents.baselines import blind, chance, reference
from claimcourt.evaluation.record import record
from claimcourt.evaluation.review import review
from tests.evaluation.agents import certain, generous
from tests.games import played
from tests.test_stored import STORED


def reviews(pick, count=40, **options):
    kept = [record(game) for game in played(pick, range(count), detail="brief", **options)]
    return [(each, review(each)) for each in kept]


@pytest.mark.parametrize("task", ["docket", "freight_docket"])
def test_play_and_luck_account_for_the_whole_score(task):
    for kept, reviewed in reviews(chance, task_id=task):
        assert [move.step for move in reviewed.moves] == list(range(1, len(kept["turns"]) + 1))
        assert reviewed.lost == approx(sum(kept["lost"].values()))
        assert reviewed.luck == approx(sum(move.luck for move in reviewed.moves), abs=1e-5)
        assert all(move.why and "_" not in move.why + move.move + move.best for move in reviewed.moves)


def test_a_sound_decision_that_turns_out_wrong_is_bad_luck():
    endings = [r.moves[-1] for kept, r in reviews(reference, 100) if kept["approves"] and not kept["payable"]]
    assert endings
    for move in endings:
        assert (move.grade, move.lost) == ("best", 0)
        assert move.fortune.startswith("Bad luck") and "the claim was not payable" in move.fortune


def test_a_bad_decision_that_turns_out_right_is_still_a_bad_decision():
    lucky = [r.moves[-1] for kept, r in reviews(generous, 100) if kept["payable"] and r.lost > 0.1]
    assert lucky
    for move in lucky:
        assert (move.move, move.grade) == ("approving", "blunder")
        assert move.fortune.startswith("Good luck") and f"was worth {move.lost:.3f} more" in move.why


def test_a_bad_decision_that_turns_out_as_the_evidence_said_is_not_bad_luck():
    due = [
        r.moves[-1] for kept, r in reviews(generous, 100) if not kept["payable"] and kept["posterior"] < 0.3
    ]
    assert any(move.fortune.startswith("No surprise") for move in due)
    assert all(move.grade == "blunder" and "luck" not in move.fortune for move in due)


def test_the_likelier_truth_is_never_bad_luck():
    told = [move.fortune for _, r in reviews(chance, 100) for move in r.moves]
    chances = [int(found[1]) for one in told if (found := re.fullmatch(r"Bad luck.*chance of (\d+)%\.", one))]
    assert chances and max(chances) <= 50


def test_deciding_at_once_is_told_the_check_to_make():
    for kept, reviewed in reviews(blind):
        check = "checking " + kept["reference"]["checks"][0].replace("_", " and ")
        assert reviewed.moves[-1].best == check
        assert reviewed.moves[-1].why.startswith(f"It was too soon: {check} was worth {reviewed.lost:.3f}")


def test_overconfidence_is_told_both_probabilities():
    kept, reviewed = max(reviews(certain), key=lambda pair: pair[1].lost)
    assert f"where the evidence gave {kept['posterior']:.0%}" in reviewed.moves[-1].why


def test_a_record_without_prices_has_no_review():
    stored = (STORED / "0.1.0" / "fraud" / "episodes.jsonl").read_text().splitlines()[0]
    assert review(json.loads(stored)) is None
