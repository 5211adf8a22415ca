"""The fastest way to read with a model that still gives the model's own logits."""

import logging
from functools import partial
from typing import Any

from claimcourt.agents.local.activations import Activations
from claimcourt.agents.local.memory import Limits
from claimcourt.agents.local.model import body_of
from claimcourt.agents.local.reader import CachedReader, Reader, is_faithful
from claimcourt.agents.local.sharing import SharedReader, tokens_that_fit
from claimcourt.agents.local.trunk import Trunk

_log = logging.getLogger(__name__)


class Readers:
    """Call it for a fresh reader."""

    def __init__(self, model: Any) -> None:
        self._model, self.limits, body = model, Limits.on(model.device), body_of(model)
        self._activations = partial(Activations, body, self.limits)
        self.shares = is_faithful(SharedReader(model, self._activations()))
        self.trunk = Trunk.of(body, self.limits) if self.shares else None
        if self.trunk and not is_faithful(SharedReader(model, self.trunk.activations())):
            self.trunk = None
        if not self.shares:
            self._plain = CachedReader if is_faithful(CachedReader(model)) else Reader
            _log.warning("%s cannot share prefixes, so it is slower.", model.config.model_type)
        elif any(weight.requires_grad for weight in body.parameters()) and hasattr(model, "peft_config"):
            self.limits.backward = tokens_that_fit(self._activations())

    def __call__(self) -> Reader:
        if not self.shares:
            return self._plain(self._model)
        return SharedReader(self._model, self.trunk.activations() if self.trunk else self._activations())
