"""PEFT's LoRA layer, with fewer passes over memory."""

from typing import Any

from peft.tuners import lora
from torch import Tensor, nn
from torch.nn import functional


class FusedLinear(lora.Linear):
    """Adds the adapter's product straight into the base layer's, in the base layer's number format.

    PEFT widens every input to fp32, keeps that copy for the backward pass, and scales and adds in two more
    passes. The adapter's weights and gradients stay in fp32 here too.
    """

    def forward(self, x: Tensor, *args: Any, **kwargs: Any) -> Any:
        if self.disable_adapters or self.merged or args or kwargs:
            return super().forward(x, *args, **kwargs)
        rows = x.flatten(end_dim=-2)
        result: Tensor = self.base_layer(rows)
        for name in filter(self.lora_A.__contains__, self.active_adapters):
            down, up = (part[name].weight.to(result.dtype) for part in (self.lora_A, self.lora_B))
            narrow = functional.linear(self.lora_dropout[name](rows), down)
            result.addmm_(narrow, up.T, alpha=self.scaling[name])
        return result.unflatten(0, x.shape[:-1])


def fuse(model: nn.Module) -> None:
    """Every plain LoRA layer: not one that is quantised, has a bias, or is a variant such as DoRA."""
    for layer in model.modules():
        if type(layer) is lora.Linear and _is_plain(layer):
            layer.__class__ = FusedLinear


def _is_plain(layer: lora.Linear) -> bool:
    return (
        type(layer.base_layer) is nn.Linear and not layer.lora_variant and not any(layer.lora_bias.values())
    )
