"""A model's body run over a trie, each node once, with or without gradients.

New nodes go through the body as one flat sequence, each at its own depth. Only the layers that look at other
tokens know of the trie. What they need is stored with differentiable operations, so the pass that sampled an
episode can also be the pass that trains on it.
"""

import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface

from claimcourt.agents.local.attention import Attention
from claimcourt.agents.local.device import attention_backends
from claimcourt.agents.local.engine import ROOT, Trie
from claimcourt.agents.local.memory import Attempt, Limits, check_headroom
from claimcourt.agents.local.recurrence import Recurrence, States, mixers_of

_ATTENTION = "claimcourt_prefix_tree"
_SHORT = 256  # where a pass of so few tokens does not fit, its length is not the cause
_KNOWN_LAYERS = {"full_attention", "sliding_attention", "linear_attention", "conv"}


class Activations(Trie):
    def __init__(self, body: Any, limits: Limits, lower: "Activations | None" = None) -> None:
        """`lower` reads for the blocks that `body` skips."""
        super().__init__()
        self.body, self.limits, self.mixers, self.read = body, limits, mixers_of(body), 0
        self.longest = _longest(body.config)
        self._lower, self._twins, self._device = lower, {ROOT: ROOT}, body.device
        self._stores: dict[torch.nn.Module | None, Tensor] = {}
        self._states: States = {}

    def fresh(self) -> "Activations":
        return type(self)(self.body, self.limits, self._lower)

    @property
    def reads_whole(self) -> bool:
        """Whether a pass that keeps a graph reads each path from the root."""
        return bool(self.mixers)

    def size(self) -> int:
        """In tokens whose activations a backward pass would need."""
        if self.reads_whole:
            return sum(self.depths[tip] + 1 for tip in set(range(len(self.tokens))).difference(self.parents))
        return len(self.tokens)

    def hidden(self, nodes: Sequence[int]) -> Tensor:
        """The last hidden state at each."""
        graph, wanted = torch.is_grad_enabled(), set(nodes)
        while unread := len(self.tokens) - self.read:
            size = unread if graph and self.reads_whole else min(unread, self.limits.forward)
            with Attempt(last=graph or size <= _SHORT) as attempt:  # shorter passes make a graph no smaller
                self._forward(range(self.read, self.read + size), wanted)
            if attempt.failed:
                self.limits.forward = size // 2
        for node in self._states.keys() - wanted:  # each is megabytes, and play goes on from those wanted
            del self._states[node]
        return self._stores[None].index_select(0, torch.tensor(nodes, device=self._device))

    def detach(self) -> None:
        """Free the graph, and keep what has been read."""
        self._stores = {layer: store.detach() for layer, store in self._stores.items()}

    def _forward(self, nodes: range, wanted: set[int]) -> None:
        check_headroom()
        config = self.body.config
        if set(getattr(config, "layer_types", None) or ()) - _KNOWN_LAYERS:
            raise NotImplementedError("a short trial would not show how these layers mask a long sequence")
        ids, depths = (
            torch.tensor([column[nodes.start : nodes.stop]], device=self._device)
            for column in (self.tokens, self.depths)
        )
        below, usual = self._below(nodes), config._attn_implementation
        with attention_backends(), ExitStack() as undo:
            undo.callback(setattr, config, "_attn_implementation", usual)
            config._attn_implementation = _ATTENTION
            if self.mixers:
                recurrence = Recurrence(self, nodes, wanted, self._states, self.body)
                for mixer in self.mixers:
                    mixer.forward = partial(self._mix, recurrence, mixer, mixer.forward)
                    undo.callback(delattr, mixer, "forward")
            output = self.body(
                input_ids=ids,
                position_ids=depths.clamp(max=self.longest - 1),
                use_cache=False,
                attend=partial(self._attend, Attention(self, nodes, self._device)),
                below=below,
            )
        self._store(None, output.last_hidden_state[0])
        self.read = nodes.stop

    @torch.no_grad()
    def _below(self, nodes: range) -> Tensor | None:
        if self._lower is None:
            return None
        for node in nodes:
            self._twins[node] = self._lower.extend(self._twins[self.parents[node]], [self.tokens[node]])
        return self._lower.hidden([self._twins[node] for node in nodes])[None]

    def _attend(
        self, attention: Attention, layer: Any, query: Tensor, key: Tensor, value: Tensor, **options: Any
    ) -> Tensor:
        window, kinds = options.get("sliding_window"), getattr(self.body.config, "layer_types", None)
        unsaid = kinds and kinds[layer.layer_idx] == "sliding_attention" and not window
        if unsaid or any(options.get(extra) is not None for extra in ("softcap", "s_aux")):
            raise NotImplementedError("only causal attention, whole or in a window, can share prefixes")
        store = self._store(layer, torch.stack([key[0], value[0]]).permute(2, 0, 1, 3))
        return attention(query[0], store, options.get("scaling"), window)[None]

    def _mix(
        self,
        recurrence: Recurrence,
        mixer: Any,
        forward: Callable[..., Tensor],
        hidden_states: Tensor,
        **_: Any,
    ) -> Tensor:
        return recurrence(mixer, forward, self._store(mixer, hidden_states[0]))[None]

    def _store(self, layer: torch.nn.Module | None, rows: Tensor) -> Tensor:
        """Keep a row for each node being read: keys and values, a mixer's input, or the last hidden state."""
        store, end = self._stores.get(layer), self.read + len(rows)
        if store is None or len(store) < end:
            spare = rows.new_empty(end * 3 // 2 - self.read, *rows.shape[1:])
            store = self._stores[layer] = spare if store is None else torch.cat([store[: self.read], spare])
        store[self.read : end] = rows
        return store


class UnsharedActivations(Activations):
    """For a body that cannot be run over a trie. Each path goes through it whole, in its own attention."""

    reads_whole = True

    def _forward(self, nodes: range, wanted: set[int]) -> None:
        order: list[int] = []
        found = []
        for ids, places in self.batches(nodes):
            check_headroom()
            with attention_backends():
                hidden = self.body(input_ids=ids.to(self._device), use_cache=False).last_hidden_state
            order += places
            found.append(hidden[tuple(zip(*places.values(), strict=True))])
        self._store(None, torch.cat(found)[torch.tensor(order).argsort()])
        self.read = nodes.stop


def _longest(config: Any) -> int:
    """The length past which a model, such as Phi-4-mini, encodes every position of a pass in another way."""
    rope = getattr(config, "rope_parameters", None) or {}
    if rope.get("rope_type") == "longrope":
        return int(rope["original_max_position_embeddings"])
    return sys.maxsize


def _attention(
    layer: Any, query: Tensor, key: Tensor, value: Tensor, mask: None, attend: Any, **options: Any
) -> tuple[Tensor, None]:
    return attend(layer, query, key, value, **options), None


AttentionInterface.register(_ATTENTION, _attention)
