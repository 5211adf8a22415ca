import pytest
from pytest import approx

from tests.evaluation.agents import Dropout, certain, episodes, generous, run, values

PARTS = ("investigating", "deciding", "misstating")


@pytest.mark.parametrize("task", ["docket", "freight_docket"])
@pytest.mark.parametrize("agent", ["random", Dropout(lambda game: game.episode.seed % 2)])
def test_the_three_losses_add_up_to_the_regret_on_every_claim(task, agent, tmp_path):
    run(agent, tmp_path, task=task, episodes=150)
    for episode in episodes(tmp_path):
        lost = episode["lost"]
        assert sum(lost.values()) == approx(episode["reference"]["reward"] - episode["scores"]["expected"])
        assert lost["deciding"] >= 0 and lost["misstating"] >= 0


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
        assert sum(episode["lost"].values()) == approx(
            episode["reference"]["reward"] - episode["scores"]["expected"]
        )


def test_the_posterior_is_stored_for_each_step(tmp_path):
    run("reference", tmp_path, episodes=10)
    for episode in episodes(tmp_path):
        trail = [episode["reference"]["intake_posterior"], *(turn["posterior"] for turn in episode["turns"])]
        assert trail[-1] == episode["posterior"]
        assert 1 < len(set(trail)) <= 1 + len(episode["reference"]["checks"])
