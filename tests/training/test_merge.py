import errno
import os

import pytest
import torch
from bitsandbytes.nn import modules as four_bit
from transformers import PreTrainedTokenizerBase

from claimcourt import ClaimcourtError
from claimcourt.agents.local import model as models
from claimcourt.agents.local.agent import LocalAgent
from claimcourt.agents.local.card import Card
from claimcourt.training import adapter
from claimcourt.training.merge import merge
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
    adapter.save(model, Card(detail="brief", mode="menu", qlora=qlora), tmp_path / "run")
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

    adapter.save(adapted(qlora=False), Card(detail="brief", mode="menu"), tmp_path / "run")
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
