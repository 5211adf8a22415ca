"""Attention over a trie: each new node attends to its own ancestors, in whatever order they were stored."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from claimcourt.agents.local.engine import Trie

ALIGNMENT = 16
"""CUDA copies a mask whose rows are not aligned, and keeps a copy for each trained layer."""


class _Sizes(NamedTuple):
    block: int
    """Queries in one attention call."""
    waste: int
    """Masked-out pairs of query and key that are cheaper than another attention call."""


_CPU, _GPU = _Sizes(192, 8_000), _Sizes(2048, 4_000_000)


class _Block(NamedTuple):
    nodes: range
    keys: list[int]
    mask: np.ndarray


class Attention:
    """That of one forward pass. Its masks serve every layer."""

    def __init__(self, trie: Trie, nodes: range, device: torch.device) -> None:
        self._trie, self._reach = trie, max(trie.depths[nodes.start : nodes.stop])
        self._blocks = list(self._split(nodes, _CPU if device.type == "cpu" else _GPU))
        self._keys = torch.tensor([key for block in self._blocks for key in block.keys], device=device)
        self._biases: dict[tuple[int | None, int], list[Tensor]] = {}

    def __call__(self, query: Tensor, store: Tensor, scale: float | None, window: int | None) -> Tensor:
        """From (heads, tokens, width), and each node's keys and values, to (tokens, heads, width)."""
        heads = store.shape[2]
        kind = window if window and window <= self._reach else None, len(query) // heads
        if kind not in self._biases:
            self._biases[kind] = [self._bias(block, *kind, query) for block in self._blocks]
        pairs = store.index_select(0, self._keys).split([len(block.keys) for block in self._blocks])
        queries = query.split([len(block.nodes) for block in self._blocks], dim=1)
        outputs = []
        for rows, pair, bias in zip(queries, pairs, self._biases[kind], strict=True):
            keys, values = pair.permute(1, 2, 0, 3).unsqueeze(1)
            stacked = rows.reshape(1, heads, len(bias), -1)
            output = functional.scaled_dot_product_attention(stacked, keys, values, bias, scale=scale)
            outputs.append(output.reshape(rows.shape).transpose(0, 1))
        return torch.cat(outputs)

    def _bias(self, block: _Block, window: int | None, groups: int, like: Tensor) -> Tensor:
        mask = block.mask
        if window:
            rows, keys = (np.array([self._trie.depths[n] for n in ns]) for ns in (block.nodes, block.keys))
            mask = mask & (keys > rows[:, None] - window)
        # Query heads that share a key head are stacked as more rows, so keys are never copied per head.
        return torch.from_numpy(mask).to(like.device).to(like.dtype).log().repeat(groups, 1)

    def _split(self, nodes: range, sizes: _Sizes) -> Iterator[_Block]:
        """Runs of nodes whose ancestors mostly overlap, so that attention wastes little on masked keys."""
        trie, start = self._trie, nodes.start
        columns: dict[int, int] = {}
        for node in nodes:
            parent = trie.parents[node]
            lineage = [] if parent in columns else trie.path(parent)
            unseen = sum(ancestor not in columns for ancestor in lineage)
            foreign = len(columns) - (trie.depths[node] - unseen)  # keys here that are not its ancestors
            if node - start == sizes.block or (node - start) * (unseen + foreign) > sizes.waste:
                yield self._block(range(start, node), columns)
                columns, start, lineage = {}, node, trie.path(parent)
            for key in (*lineage, node):
                columns.setdefault(key, len(columns))
        yield self._block(range(start, nodes.stop), columns)

    def _block(self, nodes: range, columns: dict[int, int]) -> _Block:
        keys = [*columns, *[nodes.start] * (-len(columns) % ALIGNMENT)]
        mask = np.zeros((len(nodes), len(keys)), dtype=bool)
        for row, node in enumerate(nodes):
            parent = self._trie.parents[node]
            if parent in nodes:
                mask[row] = mask[parent - nodes.start]
            else:
                mask[row, [columns[ancestor] for ancestor in self._trie.path(parent)]] = True
            mask[row, columns[node]] = True
        return _Block(nodes, keys, mask)
