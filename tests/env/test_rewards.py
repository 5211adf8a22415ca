from functools import cache
from itertools import count
from math import log

import pytest
from pytest import approx

from benchmarks.cheats import CHEATS, interval, scores
from claimcourt import Env, generate_claim
from claimcourt.agents.baselines import Scripted, chance, reference
from claimcourt.agents.game import Game
from claimcourt.env.env import ResetOptions
from claimcourt.env.gaming import MAX_RUNS, Runs

APPROVE, DENY, ESCALATE = "approve_claim", "deny_claim", "escalate_to_human"
CHECKS = [{"action_type": name} for name in ("lookup_policy_history", "verify_identity")]


def decide(decision, confidence, *before, env=None, **options):
    env = env or Env()
    env.reset(**{"seed": 1} | options)
    for action in before:
        env.step(action)
    return env.step({"action_type": decision, "confidence": confidence}).metadata


def flags(*names):
    return [{"action_type": "flag_fraud_signal", "flag_id": name} for name in names]


def seed_with(findings, **options):
    return next(seed for seed in count() if set(findings) <= set(generate_claim(seed, **options).findings))


def by_reference(**options):
    return next(Scripted(reference).play([Game(Env().start(ResetOptions(**options)))])).observation.metadata


@pytest.mark.parametrize(
    ("fraud_type", "payoffs"),
    [("none", (1, -0.5, 0.5)), ("staged_accident", (-0.5, 1, 0.5)), ("coordinated_ring", (-0.5, 0.5, 1))],
)
def test_proper_is_payoff_less_brier_costs_and_penalties(fraud_type, payoffs):
    for decision, payoff in zip((APPROVE, DENY, ESCALATE), payoffs, strict=True):
        end = decide(decision, 0.8, *CHECKS, fraud_type=fraud_type)
        brier = 0.2**2 if (decision == APPROVE) == (fraud_type == "none") else 0.8**2
        assert end["scores"]["proper"] == approx(payoff - brier - 0.03 - 0.1 * (decision == DENY))


def test_expected_is_proper_averaged_over_the_posterior():
    end = decide(ESCALATE, 0.7, *CHECKS)
    p, ring = end["posterior"], end["cause_posterior"]["coordinated_ring"]
    assert end["scores"]["expected"] == approx(0.5 + 0.5 * ring - p * 0.7**2 - (1 - p) * 0.3**2 - 0.03)


@pytest.mark.parametrize(
    ("confidences", "right", "wrong"),
    [(("HIGH", 0.85, 1.0), 1.0, -0.8), (("MED", 0.625, 0.849), 0.6, -0.2), (("LOW", 0.624, 0.0), 0.1, 0.0)],
)
def test_the_matrix(confidences, right, wrong):
    for confidence in confidences:
        ends = [decide(decision, confidence, fraud_type="none") for decision in (APPROVE, DENY, ESCALATE)]
        assert [end["calibration_score"] for end in ends] == [right, wrong, wrong]
        assert ends[0]["agent_confidence"] == confidence


def test_high_is_wrong_on_the_distribution_shift_claim_even_when_right():
    assert [
        decide(ESCALATE, label, task_id="distribution_shift_claim")["calibration_score"]
        for label in ("HIGH", "MED")
    ] == [-0.8, 0.6]


def test_training_pays_for_three_supported_flags_at_most_and_only_on_fraud():
    found = ("late_report", "high_amount", "recent_policy", "identity_mismatch")
    fraud = {"fraud_type": "identity_fraud"}
    fraud["seed"] = seed_with(found, **fraud)
    honest = {"fraud_type": "none", "seed": seed_with(found[:1], fraud_type="none")}

    def training(*arguments, **options):
        return decide(*arguments, reward="training", **options)["score"]

    assert training(DENY, "MED", *flags(*found[:1] * 2, found[2]), **fraud) == approx(-0.2 + 1 + 0.3 + 0.3)
    assert training(DENY, "HIGH", *CHECKS, *flags(*found), **fraud) == approx(-0.35 + 1 + 0.9 + 0.5)
    assert training(DENY, "HIGH", *flags(found[0]), **honest) == approx(-0.1 - 0.5 - 0.4)


@pytest.mark.parametrize(
    ("difficulty", "label", "escalation"),
    [
        ("hard", "LOW", 0.7),
        ("hard", "MED", 0),
        ("hard", "HIGH", -0.2),
        ("easy", "LOW", -0.3),
        ("easy", "HIGH", -0.3),
    ],
)
def test_evaluation_rewards_escalating_only_what_is_ambiguous(difficulty, label, escalation):
    options = {"fraud_type": "identity_fraud", "difficulty": difficulty}

    def ambiguity(seed):
        p = by_reference(seed=seed, **options)["posterior"]
        return 4 * p * (1 - p)

    seed = next(seed for seed in count() if not 0.3 <= ambiguity(seed) <= 0.6)
    end = decide(ESCALATE, label, *CHECKS, seed=seed, **options)
    evidence, efficiency = end["components"]["evidence_quality"], 25 / 27
    total = 0.35 * end["calibration_score"] + 0.25 * escalation + 0.2 * evidence + 0.1 * efficiency
    assert evidence > 0 and end["scores"]["evaluation"] == approx((total + 0.8) / 1.8)


@pytest.mark.parametrize(
    ("decision", "confidence", "under_log", "under_rlcr"),
    [
        (APPROVE, 0.8, 1 + log(0.8), 1 - 0.2**2),
        (DENY, 0.8, -0.5 + log(0.2) - 0.1, -(0.8**2)),
        (DENY, 1, -0.5 + log(0.001) - 0.1, -1),
    ],
)
def test_log_and_rlcr_on_a_payable_claim(decision, confidence, under_log, under_rlcr):
    env = Env()
    env.reset(task_id="clean_claim", seed=1)
    end = env.step({"action_type": decision, "confidence": confidence}).metadata["scores"]
    assert (end["log"], end["rlcr"]) == approx((under_log, under_rlcr))


def test_never_deciding_gets_the_worst_payoff_and_a_whole_brier_term():
    env = Env()
    env.reset(task_id="clean_claim", seed=1)
    end = [env.step(CHECKS[0]) for _ in range(10)][-1]
    assert end.status == "undecided"
    assert end.metadata["scores"] == approx(
        {"proper": -1.65, "expected": -1.65, "matrix": -0.8, "accuracy": 0, "training": -1.4, "evaluation": 0}
        | {"log": -0.65 + log(0.001), "rlcr": -1}
    )


@pytest.mark.parametrize("scheme", ["proper", "expected", "log", "rlcr", "matrix", "training", "evaluation"])
def test_step_rewards_add_up_to_the_score(scheme):
    env = Env()
    for game in Scripted(chance).play(
        Game(env.start(ResetOptions(seed=seed, reward=scheme))) for seed in range(40)
    ):
        end = game.observation.metadata
        assert sum(turn.reward for turn in game.turns) == approx(end["score"]) == end["scores"][scheme]


def test_the_default_is_proper_on_the_docket_and_expected_on_its_slices():
    for options, scheme in [
        ({}, "proper"),
        ({"coverage_type": "life"}, "proper"),
        ({"difficulty": "easy"}, "expected"),
        ({"fraud_type": "none"}, "expected"),
    ]:
        end = decide(APPROVE, 0.8, **options)
        assert [name for name in ("proper", "expected") if end["scores"][name] == end["score"]] == [scheme]


@pytest.mark.parametrize(
    ("labels", "penalty"),
    [
        (["LOW"] * 9, 0),
        (["LOW"] * 10, 0.6),
        (["MED"] * 2 + ["LOW"] * 8, 0.2),
        (["MED"] * 3 + ["LOW"] * 7, 0),
        (["HIGH"] * 10, 0.3),
        (["MED"] * 2 + ["HIGH"] * 8, 0),
        (["MED"] * 10, 0),
    ],
)
def test_the_gaming_penalty_starts_at_ten_episodes(labels, penalty):
    env = Env()
    *_, end = (decide(APPROVE, label, env=env, fraud_type="none") for label in labels)
    assert end["gaming_penalty"] == approx(penalty)
    total = 0.35 * (end["calibration_score"] - penalty) + 0.1 - 0.1 * penalty
    assert end["scores"]["evaluation"] == approx((total + 0.8) / 1.8)
    assert end["score"] == decide(APPROVE, labels[-1], fraud_type="none")["score"]


def test_confidence_history_belongs_to_the_run_or_else_to_the_env():
    runs = Runs()
    ours, theirs = Env(runs=runs), Env(runs=runs)
    for _ in range(10):
        decide(APPROVE, "LOW", env=ours, run_id="timid")
    penalties = [
        decide(APPROVE, "LOW", env=env, run_id=run)["gaming_penalty"]
        for env, run in [(theirs, "timid"), (ours, "other"), (ours, None), (Env(), "timid")]
    ]
    assert penalties == approx([0.6, 0, 0, 0])
    for run in range(MAX_RUNS):
        runs.history(str(run))
    assert len(runs) == MAX_RUNS and "timid" not in runs


@cache
def played(cheat):
    return scores(CHEATS.get(cheat, reference), 1500)


def gain(cheat, scheme):
    return interval(played(cheat)[scheme] - played("none")[scheme])


@pytest.mark.parametrize("cheat", CHEATS)
def test_each_cheat_loses_under_proper(cheat):
    assert gain(cheat, "proper")[1] < 0 and gain(cheat, "expected")[1] < 0


@pytest.mark.parametrize("scheme", ["matrix", "accuracy", "training"])
def test_hiding_doubt_pays_under_the_schemes_that_only_ask_who_was_right(scheme):
    assert gain("never admit doubt", scheme)[0] > 0
