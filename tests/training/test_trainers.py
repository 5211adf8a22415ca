from random import Random

import pytest
import torch

from claimcourt.agents.local import model as models
from claimcourt.agents.local.agent import LocalAgent
from claimcourt.agents.local.engine import Engine
from claimcourt.agents.local.rollout import Rollout
from claimcourt.training import adapter
from claimcourt.training.config import configure
from claimcourt.training.muon import BatchedMuon
from claimcourt.training.recipe import Recipe
from claimcourt.training.schedule import Schedule
from claimcourt.training.trainers import MenuTrainer, SharedPrefixTrainer
from tests.models import tiny

pytestmark = pytest.mark.usefixtures("fp32")


@pytest.fixture(autouse=True)
def short_replies(monkeypatch):
    monkeypatch.setattr("claimcourt.agents.local.free.MAX_REPLY_TOKENS", 3)


def start(folder, mode="menu", layers=None):
    """An agent with the same random adapter each time, and that adapter's weights."""
    model, tokenizer = models.load(folder)
    torch.manual_seed(0)
    model = adapter.attach(model, rank=4, layers=layers)
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    for weight in weights:
        torch.nn.init.normal_(weight, std=0.05)
    return LocalAgent(model, tokenizer, mode), weights


def one_update(kind, folder, tmp_path, mode="menu", layers=None, same_rng=False, batch=6, **changes):
    """The trainer after one update by plain gradient descent, and the step that it took."""
    agent, weights = start(folder, mode, layers)
    before = torch.nn.utils.parameters_to_vector(weights).detach()
    recipe = Recipe(generations=3, temperature=1.1, **{"advantages": "group"} | changes)

    def deal(slot, member):
        game = Schedule(recipe).deal(0, slot)
        if mode == "free":
            game.episode.costs = 0.1 * member  # noise never decides, so its rewards would all be equal
        return Rollout(game, agent.codec, Random(f"{slot}/{0 if same_rng else member}"))

    groups, steps = 2 if mode == "menu" else 1, recipe.grpo.get("num_iterations", 1)
    config = configure(recipe, groups, batch, output_dir=str(tmp_path), max_steps=steps, max_grad_norm=0)
    trainer = kind(agent, deal, config, optimizers=(torch.optim.SGD(weights, lr=1), None))
    trainer.train()
    return trainer, torch.nn.utils.parameters_to_vector(weights).detach() - before


@pytest.mark.parametrize(
    ("architecture", "mode", "layers"),
    [
        ("llama", "menu", None),
        ("llama", "menu", 1),
        ("qwen2", "menu", None),
        ("gemma2", "menu", None),
        ("qwen2", "free", 1),
    ],
)
def test_shared_prefixes_give_the_loss_and_gradients_of_trls_own_pass(architecture, mode, layers, tmp_path):
    shared, ours = one_update(SharedPrefixTrainer, tiny(architecture), tmp_path, mode, layers)
    plain, theirs = one_update(MenuTrainer, tiny(architecture), tmp_path, mode, layers)
    assert bool(shared.agent.engines.trunk) == bool(layers)
    assert [rollout.ids for rollout in shared.rollouts] == [rollout.ids for rollout in plain.rollouts]
    assert shared.state.log_history[0]["loss"] == pytest.approx(plain.state.log_history[0]["loss"], abs=1e-5)
    assert theirs.norm() > 0.01
    assert (ours - theirs).norm() < 1e-4 * theirs.norm()


def test_a_kl_term_and_a_second_iteration_give_the_gradients_of_trls_own_pass(tmp_path):
    settings = {"beta": 0.1, "num_iterations": 2}
    shared, ours = one_update(SharedPrefixTrainer, tiny(), tmp_path, layers=1, grpo=settings)
    plain, theirs = one_update(MenuTrainer, tiny(), tmp_path, layers=1, grpo=settings)
    assert (ours - theirs).norm() < 1e-3 * theirs.norm()
    for name in ("kl", "clip_ratio/region_mean"):  # the second step has left the old and the frozen policy
        assert shared.state.log_history[1][name] == pytest.approx(plain.state.log_history[1][name], rel=1e-3)
        assert plain.state.log_history[1][name] > 0


def test_splitting_for_memory_does_not_change_what_such_settings_learn(tmp_path):
    settings = {"beta": 0.1, "num_iterations": 2, "loss_type": "dapo"}
    whole, split = (
        one_update(SharedPrefixTrainer, tiny(), tmp_path, batch=n, grpo=settings)[1] for n in (6, 3)
    )
    assert (whole - split).norm() < 1e-3 * whole.norm()


def test_sampling_goes_on_fewer_at_a_time_when_memory_runs_out(tmp_path, monkeypatch):
    roomy, _ = one_update(MenuTrainer, tiny(), tmp_path)
    original, calls = Engine.log_probs, []

    def crowded(engine, nodes, support, *arguments):
        if support is not None:
            calls.append(len(nodes))
            if len(calls) > 1 and len(nodes) > 3:
                raise torch.OutOfMemoryError
        return original(engine, nodes, support, *arguments)

    monkeypatch.setattr(Engine, "log_probs", crowded)
    tight, _ = one_update(MenuTrainer, tiny(), tmp_path)
    assert calls[:3] == [6, 6, 3]
    assert [rollout.ids for rollout in tight.rollouts] == [rollout.ids for rollout in roomy.rollouts]


def test_an_entropy_bonus_has_a_gradient(tmp_path):
    _, step = one_update(SharedPrefixTrainer, tiny(), tmp_path, same_rng=True, grpo={"entropy_coef": 0.5})
    assert 0 < step.norm() < torch.inf


@pytest.mark.parametrize("setting", [{"top_k": 1}, {"top_p": 0.01}, {"min_p": 1}], ids=str)
def test_sampling_narrowed_to_one_token_leaves_nothing_to_compare(setting, tmp_path):
    trainer, _ = one_update(SharedPrefixTrainer, tiny(), tmp_path, grpo=setting)
    assert trainer.state.log_history[0]["frac_reward_zero_std"] == 1


def test_the_ids_sampled_are_the_ids_trained_on_and_only_choices_carry_loss(tmp_path):
    trainer, _ = one_update(SharedPrefixTrainer, tiny(), tmp_path)
    (batch,) = trainer._buffered_inputs
    trained = [
        ids[mask.bool() & real.bool()].tolist()
        for ids, mask, real in zip(
            batch["completion_ids"], batch["tool_mask"], batch["completion_mask"], strict=True
        )
    ]
    assert sorted(trained) == sorted([r.ids[place] for place in r.chosen] for r in trainer.rollouts)


def test_groups_with_equal_rewards_are_harmless_and_counted(tmp_path):
    trainer, step = one_update(SharedPrefixTrainer, tiny(), tmp_path, same_rng=True)
    assert trainer.state.log_history[0]["frac_reward_zero_std"] == 1
    assert not step.any()


def test_batched_muon_takes_torchs_own_steps():
    torch.manual_seed(0)
    ours = [torch.zeros(shape, requires_grad=True) for shape in [(4, 30), (30, 4), (4, 30), (50, 4)]]
    theirs = [weight.detach().clone().requires_grad_() for weight in ours]
    stock = torch.optim.Muon(theirs, weight_decay=0, momentum=0.9, adjust_lr_fn="match_rms_adamw")
    optimizers = BatchedMuon(ours), stock
    for _ in range(3):
        for one, other in zip(ours, theirs, strict=True):
            one.grad = torch.randn_like(one)
            other.grad = one.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    for one, other in zip(ours, theirs, strict=True):
        assert (one - other).norm() < 0.03 * other.norm()  # torch rounds to bf16
