"""The fastest way to read with a model that still gives the model's own logits."""

import logging
from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from claimcourt.agents.local.activations import Activations, UnsharedActivations
from claimcourt.agents.local.engine import CachedEngine, Engine, is_faithful
from claimcourt.agents.local.lora import fuse
from claimcourt.agents.local.memory import Limits
from claimcourt.agents.local.model import body_of
from claimcourt.agents.local.sharing import SharedEngine, tokens_that_fit
from claimcourt.agents.local.trunk import Trunk

_log = logging.getLogger(__name__)


class EngineFactory:
    """Call it for a fresh engine: to play with under `torch.no_grad`, and otherwise to learn with."""

    def __init__(self, model: Any) -> None:
        fuse(model)
        self._model, self.limits, body = model, Limits.on(model.device), body_of(model)
        self._activations: Callable[[], Activations] = partial(Activations, body, self.limits)
        self.shares = is_faithful(SharedEngine(model, self._activations()))
        self.trunk = Trunk.of(body, self.limits) if self.shares else None
        if self.trunk and not is_faithful(SharedEngine(model, self.trunk.activations())):
            self.trunk = None
        self._learns_in_parts = self.shares
        if not self.shares:
            _log.warning("%s cannot share prefixes, so it is slower.", model.config.model_type)
            self._plain = CachedEngine if is_faithful(CachedEngine(model)) else Engine
            self._activations = partial(UnsharedActivations, body, self.limits)
            self._learns_in_parts = is_faithful(SharedEngine(model, self._activations()))
        trained = hasattr(model, "peft_config") and any(weight.requires_grad for weight in body.parameters())
        if trained and self._learns_in_parts:
            self.limits.backward = tokens_that_fit(self._activations())

    def __call__(self) -> Engine:
        if self.shares or (self._learns_in_parts and torch.is_grad_enabled()):
            return SharedEngine(self._model, self.trunk.activations() if self.trunk else self._activations())
        return self._plain(self._model)
