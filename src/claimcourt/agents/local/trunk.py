"""Remembering what the frozen lower blocks make of a prefix, which training never changes."""

import copy
from typing import Any

import torch
from torch import Tensor

from claimcourt.agents.local.activations import Activations
from claimcourt.agents.local.memory import Limits
from claimcourt.agents.local.recurrence import mixers_of

MAX_TOKENS = 16_384


class Trunk:
    """Splits a body below its lowest trainable block, and keeps the lower part's activations for good."""

    def __init__(self, body: Any, frozen: int, limits: Limits) -> None:
        blocks = list(body.layers)
        # A block's place in the list tells the body its kind, so those that are skipped keep theirs.
        skipped = [copy.copy(block) for block in blocks[:frozen]]
        for block in skipped:
            block.forward = _below
        self._upper = _variant(body, layers=torch.nn.ModuleList([*skipped, *blocks[frozen:]]))
        lower = _variant(body, layers=body.layers[:frozen], norm=torch.nn.Identity())
        self._lower = Activations(lower, limits)

    @classmethod
    def of(cls, body: Any, limits: Limits) -> "Trunk | None":
        """None where nothing is trained, or nothing below it is frozen, or the model has mixers."""
        blocks = getattr(body, "layers", ())
        trained = (i for i, block in enumerate(blocks) if any(w.requires_grad for w in block.parameters()))
        frozen = next(trained, 0)
        return cls(body, frozen, limits) if frozen and not mixers_of(body) else None

    def activations(self) -> Activations:
        if len(self._lower.tokens) > MAX_TOKENS:
            self._lower = self._lower.fresh()
        return Activations(self._upper, self._lower.limits, self._lower)


def _below(*_: Any, below: Tensor, **__: Any) -> Tensor:
    return below


def _variant(module: Any, **parts: torch.nn.Module) -> Any:
    """The same module, with the same weights, but for some of its children."""
    variant = copy.copy(module)
    variant._modules = {**module._modules, **parts}
    return variant
