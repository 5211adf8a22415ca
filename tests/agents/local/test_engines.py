import gc
import weakref
from random import Random

import pytest
import torch
from torch.nn import functional
from transformers import AutoConfig, AutoModelForCausalLM
from transformers.models.granitemoehybrid import modeling_granitemoehybrid as granite

from claimcourt.agents.local import attention, sharing
from claimcourt.agents.local.engine import ROOT, CachedEngine, Engine
from claimcourt.agents.local.engine_factory import EngineFactory
from claimcourt.agents.local.model import body_of
from claimcourt.training import adapter, imitation
from tests.models import FAMILIES, HYBRIDS, built


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(attention, "_CPU", attention._Sizes(block=11, waste=20))


def adapted(model, layers=2):
    model = adapter.attach(model, rank=2, layers=layers)
    for weight in model.parameters():
        if weight.requires_grad:
            torch.nn.init.normal_(weight, std=0.1)
    return model


def grow(engine, rounds=3):
    """A random tree, read as it grows from tips and from the middle of earlier runs."""
    rng, nodes, read = Random(0), [ROOT], []
    for _ in range(rounds):
        for _ in range(6):
            tail = [rng.randrange(3, 6) for _ in range(rng.randint(1, 15))]
            start = rng.choice([*nodes[-3:], rng.randrange(-1, len(engine.tokens))])
            nodes.append(engine.extend(start if len(engine.path(start)) < 30 else ROOT, tail))
        read.append(engine.log_probs(nodes[-8:][1:], None))
    return torch.cat(read)


def gradient(engine, rounds=3):
    loss = grow(engine, rounds)[:, 7].square().sum()
    weights = [weight for weight in engine.model.parameters() if weight.requires_grad]
    return torch.nn.utils.parameters_to_vector(torch.autograd.grad(loss, weights))


def assert_near(ours, theirs):
    assert 0 < theirs.norm() > 1e4 * (ours - theirs).norm()


@pytest.mark.parametrize("architecture", FAMILIES)
def test_a_tree_read_in_pieces_gives_the_models_own_logits_and_gradients(architecture):
    model = adapted(built(architecture))
    engines = EngineFactory(model)
    engines.limits.forward = 37
    assert engines.shares and bool(engines.trunk) == (architecture not in (*HYBRIDS, "gpt2"))
    with torch.no_grad():
        assert_near(grow(engines()), grow(Engine(model)))
    for rounds in (1, 3):
        assert_near(gradient(engines(), rounds), gradient(Engine(model), rounds))


def test_gemma_3_with_its_vision_tower_is_adapted_and_read_as_text():
    vision = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 4, "num_attention_heads": 2}
    config = AutoConfig.for_model("gemma3", text_config=built("gemma3_text").config, vision_config=vision)
    config.text_config.final_logit_softcapping = None
    model = adapted(AutoModelForCausalLM.from_config(config).eval())
    engines = EngineFactory(model)
    assert engines.shares
    assert_near(gradient(engines()), gradient(Engine(model)))


@torch.no_grad()
def test_a_sequence_past_phis_short_context_gets_its_own_logits_and_spoils_no_other():
    rope = {"rope_type": "longrope", "short_factor": [1.0] * 6, "long_factor": [9.0] * 6}
    model = built("phi3", rope_parameters=rope, original_max_position_embeddings=20)
    rows, engine = [list(range(3, 3 + length)) for length in (10, 20, 21, 40)], EngineFactory(model)()
    own = torch.stack([model(torch.tensor([row])).logits[0, -1] for row in rows]).log_softmax(-1)
    assert_near(engine.log_probs([engine.extend(ROOT, row) for row in rows], None), own)


def test_an_architecture_that_cannot_share_says_so_and_keeps_a_cache(caplog):
    model = adapted(built("gemma2"))
    engines = EngineFactory(model)
    with torch.no_grad():
        assert type(engines()) is CachedEngine and "cannot share prefixes" in caplog.text
        assert_near(grow(engines()), grow(Engine(model)))
    for rounds in (1, 3):
        assert_near(gradient(engines(), rounds), gradient(Engine(model), rounds))


def test_no_adapter_sits_on_a_weight_that_mambas_cuda_kernel_takes_directly(monkeypatch):
    taken = []
    monkeypatch.setattr(
        granite,
        "mamba2_split_conv1d_scan_combined",
        lambda *_, **given: taken.append(given["outproj_weight"]),
    )
    model = adapted(built("granitemoehybrid")).train()
    model(torch.tensor([[3, 4]]), use_cache=False)
    under_adapters = {module.weight for module in model.modules() if hasattr(module, "lora_A")}
    assert taken and under_adapters.isdisjoint(taken)
    assert body_of(model).layers[-1].mamba.in_proj.weight in under_adapters


def test_masks_are_aligned_and_cudnn_is_left_out(monkeypatch):
    calls, attend = [], functional.scaled_dot_product_attention

    def watched(query, key, value, mask, **options):
        calls.append((mask.stride(0) % 8, torch.backends.cuda.cudnn_sdp_enabled(), mask.dtype))
        return attend(query, key, value, mask, **options)

    engines = EngineFactory(adapted(built("gemma3_text")))
    monkeypatch.setattr(functional, "scaled_dot_product_attention", watched)
    gradient(engines())
    assert set(calls) == {(0, False, torch.float32)} and torch.backends.cuda.cudnn_sdp_enabled()


class FakeGpu:
    """Stands in for a GPU with room for the activations of so many tokens in the top block."""

    def __init__(self, model, room, fails_in="forward"):
        self.held, self.most, self.refusals, self._room, self._fails_in = 0, 0, 0, room, fails_in
        body_of(model).layers[-1].register_forward_hook(self._hold)

    def _hold(self, block, inputs, output):
        if output.requires_grad:
            tokens = output.shape[:2].numel()
            self.held += tokens
            self.most = max(self.most, self.held)

            def in_backward(_):
                self._check("backward")

            output.register_hook(in_backward)  # so it lives as long as the graph
            weakref.finalize(in_backward, self._free, tokens)
            self._check("forward")

    def _free(self, tokens):
        self.held -= tokens

    def _check(self, where):
        if where == self._fails_in and self.held > self._room:
            self.refusals += 1
            raise torch.OutOfMemoryError


@pytest.fixture
def no_collector():
    """Memory that only the cycle collector would free is as good as lost to a GPU."""
    gc.disable()
    yield
    gc.enable()


@pytest.mark.parametrize("architecture", ["qwen2", "lfm2", "gemma2"])
@pytest.mark.parametrize("fails_in", ["forward", "backward"])
def test_running_out_of_memory_changes_no_gradient_and_is_learned_from(architecture, fails_in, no_collector):
    model, rounds = adapted(built(architecture)), 3
    engines, own = EngineFactory(model), gradient(Engine(model), rounds)
    gpu = FakeGpu(model, 70, fails_in)
    assert_near(gradient(engines(), rounds), own)
    refusals = gpu.refusals
    assert_near(gradient(engines(), rounds), own)
    assert gpu.refusals == refusals > 0 and gpu.held == 0


def test_one_sequence_that_does_not_fit_is_an_error():
    model = adapted(built("qwen2"))
    engines = EngineFactory(model)
    FakeGpu(model, 5)
    with pytest.raises(torch.OutOfMemoryError):
        gradient(engines())


def test_the_tokens_held_for_a_backward_pass_follow_free_memory_and_the_blocks_trained(monkeypatch):
    def fitting(megabytes, layers):
        monkeypatch.setattr(sharing, "free_bytes", lambda _: megabytes * 2**20)
        return EngineFactory(adapted(built("qwen2"), layers)).limits.backward

    assert fitting(40, 1) == pytest.approx(4 * fitting(10, 1), rel=0.01)
    assert fitting(10, 1) == pytest.approx(3 * fitting(10, 3), rel=0.25)
    model = adapted(built("qwen2"))
    engines, own = EngineFactory(model), gradient(Engine(model))
    engines.limits.backward, gpu = 70, FakeGpu(model, 10**9)
    assert_near(gradient(engines()), own)
    assert 35 < gpu.most <= 70


def test_examples_are_parted_by_their_distinct_tokens():
    rows = [[1, 2, 3], [1, 2, 4], [5, 6], [7] * 9, [8]]
    parts = imitation.parts([imitation.Example(row, {}, {}) for row in rows], 5)
    assert [[example.ids for example in part] for part in parts] == [
        rows[:2],
        [rows[2]],
        [rows[3]],
        [rows[4]],
    ]
