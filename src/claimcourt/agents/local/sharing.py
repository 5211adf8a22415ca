"""Reading each distinct prefix once, with or without gradients.

New nodes go through the model as one flat sequence, each at its own depth, and attend to their
ancestors' stored keys and values. The store is written with differentiable operations, so the
pass that sampled an episode can also be the pass that trains on it.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from transformers import AttentionInterface

from claimcourt.agents.local.memory import check_headroom
from claimcourt.agents.local.reader import ROOT, Reader
from claimcourt.errors import ClaimcourtError

_ATTENTION = "claimcourt_prefix_tree"


class _Sizes(NamedTuple):
    chunk: int
    """Tokens in one forward pass."""
    block: int
    """Queries in one attention call."""
    waste: int
    """Masked-out pairs of query and key that are cheaper than another attention call."""


_CPU, _GPU = _Sizes(1024, 192, 8_000), _Sizes(16_384, 4096, 4_000_000)


class _Block(NamedTuple):
    keys: list[int]
    mask: np.ndarray


def body_of(model: Any) -> Any:
    """The stack of blocks, without the adapter's wrapper or the output layer."""
    return (model.get_base_model() if hasattr(model, "peft_config") else model).base_model


class SharedReader(Reader):
    def __init__(self, model: Any, body: Any = None) -> None:
        super().__init__(model)
        self._body = body_of(model) if body is None else body
        self._device = model.device
        self._sizes = _CPU if self._device.type == "cpu" else _GPU
        self._stores: dict[torch.nn.Module | None, Tensor] = {}
        self._read = 0

    def hidden(self, nodes: Sequence[int]) -> Tensor:
        while self._read < len(self.tokens):
            self._forward(range(self._read, min(len(self.tokens), self._read + self._sizes.chunk)))
        return self._stores[None].index_select(0, torch.tensor(nodes, device=self._device))

    def inputs(self, nodes: range) -> dict[str, Tensor]:
        return {"input_ids": torch.tensor([self.tokens[nodes.start : nodes.stop]], device=self._device)}

    def _logits(self, nodes: Sequence[int], tokens: Tensor | None) -> Tensor:
        hidden, head = self.hidden(nodes), self.model.get_output_embeddings()
        if tokens is None:
            return torch.as_tensor(head(hidden)).float()
        bias = None if head.bias is None else head.bias[tokens].float()
        return functional.linear(hidden.float(), head.weight[tokens].float(), bias)

    def _forward(self, nodes: range) -> None:
        check_headroom()
        device, config, inputs = self._device, self._body.config, self.inputs(nodes)
        blocks = list(self._blocks(nodes))
        self._keys = torch.tensor([key for block in blocks for key in block.keys], device=device)
        self._masks = [torch.from_numpy(block.mask).to(device) for block in blocks]
        self._biases: list[Tensor] = []
        depths = torch.tensor([self.depths[nodes.start : nodes.stop]], device=device)
        usual, config._attn_implementation = config._attn_implementation, _ATTENTION
        try:
            output = self._body(**inputs, position_ids=depths, use_cache=False, prefix_tree=self)
        finally:
            config._attn_implementation = usual
        self._store(None, output.last_hidden_state[0])
        self._read = nodes.stop

    def _blocks(self, nodes: range) -> Iterator[_Block]:
        """Runs of nodes whose ancestors mostly overlap, so that attention wastes little on masked keys."""
        columns: dict[int, int] = {}
        start = nodes.start
        for node in nodes:
            parent = self.parents[node]
            lineage = [] if parent in columns else self.path(parent)
            unseen = sum(ancestor not in columns for ancestor in lineage)
            foreign = len(columns) - (self.depths[node] - unseen)  # keys here that are not its ancestors
            if node - start == self._sizes.block or (node - start) * (unseen + foreign) > self._sizes.waste:
                yield self._block(range(start, node), columns)
                columns, start, lineage = {}, node, self.path(parent)
            for key in (*lineage, node):
                columns.setdefault(key, len(columns))
        yield self._block(range(start, nodes.stop), columns)

    def _block(self, nodes: range, columns: dict[int, int]) -> _Block:
        mask = np.zeros((len(nodes), len(columns)), dtype=bool)
        for row, node in enumerate(nodes):
            parent = self.parents[node]
            if parent in nodes:
                mask[row] = mask[parent - nodes.start]
            else:
                mask[row, [columns[ancestor] for ancestor in self.path(parent)]] = True
            mask[row, columns[node]] = True
        return _Block(list(columns), mask)

    def _store(self, layer: torch.nn.Module | None, rows: Tensor) -> Tensor:
        """Keep one row for each node being read: a layer's keys and values, or the last hidden state."""
        store, end = self._stores.get(layer), self._read + len(rows)
        if store is None or len(store) < end:
            spare = rows.new_empty(end * 3 // 2 - self._read, *rows.shape[1:])
            store = self._stores[layer] = spare if store is None else torch.cat([store[: self._read], spare])
        store[self._read : end] = rows
        return store

    def attend(
        self, layer: torch.nn.Module, query: Tensor, key: Tensor, value: Tensor, scale: float
    ) -> Tensor:
        """From (heads, tokens, width) each, to (tokens, heads, width)."""
        groups = len(query) // len(key)
        if not self._biases:
            # Query heads that share a key head are stacked as more rows, so keys are never copied per head.
            self._biases = [mask.to(query.dtype).log().repeat(groups, 1) for mask in self._masks]
        store = self._store(layer, torch.stack([key, value]).permute(2, 0, 1, 3))
        pairs = store.index_select(0, self._keys).split([mask.shape[1] for mask in self._masks])
        queries = query.split([len(mask) for mask in self._masks], dim=1)
        outputs = []
        for rows, pair, bias in zip(queries, pairs, self._biases, strict=True):
            keys, values = pair.permute(1, 2, 0, 3).unsqueeze(1)
            stacked = rows.reshape(1, len(key), len(bias), -1)
            output = functional.scaled_dot_product_attention(stacked, keys, values, bias, scale=scale)
            outputs.append(output.reshape(rows.shape).transpose(0, 1))
        return torch.cat(outputs)


def _attention(
    layer: torch.nn.Module, query: Tensor, key: Tensor, value: Tensor, mask: None, **options: Any
) -> tuple[Tensor, None]:
    if any(options.get(extra) is not None for extra in ("sliding_window", "softcap", "s_aux")):
        raise NotImplementedError("only plain causal attention can share prefixes")
    return options["prefix_tree"].attend(layer, query[0], key[0], value[0], options.get("scaling"))[
        None
    ], None


AttentionInterface.register(_ATTENTION, _attention)


@torch.no_grad()
def is_faithful(reader: Reader) -> bool:
    """Whether a fresh reader gives its model's own logits. Trying beats a list of architectures."""
    model = reader.model
    if set(getattr(model.config, "layer_types", None) or ()) - {"full_attention"}:
        return False

    def read(reader: Reader) -> Tensor:
        fork = reader.extend(ROOT, [5, 6, 7])
        return reader.log_probs([reader.extend(fork, tail) for tail in ([8, 9, 10], [11], [12, 13])], None)

    plain = read(Reader(model))
    try:
        shared = read(reader)
    except ClaimcourtError:
        raise
    except (AttributeError, KeyError, NotImplementedError, RuntimeError, TypeError, ValueError):
        return False
    rounding = 1e-3 if model.dtype == torch.float32 else 0.1
    return bool((shared - plain).std(-1).max() <= rounding * plain.std(-1).min())
