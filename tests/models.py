"""Tiny random models with a real tokenizer, saved as folders."""

from collections import Counter
from functools import cache
from tempfile import TemporaryDirectory, mkdtemp

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

from claimcourt.agents.local.model import body_of
from claimcourt.training.recipe import CPU_MODEL

_FOLDER = TemporaryDirectory()
_SHAPE = {
    "hidden_size": 64,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "initializer_range": 0.1,
    "tie_word_embeddings": True,
    "bos_token_id": 1,
    "eos_token_id": 2,
    "pad_token_id": 2,
}


@cache
def tiny(architecture="llama", **changes):
    tokenizer = AutoTokenizer.from_pretrained(CPU_MODEL)
    torch.manual_seed(0)
    config = AutoConfig.for_model(architecture, vocab_size=len(tokenizer), **_SHAPE | changes)
    folder = mkdtemp(dir=_FOLDER.name)
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


HYBRIDS = {
    "qwen3_5_text": {
        "layer_types": ("linear_attention", "full_attention", "linear_attention"),
        "head_dim": 16,
        **{f"linear_{part}_head_dim": 8 for part in ("key", "value")},
        **{f"linear_num_{part}_heads": 2 for part in ("key", "value")},
    },
    "lfm2": {"layer_types": ("conv", "full_attention", "conv"), "block_auto_adjust_ff_dim": False},
    "granitemoehybrid": {
        "layer_types": ("linear_attention", "full_attention", "linear_attention"),
        "num_local_experts": 0,
        "shared_intermediate_size": 64,
        "mamba_n_heads": 4,
        "mamba_d_state": 8,
        "mamba_chunk_size": 16,
        "logits_scaling": 3.0,
    },
}
FAMILIES = HYBRIDS | {
    "llama": {},
    "qwen2": {},
    "gpt2": {},
    "cohere": {"logit_scale": 0.25},
    "gemma3_text": {
        "layer_types": ("sliding_attention", "full_attention", "sliding_attention"),
        "sliding_window": 12,
        "head_dim": 16,
        "final_logit_softcapping": 5.0,
    },
    "granite": {"logits_scaling": 8.0, "embedding_multiplier": 12.0, "residual_multiplier": 0.3},
    "phi3": {"sliding_window": 262_144, "partial_rotary_factor": 0.75},  # as Phi-4-mini
}
"""What sets each architecture apart, with windows short enough to matter."""
UNSHARED = {"gemma2": {"head_dim": 16, "sliding_window": 12}}


def built(architecture, **changes):
    """In memory only, with three blocks and a small vocabulary."""
    own = (FAMILIES | UNSHARED).get(architecture, {})
    settings = _SHAPE | {"num_hidden_layers": 3, "vocab_size": 128} | own | changes
    settings = {name: list(value) if isinstance(value, tuple) else value for name, value in settings.items()}
    torch.manual_seed(0)
    return AutoModelForCausalLM.from_config(AutoConfig.for_model(architecture, **settings)).eval()


def count_tokens(model):
    """From now on, how many tokens pass through each linear map of its blocks."""
    read = Counter()
    for module in body_of(model).modules():
        if isinstance(module, torch.nn.Linear):
            module.register_forward_hook(lambda linear, _, out: read.update({linear: out.shape[:-1].numel()}))
    return read
