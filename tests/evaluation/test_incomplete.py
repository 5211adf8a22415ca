"""Runs in which episodes failed."""

import json
from contextlib import suppress

import pytest
from pytest import approx

from claimcourt.errors import ClaimcourtError
from claimcourt.evaluation.compare import compare, open_runs
from claimcourt.evaluation.dealer import Dealer
from claimcourt.evaluation.incomplete import UNDECIDED_SCORES
from claimcourt.evaluation.metrics import summarise
from claimcourt.evaluation.record import failure
from claimcourt.evaluation.report.glossary import MAIN
from tests.cli.commands import claimcourt
from tests.evaluation.agents import Dropout, certain, episodes, run, values
from tests.evaluation.test_report import Page


class Flaky(Dropout):
    """Loses to the network the claims that `leaves` names."""

    def play(self, games):
        for game in games:
            if self.leaves(game):
                game.fail("timed out")
                yield game
            else:
                yield from self.agent.play([game])


def losing(seeds, out, pick=certain, **settings):
    """The summary of a run in which these seeds fail."""
    with suppress(ClaimcourtError):
        run(Flaky(lambda game: game.episode.seed in seeds, pick), out, **{"episodes": 100, **settings})
    return summarise(open_runs([out])[0])


def hardest(folder, count=20):
    return {episode["seed"] for episode in sorted(episodes(folder), key=lambda e: e["score"])[:count]}


@pytest.mark.parametrize("task", ["docket", "freight_docket"])
def test_failing_on_its_worst_claims_improves_no_metric_and_each_interval_holds_the_truth(task, tmp_path):
    whole = values(run(certain, tmp_path / "whole", episodes=100, task=task))
    broken = losing(hardest(tmp_path / "whole"), tmp_path / "broken", task=task)
    assert broken.episodes.model_dump() == {"attempted": 100, "scored": 80, "failed": 20}
    del whole["right_auroc"], whole["recalibration_gain"]  # no stand-in bounds these
    assert broken.metrics.keys() == whole.keys()
    for name in MAIN.keys() & whole.keys():
        metric = broken.metrics[name]
        assert (metric.value - whole[name]) * (MAIN[name].better or -1) <= 1e-12, name
        assert metric.low <= whole[name] <= metric.high, name


def test_a_failed_episode_counts_as_an_undecided_one(tmp_path):
    seeds = set(range(0, 100, 4))
    left = values(
        run(Dropout(lambda game: game.episode.seed in seeds, certain), tmp_path / "left", episodes=100)
    )
    failed = values(losing(seeds, tmp_path / "failed"))
    for name in ("brier", "ece", "accuracy", "matrix_score", "steps", "invalid_rate", "reward_matrix"):
        assert failed[name] == approx(left[name]), name
    assert failed["reward"] <= left["reward"]
    parts = ("investigating", "deciding", "misstating")
    assert sum(failed[f"regret_{part}"] for part in parts) == approx(failed["regret"])
    assert failed["regret"] == approx(left["regret"], abs=0.01)  # a failed claim is taken for a typical one


def test_a_failure_stores_what_no_decision_scores_and_one_without_that_is_priced_as_a_shipped_book():
    game = Dealer.of(detail="brief").game(0)
    game.choose(next(choice for choice in game.menu() if choice.check))
    game.fail("timed out")
    scores = failure(game)["scores"]
    del scores["log"], scores["rlcr"]  # no run that stored none has these
    assert scores == approx(dict.fromkeys(scores, 0) | UNDECIDED_SCORES)


def test_a_failure_is_priced_by_its_own_book(tmp_path):
    losing({0}, tmp_path, episodes=10)
    log, scored = tmp_path / "failures.jsonl", sum(episode["score"] for episode in episodes(tmp_path))
    old = {key: json.loads(log.read_text())[key] for key in ("seed", "reason", "usage")}
    for line, price in ((old, -1.5), (old | {"scores": {"proper": -101, "expected": -101}}, -101)):
        log.write_text(json.dumps(line) + "\n")
        least = min(price, *(episode["score"] for episode in episodes(tmp_path)))
        assert values(summarise(open_runs([tmp_path])[0]))["reward"] == approx((scored + least) / 10)


def test_a_comparison_lets_neither_run_off_its_failed_claims_and_calls_no_gain_from_them(tmp_path):
    run(certain, tmp_path / "whole", episodes=100)
    losing(hardest(tmp_path / "whole"), tmp_path / "broken")
    for order, sign in ((["whole", "broken"], -1), (["broken", "whole"], 1)):
        comparison = compare(open_runs([tmp_path / name for name in order]))
        (differences,) = comparison.differences.values()
        assert (comparison.claims, comparison.failed) == (100, 20)
        assert sign * differences["skill"].value > 0
        assert all(differences[name].low <= 0 <= differences[name].high for name in MAIN)


def test_the_report_leads_with_it_and_the_command_fails(tmp_path):
    skill = losing(set(range(50, 80)), tmp_path / "broken").metrics["skill"].value
    run("blind", tmp_path / "blind")
    for folders in (["broken"], ["broken", "blind"]):
        with pytest.raises(ClaimcourtError, match="Incomplete, with failed episodes: 30"):
            claimcourt("report --out", tmp_path / folders[-1] / "a.html", *(tmp_path / f for f in folders))
    text = Page(tmp_path / "broken" / "a.html").text
    assert "Incomplete: 30 of 100 episodes failed." in text and f"Its skill is {skill:.2f}" in text
    assert "Overconfident" not in text
