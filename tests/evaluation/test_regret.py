import json
from statistics import fmean

import pytest
from pytest import approx

from claimcourt.agents.registry import load_agent
from claimcourt.evaluation import record
from claimcourt.evaluation.dealer import Dealer
from claimcourt.evaluation.rescore import rescore
from tests.evaluation.agents import Dropout, certain, episodes, generous, run, values

PARTS = ("investigating", "deciding", "misstating")


def assert_accounted_for(episode):
    prices = episode["prices"]
    earned = prices[0]["value"] - sum(episode["lost"].values()) + sum(price["luck"] for price in prices)
    assert earned == approx(episode["scores"]["proper"], abs=1e-5)


@pytest.mark.parametrize("task", ["docket", "freight_docket"])
@pytest.mark.parametrize("agent", ["random", Dropout(lambda game: game.episode.seed % 2)])
def test_each_claims_score_is_its_value_less_its_moves_losses_plus_their_luck(task, agent, tmp_path):
    run(agent, tmp_path, task=task, episodes=150)
    for episode in episodes(tmp_path):
        lost, prices = episode["lost"], episode["prices"]
        assert lost == approx({part: sum(price["lost"].get(part, 0) for price in prices) for part in PARTS})
        assert min(lost.values()) >= 0
        assert_accounted_for(episode)


@pytest.mark.parametrize("task", ["docket", "freight_docket"])
def test_the_reference_loses_nothing(task, tmp_path):
    found = values(run("reference", tmp_path, task=task))
    assert all(episode["lost"] == dict.fromkeys(PARTS, 0) for episode in episodes(tmp_path))
    assert (found["skill"], found["regret"], found["posterior_gap"]) == (1, 0, 0)


@pytest.mark.parametrize(
    ("agent", "fault"), [("blind", "investigating"), (generous, "deciding"), (certain, "misstating")]
)
def test_an_agent_with_one_fault_is_charged_for_that_alone(agent, fault, tmp_path):
    found = values(run(agent, tmp_path))
    assert found["regret"] > 0.02
    for part in PARTS:
        assert found[f"regret_{part}"] == approx(found["regret"] if part == fault else 0, abs=1e-9)


@pytest.mark.parametrize("task", ["docket", "freight_docket"])
def test_blind_has_no_skill(task, tmp_path):
    assert values(run("blind", tmp_path, task=task))["skill"] == 0


@pytest.mark.parametrize("task", ["docket", "freight_docket"])
def test_an_agent_that_uses_up_its_steps_is_charged_exactly(task, tmp_path):
    run(lambda game: (game.episode.line.menu[0], None), tmp_path, task=task, episodes=10)
    for episode in episodes(tmp_path):
        assert episode["decision"] is None
        assert min(episode["lost"]["deciding"], episode["lost"]["misstating"]) > 0
        assert_accounted_for(episode)


def test_the_posterior_is_stored_for_each_step(tmp_path):
    run("reference", tmp_path, episodes=10)
    for episode in episodes(tmp_path):
        trail = [episode["reference"]["intake_posterior"], *(turn["posterior"] for turn in episode["turns"])]
        assert trail[-1] == episode["posterior"]
        assert 1 < len(set(trail)) <= 1 + len(episode["reference"]["checks"])


def unprice(folder, seeds):
    """Rewrite these episodes as a release before 0.3 stored them."""
    kept = episodes(folder)
    for episode in (kept[seed] for seed in seeds):
        del episode["prices"], episode["menu"]
        lost = episode["lost"]
        lost["investigating"] = by_routes(episode) - lost["deciding"] - lost["misstating"]
    (folder / "episodes.jsonl").write_text("".join(f"{json.dumps(episode)}\n" for episode in kept))


def by_routes(episode):
    return episode["reference"]["reward"] - episode["scores"]["expected"]


def test_a_run_that_is_priced_in_part_is_measured_by_routes_throughout_and_says_so(tmp_path):
    priced = run("rules", tmp_path)
    unprice(tmp_path, range(20))
    summary, _ = rescore([tmp_path])
    assert values(summary)["regret"] == approx(fmean(map(by_routes, episodes(tmp_path))))
    assert values(summary)["regret"] != approx(values(priced)["regret"])
    assert "measured by routes" in summary.notes[0] and not priced.notes


def test_a_priced_run_is_compared_with_an_older_one_by_routes_and_says_so(tmp_path):
    for name in ("old", "new"):
        run("rules", tmp_path / name)
    unprice(tmp_path / "old", range(40))
    comparison, _ = rescore([tmp_path / "old", tmp_path / "new"], tmp_path / "both")
    for name in ("skill", "regret", "regret_investigating", "reference_reward"):
        assert comparison.differences["old"][name].value == approx(0, abs=1e-9)
    assert "by routes for all of them" in comparison.notes[-1]


@pytest.mark.parametrize(
    ("agent", "task"), [("random", "docket"), ("rules", "docket"), ("random", "freight_docket")]
)
def test_prices_that_are_remembered_equal_those_worked_out_afresh(agent, task):
    dealer = Dealer.of(task=task, detail="brief", episodes=200)
    games = list(load_agent(agent).play(map(dealer.game, dealer.seeds)))
    for game, remembered in zip(games, list(map(record.record, games)), strict=True):
        record._WORKED.clear()
        assert record.record(game) == remembered
