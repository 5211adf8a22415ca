import errno
import os
from importlib.resources import files
from random import Random
from shutil import copytree

import pytest
import torch
from bitsandbytes.nn import modules as four_bit
from transformers import AutoTokenizer, PreTrainedTokenizerBase

from claimcourt import ClaimcourtError
from claimcourt.agents import baselines
from claimcourt.agents.conversation import Conversation
from claimcourt.agents.local import model as models
from claimcourt.agents.local.adapter_info import AdapterInfo
from claimcourt.agents.local.agent import LocalAgent
from claimcourt.training import adapter
from claimcourt.training.imitation import demonstrate
from claimcourt.training.merge import merge
from tests.games import games
from tests.models import tiny

pytestmark = pytest.mark.usefixtures("fp32")

TOKENS = torch.arange(100, 140)[None]


def adapted(qlora):
    model = adapter.attach(models.load(tiny("qwen2"), qlora=qlora)[0], rank=4, layers=1)
    torch.manual_seed(0)
    for weight in model.parameters():
        if weight.requires_grad:
            torch.nn.init.normal_(weight, std=0.05)
    return model


@pytest.mark.parametrize("qlora", [False, True])
@torch.no_grad()
def test_a_merged_model_gives_the_logits_of_its_adapter(qlora, tmp_path):
    model = adapted(qlora)
    adapter.save(model, AdapterInfo(detail="brief", mode="menu", qlora=qlora), tmp_path / "run")
    merge(tmp_path / "run", tmp_path / "merged")
    merged = LocalAgent.load(str(tmp_path / "merged")).model
    assert not hasattr(merged.config, "quantization_config")
    torch.testing.assert_close(merged(TOKENS).logits, model(TOKENS).logits, atol=1e-4, rtol=0)
    for taken in (tmp_path / "merged", tmp_path / "merged" / "config.json"):
        with pytest.raises(ClaimcourtError, match="not an empty folder"):
            merge(tmp_path / "run", taken)


def test_a_merge_that_fills_the_disk_leaves_nothing_in_the_way_of_the_next(tmp_path, monkeypatch):
    def fill(*args, **options):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    adapter.save(adapted(qlora=False), AdapterInfo(detail="brief", mode="menu"), tmp_path / "run")
    monkeypatch.setattr(PreTrainedTokenizerBase, "save_pretrained", fill)
    with pytest.raises(ClaimcourtError, match="no room"):
        merge(tmp_path / "run", tmp_path / "merged")
    assert not any((tmp_path / "merged").iterdir())


def test_a_4_bit_model_that_has_played_learns_the_same_with_avx512_bf16(monkeypatch):
    def gradient(switch):
        monkeypatch.setattr(four_bit, "has_avx512bf16", lambda: switch)
        model = adapted(qlora=True)
        with torch.no_grad():
            model(TOKENS)
        model(TOKENS, labels=TOKENS).loss.backward()
        return torch.cat([weight.grad.ravel() for weight in model.parameters() if weight.requires_grad])

    assert torch.equal(gradient(True), gradient(False))


def thinking(template, tmp_path, **info):
    """An adapter in free mode, on a model with one of the real chat templates that TRL ships."""
    base = copytree(tiny("qwen2"), tmp_path / "base")
    (base / "chat_template.jinja").write_bytes(
        (files("trl") / f"chat_templates/{template}.jinja").read_bytes()
    )
    model = adapter.attach(models.load(str(base))[0], rank=4, layers=1)
    adapter.save(model, AdapterInfo(detail="brief", mode="free", **info), tmp_path / "run")
    merge(tmp_path / "run", tmp_path / "merged")
    return LocalAgent.load(str(tmp_path / "run")), AutoTokenizer.from_pretrained(tmp_path / "merged")


@pytest.mark.parametrize("template", ["qwen3", "qwen3_thinking_2507"])
def test_a_merged_thinking_model_is_served_the_closed_thoughts_that_it_was_trained_on(template, tmp_path):
    agent, served = thinking(template, tmp_path)
    (game,), (twin,) = games([0], detail="brief"), games([0], detail="brief")
    ids, chosen, _ = demonstrate(game, agent.codec, baselines.reference, Random(0))
    *replies, last, _ = served.decode([ids[place] for place in chosen]).split("<|im_end|>")
    conversation = Conversation(twin)
    for reply in replies:
        conversation.reply(reply)
    prompt = served.apply_chat_template(conversation.messages, tokenize=False, add_generation_prompt=True)
    assert replies and prompt.endswith("<think>\n\n</think>\n\n")
    assert served.decode(ids).startswith(prompt + last)


def test_an_adapter_of_format_1_keeps_the_template_that_it_was_trained_in(tmp_path):
    agent, served = thinking("qwen3", tmp_path, format=1)
    assert agent.tokenizer.chat_template == served.chat_template
    assert served.chat_template == (tmp_path / "base" / "chat_template.jinja").read_text()
