"""Remembering what the frozen lower blocks make of a prefix, which training never changes."""

import copy
from typing import Any

import torch
from torch import Tensor

from claimcourt.agents.local.reader import ROOT
from claimcourt.agents.local.sharing import SharedReader, body_of

MAX_TOKENS = 16_384


class Trunk:
    """Splits a model below its lowest trainable block, and keeps one reader of the lower part for good."""

    def __init__(self, model: Any, frozen: int) -> None:
        body = body_of(model)
        self._model = model
        self._lower = _variant(body, layers=body.layers[:frozen], norm=torch.nn.Identity())
        self._upper = _variant(body, layers=body.layers[frozen:])
        self._reader = SharedReader(model, self._lower)

    @classmethod
    def of(cls, model: Any) -> "Trunk | None":
        """None where nothing is trained, or nothing below it is frozen."""
        blocks = getattr(body_of(model), "layers", ())
        trained = (i for i, block in enumerate(blocks) if any(w.requires_grad for w in block.parameters()))
        frozen = next(trained, 0)
        return cls(model, frozen) if frozen else None

    def reader(self) -> SharedReader:
        if len(self._reader.tokens) > MAX_TOKENS:
            self._reader = SharedReader(self._model, self._lower)
        return _UpperReader(self._model, self._upper, self._reader)


class _UpperReader(SharedReader):
    def __init__(self, model: Any, body: Any, lower: SharedReader) -> None:
        super().__init__(model, body)
        self._lower = lower
        self._twins = {ROOT: ROOT}

    def inputs(self, nodes: range) -> dict[str, Tensor]:
        for node in nodes:
            self._twins[node] = self._lower.extend(self._twins[self.parents[node]], [self.tokens[node]])
        with torch.no_grad():
            return {"inputs_embeds": self._lower.hidden([self._twins[node] for node in nodes])[None]}


def _variant(module: Any, **parts: torch.nn.Module) -> Any:
    """The same module, with the same weights, but for some of its children."""
    variant = copy.copy(module)
    variant._modules = {**module._modules, **parts}
    return variant
