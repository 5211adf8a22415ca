import json
from random import Random

import pytest
import torch

from claimcourt.agents.local import notes
from claimcourt.agents.registry import load_agent
from claimcourt.training import monitor, run
from claimcourt.training.drills import Drills
from claimcourt.training.imitation import losses
from claimcourt.training.recipe import GPU_MODEL, Recipe
from claimcourt.training.run import train
from tests.evaluation.agents import episodes
from tests.games import games
from tests.models import tiny
from tests.training.test_run import small, summary, weights

pytestmark = pytest.mark.usefixtures("fp32")


@pytest.fixture(autouse=True)
def short_notes(monkeypatch):
    monkeypatch.setattr(notes, "MAX_NOTE_TOKENS", 2)


def reading(**changes):
    short = {"episodes": 8, "demonstrations": 2, "drill_tokens": 200, "eval_episodes": 2}
    return Recipe(**{"model": tiny(), "detail": "full"} | short | changes)


def test_reading_is_the_recipe_in_full_and_so_with_cuda(monkeypatch):
    assert (Recipe().mode, Recipe(detail="full", mode="menu").layers) == ("menu", 8)
    assert Recipe(detail="full", tasks=["py:examples.loans.line:Loans"]).mode == "menu"
    on_a_cpu = Recipe(detail="full", model=GPU_MODEL)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert Recipe() == on_a_cpu and (on_a_cpu.mode, on_a_cpu.layers) == ("notes", None)


def test_an_earlier_adapter_learns_to_read_when_given_the_papers(tmp_path):
    train(small(episodes=4, imitation=1, eval_episodes=1), tmp_path)
    assert [Recipe(model=str(tmp_path), **given).mode for given in ({}, {"detail": "full"})] == [
        "menu",
        "notes",
    ]
    assert Recipe(detail="full", tasks=["split_liability"]).mode == "menu"


def test_drills_teach(tmp_path):
    def loss(name):
        agent = load_agent(f"hf:{name}", mode="notes")
        drills = Drills(agent.codec, *games([0])).draw(1000, 0.5, {}, Random(0))
        return losses(agent.engine(), [example for drill in drills for example in drill.examples]).sum()

    train(
        reading(episodes=20, demonstrations=1, drill_tokens=500, imitation_rate=0.02, eval_episodes=1),
        tmp_path,
    )
    assert loss(tmp_path) < 0.9 * loss(tiny())


def test_a_reader_trains_on_both_dockets_and_its_notes_reach_the_report(tmp_path, monkeypatch):
    monkeypatch.setattr(run, "UNTRAINED_READER_EPISODES", 1)
    tasks = ["docket", "freight_docket"]
    train(
        reading(tasks=tasks, episodes=20, imitation=0.8, groups=2, generations=2, imitation_rate=0.02),
        tmp_path,
    )
    *imitated, reinforced = summary(tmp_path)["updates"]
    assert reinforced["phase"] == "grpo" and len(imitated) == 8
    assert summary(tmp_path)["test_transcripts_seen"] == 0
    assert load_agent(f"hf:{tmp_path}").mode == "notes"
    assert [p["line"] for p in json.loads((tmp_path / "claimcourt.json").read_text())["prompts"]] == [
        "fraud",
        "freight",
    ]
    assert all(episode["notes"] for episode in episodes(tmp_path / "after"))
    report = (tmp_path / "report.html").read_text()
    assert "loss date:" in report and "on the first 1 claims" in report


def test_a_resumed_reader_draws_the_drills_of_an_unbroken_one(tmp_path, monkeypatch):
    def interrupt(self, learner, call=monitor.Monitor.__call__):
        call(self, learner)
        if len(learner.history.updates) == 2:
            raise KeyboardInterrupt

    train(reading(), tmp_path / "unbroken")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(monitor, "CHECKPOINT_SECONDS", 0)
        patch.setattr(monitor.Monitor, "__call__", interrupt)
        train(reading(), tmp_path / "broken")
    train(reading(), tmp_path / "broken")
    torch.testing.assert_close(weights(tmp_path / "broken"), weights(tmp_path / "unbroken"))
