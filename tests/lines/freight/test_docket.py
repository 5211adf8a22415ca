from collections import Counter
from statistics import mean, stdev

import pytest

from claimcourt.agents.baselines import blind, reference
from claimcourt.agents.game import Game
from claimcourt.errors import MalformedAction
from claimcourt.evaluation.record import record
from claimcourt.lines.freight.cargo import CARGOES
from tests.games import played
from tests.lines.freight.desk import ask, request, start, submit


@pytest.mark.parametrize("split", ["train", "test", "shift"])
def test_every_cause_and_cargo_is_dealt_and_a_quarter_is_not_payable(split):
    cases = [start(seed=seed, split=split, detail="brief").episode.case for seed in range(600)]
    assert {case.labels()["cause"] for case in cases} == set(cases[0].plan.world.causes)
    assert {case.labels()["cargo"] for case in cases} == {cargo.kind for cargo in CARGOES}
    assert Counter(case.payable for case in cases)[False] >= len(cases) / 4


@pytest.mark.parametrize(("pick", "figure"), [(reference, "reference"), (blind, "blind")])
def test_the_baselines_earn_what_the_plan_says(pick, figure):
    games = played(pick, range(1500), task_id="freight_docket", split="test", detail="brief")
    planned = getattr(games[0].episode.line.figures("test"), figure)
    for scheme in ("proper", "expected"):
        scores = [game.observation.metadata["scores"][scheme] for game in games]
        assert mean(scores) == pytest.approx(planned, abs=3.5 * stdev(scores) / len(scores) ** 0.5)


def test_brief_and_full_are_the_same_claim():
    seeds = range(100)
    both = (played(reference, seeds, task_id="freight_docket", detail=d) for d in ("brief", "full"))
    for brief, full in zip(*both, strict=True):
        assert brief.observation.claim_id == full.observation.claim_id
        assert brief.observation.metadata == full.observation.metadata
        assert brief.episode.case.labels() == full.episode.case.labels()


def test_the_right_decision_earns_every_part():
    for seed in range(100):
        right = start(seed=seed).step(submit(confidence=0.5)).right_decision
        end = start(seed=seed).step({"action_type": "submit_decision", "decision": right, "confidence": 1})
        assert end.metadata["score"] == pytest.approx(0.8)  # a first-turn answer reads no critical document
        assert end.metadata["ground_truth"] == ("approve_claim" if right.approved else "deny_claim")


@pytest.mark.parametrize("action", [request("seal_record"), request("horoscope"), ask("Why?")])
@pytest.mark.parametrize("reward", ["proper", "expected"])
def test_never_deciding_scores_minus_one_in_all(action, reward):
    env = start(seed=3, reward=reward)
    steps = [env.step(action) for _ in range(8)]
    assert sum(step.reward for step in steps) == pytest.approx(-1)
    assert steps[-1].metadata["score"] == pytest.approx(-1)
    assert steps[-1].metadata["scores"]["grade"] == 0


def test_proper_is_the_grade_less_the_brier_term_and_illegal_actions():
    env = start(seed=3)
    assert [env.step(request(name)).reward for name in ("transit_log", "horoscope")] == [0, -0.02]
    metadata = env.step(submit(0, (0, 0, 100), approved=False, confidence=0.8)).metadata
    brier = (0.2 - metadata["payable"]) ** 2
    assert metadata["score"] == pytest.approx(metadata["scores"]["grade"] - brier - 0.02)


def test_the_docket_needs_a_confidence():
    with pytest.raises(MalformedAction, match="needs a confidence"):
        start(seed=3).step(submit())


def test_the_manual_gives_the_rates_and_rulings_of_the_split():
    message = start(seed=3, split="shift", manual=True, detail="brief").episode.observation.message
    assert "arrival_exception | 50%" in message
    assert "arrival_exception in delivery_receipt" in message
    assert "shared_fault 60/40/0 and 1" in message


def test_an_agent_that_opens_eight_items_is_recorded_though_no_plan_goes_so_far():
    game = Game(start(seed=3).episode)
    for check in game.menu()[:8]:
        game.choose(check)
    assert (game.observation.status, game.episode.case.opened.bit_count()) == ("undecided", 8)
    assert record(game)["reference"]["next_check"] is None
