from random import Random

import pytest
import torch
from pytest import approx

from claimcourt.agents.baselines import chance
from claimcourt.agents.local import model as models
from claimcourt.agents.local.codec import MenuCodec
from claimcourt.agents.local.rollout import Rollout
from claimcourt.env.prices import prices
from claimcourt.training import exact, imitation
from claimcourt.training.schedule import teacher
from tests.games import games
from tests.models import tiny
from tests.training.test_trainers import one_update, start

pytestmark = pytest.mark.usefixtures("fp32")


def spoken(pick, task):
    codec = MenuCodec(models.load(tiny())[1])
    for game in games(range(12), task_id=task, detail="brief"):
        rollout = Rollout(game, codec)
        while rollout.request:
            for label in codec.spell(game, pick(game), Random(0)):
                rollout.answer(label.token)
        rows = zip(exact.advantages(rollout), rollout.chosen.items(), strict=True)
        yield rollout, [row[support.index(rollout.ids[place])] - max(row) for row, (place, support) in rows]


@pytest.mark.parametrize("task", ["docket", "freight_docket"])
def test_the_words_of_an_episode_lose_what_its_moves_lost(task, monkeypatch):
    monkeypatch.setattr(exact, "TIE_BREAK", 0)
    compared = 0
    for rollout, words in spoken(chance, task):
        episode = rollout.game.episode
        if episode.outcome.decision and not episode.case.flags:  # a flag's price waits for the last paper
            lost = exact.MOVE_SCALE * sum(words[:-2]) + exact.CONFIDENCE_SCALE * sum(words[-2:])
            assert -lost == approx(sum(price.lost for price in prices(episode)), abs=3e-4)
            compared += 1
    assert compared > 4


def test_no_word_is_better_than_the_references():
    assert all(not any(words[:-2]) for _, words in spoken(teacher, "docket"))


@pytest.mark.parametrize("architecture", ["llama", "mistral"], ids=["shared", "plain"])
def test_trls_loss_has_the_gradient_of_cross_entropy_with_the_softmax_of_the_advantages(
    architecture, tmp_path
):
    folder = tiny() if architecture == "llama" else tiny(architecture, sliding_window=16)
    settings = {"steps_per_generation": 1, "per_device_train_batch_size": 6}
    trainer, ours = one_update(exact.ExactTrainer, folder, tmp_path, advantages="exact", grpo=settings)
    agent, weights = start(folder)
    examples = []
    for rollout in trainer.rollouts:
        rows = zip(rollout.chosen.items(), exact.advantages(rollout), strict=True)
        targets = {
            place: dict(zip(support, torch.tensor(row).softmax(0).tolist(), strict=True))
            for (place, support), row in rows
        }
        examples.append(imitation.Example(rollout.ids, rollout.chosen, targets))
    imitation.losses(agent.engine(), examples).mean().backward()
    theirs = -torch.cat([weight.grad.ravel() for weight in weights])
    assert (ours - theirs).norm() < 1e-3 * theirs.norm()


def test_a_kl_term_begins_at_nothing_and_changes_the_second_step(tmp_path):
    def steps(beta):
        settings = {"beta": beta, "num_iterations": 2}
        return one_update(exact.ExactTrainer, tiny(), tmp_path, advantages="exact", grpo=settings)

    (trainer, held), (_, free) = steps(0.5), steps(0)
    first, second = (log["kl"] for log in trainer.state.log_history[:2])
    assert first == approx(0, abs=1e-6) and second > 0.01
    assert (held - free).norm() > 0.01 * free.norm()
