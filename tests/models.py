"""Tiny random models with a real tokenizer, saved as folders."""

from functools import cache
from tempfile import TemporaryDirectory, mkdtemp

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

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
