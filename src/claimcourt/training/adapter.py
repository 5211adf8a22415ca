"""The LoRA adapter: where it goes in a model, and how it is saved."""

import re
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from transformers.pytorch_utils import Conv1D

from claimcourt.agents.local.adapter_info import ADAPTER_INFO, AdapterInfo
from claimcourt.agents.local.model import body_of
from claimcourt.saving import staged


def attach(model: Any, rank: int, layers: int | None) -> Any:
    """Adapt every linear map of the top `layers` blocks, or of all. Backward stops at the lowest one."""
    text = set(body_of(model).modules())  # some have a vision tower, which no claim would reach
    for mamba in [module for module in text if hasattr(module, "A_log") and hasattr(module, "D")]:
        # Its CUDA kernel takes the weights of its other maps directly, and would pass over their adapters.
        text -= {child for name, child in mamba.named_children() if name != "in_proj"}
    blocks = {
        name: int(number[1])
        for name, module in model.named_modules()
        if module in text
        and isinstance(module, (torch.nn.Linear, Conv1D))
        and (number := re.search(r"\.(\d+)\.", name))
    }
    lowest = 0 if layers is None else max(blocks.values()) + 1 - layers
    targets = [name for name, block in blocks.items() if block >= lowest]
    config = LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=targets, task_type="CAUSAL_LM")
    return get_peft_model(model, config).eval()


def save(model: Any, info: AdapterInfo, folder: Path) -> None:
    """Each file is swapped in whole, so a kill at any moment leaves an adapter that loads."""
    with staged(folder, ADAPTER_INFO, "adapter_model.safetensors", "adapter_config.json") as draft:
        (draft / ADAPTER_INFO).write_text(info.model_dump_json(indent=2))
        model.save_pretrained(str(draft), selected_adapters=["default"], save_embedding_layers=False)
