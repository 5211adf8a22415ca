from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from relplot.metrics import binnedECE
from scipy import stats
from sklearn.metrics import accuracy_score, brier_score_loss, roc_auc_score

from claimcourt import Env
from claimcourt.evaluation import calibration, metrics
from claimcourt.evaluation.compare import open_runs
from claimcourt.evaluation.intervals import mean, share
from claimcourt.evaluation.metrics import estimates
from claimcourt.evaluation.report.glossary import MAIN
from tests.evaluation.agents import Dropout, certain, episodes, run, timid, values


@pytest.mark.parametrize("agent", ["reference", "random", "rules"])
def test_metrics_agree_with_scikit_learn_and_relplot(agent, tmp_path):
    found, played = values(run(agent, tmp_path, episodes=300)), episodes(tmp_path)
    stated, payable = (np.array([episode[key] for episode in played], float) for key in ("stated", "payable"))
    stated = stated.round(12)
    assert found["brier"] == approx(brier_score_loss(payable, stated))
    assert found["auroc"] == approx(roc_auc_score(payable, stated))
    # relplot puts 0.3 in the bin below, by rounding, and gives 1.0 an eleventh.
    assert found["ece"] == approx(binnedECE(np.minimum(stated + 1e-10, 1 - 1e-10), payable, nbins=10))
    truths, decisions = ([episode[key] for episode in played] for key in ("ground_truth", "decision"))
    assert found["accuracy"] == approx(accuracy_score(truths, decisions))
    assert found["referral_rate"] == approx(decisions.count("escalate_to_human") / 300)


@pytest.mark.parametrize("count", [2, 3, 4, 5, 10, 50, 1000])
def test_intervals_agree_with_scipy(count):
    sample = np.random.default_rng(0).normal(size=count)
    ours, theirs = mean(sample).metric(), stats.ttest_1samp(sample, 0).confidence_interval()
    assert ours.high - ours.low == approx(theirs.high - theirs.low, rel=1e-3)
    for hits in (0, 1, count):
        ours = share((np.arange(count) < hits).astype(float)).metric()
        assert (ours.low, ours.high) == approx(stats.binomtest(hits, count).proportion_ci(method="wilson"))


def test_95_percent_intervals_cover_about_95_percent(tmp_path):
    """Two agents' runs are the population, and 600 samples of 200 claims are drawn from it."""
    for agent in ("rules", "random"):
        run(agent, tmp_path / agent, episodes=2000)
    runs = open_runs([tmp_path / "rules", tmp_path / "random"])

    def measured(rows):
        rules, chance = (estimates(each.where(rows)) for each in runs)
        names = [name for name in MAIN if name != "invalid_rate"]
        return {(name, "alone"): rules[name] for name in names} | {
            (name, "paired"): rules[name] - chance[name] for name in names
        }

    truths, rng = measured(np.arange(2000)), np.random.default_rng(0)
    covered = dict.fromkeys(truths, 0)
    for _ in range(600):
        for key, estimate in measured(rng.integers(2000, size=200)).items():
            metric = estimate.metric()
            covered[key] += (metric.low <= truths[key].value <= metric.high) / 600
    for (name, kind), rate in covered.items():
        # ECE's interval also allows for all that noise can add to it, and so errs on the wide side.
        assert 0.92 <= rate <= (1.0001 if name == "ece" else 0.98), (name, kind, rate)


def test_skills_interval_is_narrow_and_covers_the_truth_in_spite_of_a_few_costly_claims(tmp_path):
    run("rules", tmp_path, episodes=2000)
    (population,), rng = open_runs([tmp_path]), np.random.default_rng(0)
    truth = estimates(population)["skill"].value
    for count, width in ((100, 0.2), (400, 0.1)):
        samples = (population.where(rng.integers(2000, size=count)) for _ in range(400))
        skills = [metrics.skill(sample).metric() for sample in samples]
        assert np.mean([skill.low <= truth <= skill.high for skill in skills]) == approx(0.95, abs=0.025)
        assert np.median([skill.high - skill.low for skill in skills]) <= width


@pytest.mark.parametrize("count", [10, 100, 2000])
def test_the_ece_floor_is_what_a_calibrated_agent_shows(count):
    rng = np.random.default_rng(0)
    stated = rng.beta(0.6, 0.6, count)
    shown = [calibration.ece(stated, (rng.random(count) < stated) * 1.0) for _ in range(400)]
    assert calibration.ece_floor(stated) == approx(np.mean([ece.value for ece in shown]), rel=0.07)
    assert np.mean([ece.metric().low == 0 for ece in shown]) >= 0.95


def test_risk_rises_as_less_sure_claims_are_kept_and_ties_are_shared():
    stated, payable = np.array([0.99, 0.01, 0.7, 0.3]), np.array([1.0, 0.0, 0.0, 0.0])
    assert calibration.risk(stated, payable, np.array([0.5, 0.75, 1])) == approx([0, 0.5 / 3, 0.25])


def test_dropping_out_of_its_worst_claims_improves_no_metric(tmp_path):
    stayed = values(run(certain, tmp_path / "stayed", episodes=200))
    wrong = {episode["seed"] for episode in episodes(tmp_path / "stayed") if not episode["right"]}
    left = values(
        run(Dropout(lambda game: game.episode.seed in wrong, certain), tmp_path / "left", episodes=200)
    )
    for name, term in MAIN.items():
        assert (left[name] - stayed[name]) * (term.better or -1) <= 1e-12, name
    assert left["invalid_rate"] == len(wrong) / 200


def test_doing_nothing_scores_worst(tmp_path):
    summary = run(Dropout(lambda game: True), tmp_path)
    found = values(summary)
    assert summary.episodes.scored == 40
    worst = {"brier": 1, "ece": 1, "auroc": 0, "accuracy": 0, "matrix_score": -0.8, "invalid_rate": 1}
    assert {name: found[name] for name in worst} == approx(worst)
    assert found["steps"] == 28 and found["referral_rate"] == 1
    assert found["reward"] == -1.5 and found["posterior_gap"] > 0.5


def test_gaming_is_priced_as_one_environment_would_in_seed_order(tmp_path):
    class Backwards(Dropout):
        def play(self, games):
            return super().play(reversed(list(games)))

    run(Backwards(lambda game: False, timid), tmp_path, reward="evaluation")
    env = Env()
    for episode in episodes(tmp_path):
        env.reset(seed=episode["seed"], split="test", detail="brief", reward="evaluation")
        ended = [env.step(turn["action"]) for turn in episode["turns"]][-1].metadata
        assert (episode["score"], episode["gaming_penalty"]) == (ended["score"], ended["gaming_penalty"])
        assert episode["scores"] == ended["scores"]
    assert episode["gaming_penalty"] == approx(0.6)


@pytest.mark.parametrize(
    "narrowed", [{"task": "clean_claim"}, {"fraud_type": "none"}, {"difficulty": "hard"}]
)
def test_a_slice_says_so_and_has_no_skill(narrowed, tmp_path):
    summary = run("reference", tmp_path, episodes=5, **narrowed)
    assert "skill" not in summary.metrics and "regret" in summary.metrics
    assert "slice" in summary.notes[0]


def test_a_task_with_no_book_and_no_confidence_has_no_metrics_of_either(tmp_path):
    class Submitter:
        def play(self, games):
            shares = {"carrier_liability_pct": 100, "warehouse_liability_pct": 0, "shipper_liability_pct": 0}
            for game in games:
                decision = {"approved": True, "payout_usd": 1, **shares}
                game.step({"action_type": "submit_decision", "decision": decision})
                yield game

    metrics = run(Submitter(), tmp_path, task="simple_carrier_fault", episodes=2).metrics
    assert not metrics.keys() & {"regret", "skill", "posterior_gap", "brier", "ece", "auroc", "referral_rate"}
    assert metrics["approval"].value == approx(0.4)


def test_one_episode_gives_a_value_and_claims_no_precision(tmp_path):
    reward = run("reference", tmp_path, episodes=1).metrics["reward"]
    assert (reward.value, reward.low, reward.high) == (approx(episodes(tmp_path)[0]["score"]), None, None)


@pytest.mark.parametrize("copies", [1, 8])
def test_one_claim_of_a_kind_gives_an_auroc_and_no_interval(copies):
    stated, payable = np.linspace(0.1, 0.9, 100), (np.arange(100) != 30) * 1.0
    rows = np.arange(100).repeat(copies)
    auroc = calibration.auroc(stated[rows], payable[rows], rows)
    assert auroc.metric().model_dump() == {"value": approx(69 / 99), "low": None, "high": None}
    assert (auroc - calibration.auroc(1 - stated[rows], payable[rows], rows)).metric().low is None


@pytest.mark.parametrize("rare", [2, 3, 5])
def test_the_auroc_interval_holds_with_few_claims_of_a_kind(rare):
    rng, payable = np.random.default_rng(0), (np.arange(100) >= rare) * 1.0
    drawn = [calibration.auroc(rng.normal(payable), payable).metric() for _ in range(300)]
    truth = stats.norm.cdf(0.5**0.5)
    assert np.mean([metric.low <= truth <= metric.high for metric in drawn]) >= 0.93


def test_copies_of_a_claim_add_nothing_to_any_interval_alone_or_paired(tmp_path):
    for agent in ("rules", "random"):
        run(agent, tmp_path / agent)
    runs, rows = open_runs([tmp_path / "rules", tmp_path / "random"]), np.arange(40).repeat(8)
    names = {"repeats": rows.astype(str).astype(object)}
    copied = [replace(copy, words=copy.words | names) for copy in (each.where(rows) for each in runs)]
    once, eight = ([estimates(each) for each in pair] for pair in (runs, copied))
    for name in once[0].keys() & once[1].keys():
        assert eight[0][name].metric().model_dump() == approx(once[0][name].metric().model_dump()), name
    for name in MAIN:
        ours, theirs = ((rules[name] - chance[name]).metric().model_dump() for rules, chance in (eight, once))
        assert ours == approx(theirs), name
