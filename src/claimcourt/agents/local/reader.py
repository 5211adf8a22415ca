"""A trie of token sequences, and the plain way for a model to read it."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor

ROOT = -1
_PLAIN_TOKENS = 2048


class Reader:
    """Gives a model's logits after any node. Every sequence is read whole, so any architecture works.

    A node is a token in its context. Equal prefixes are the same node.
    """

    def __init__(self, model: Any) -> None:
        self.model = model
        self.tokens: list[int] = []
        self.parents: list[int] = []
        self.depths: list[int] = []
        self._children: dict[tuple[int, int], int] = {}

    def extend(self, node: int, tokens: Iterable[int]) -> int:
        for token in tokens:
            child = self._children.setdefault((node, token), len(self.tokens))
            if child == len(self.tokens):
                self.tokens.append(token)
                self.parents.append(node)
                self.depths.append(0 if node == ROOT else self.depths[node] + 1)
            node = child
        return node

    def walk(self, ids: Sequence[int], places: Iterable[int]) -> list[int]:
        """The node just before each of these places in `ids`, which must be in order."""
        nodes, node, read = [], ROOT, 0
        for place in places:
            node, read = self.extend(node, ids[read:place]), place
            nodes.append(node)
        return nodes

    def path(self, node: int) -> list[int]:
        """The nodes from the root down to this one."""
        path = []
        while node != ROOT:
            path.append(node)
            node = self.parents[node]
        return path[::-1]

    def log_probs(self, nodes: Sequence[int], support: Tensor | None, temperature: float = 1.0) -> Tensor:
        """Of the next token after each node: over the vocabulary, or over that node's row of `support`.

        Rows of `support` are padded with -1, which gets no probability.
        """
        if support is None:
            return (self._logits(nodes, None) / temperature).log_softmax(-1)
        tokens, columns = support.clamp(min=0).unique(return_inverse=True)
        logits = self._logits(nodes, tokens).gather(1, columns) / temperature
        return logits.masked_fill(support < 0, torch.finfo(logits.dtype).min).log_softmax(-1)

    def _logits(self, nodes: Sequence[int], tokens: Tensor | None) -> Tensor:
        wanted, paths = set(nodes), []
        for node in sorted(wanted, reverse=True):  # deepest first: one pass serves its ancestors too
            if node in wanted:
                path = self.path(node)
                paths.append((path, wanted.intersection(path)))
                wanted.difference_update(path)
        found: dict[int, Tensor] = {}
        size = max(1, _PLAIN_TOKENS // max(len(path) for path, _ in paths))
        for start in range(0, len(paths), size):
            batch = paths[start : start + size]
            # Padding on the right needs no mask: a causal model never looks there.
            rows = [torch.tensor([self.tokens[node] for node in path]) for path, _ in batch]
            ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True).to(self.model.device)
            places = [(row, node) for row, (_, asked) in enumerate(batch) for node in asked]
            logits = self.model(input_ids=ids, use_cache=False).logits
            logits = logits[[row for row, _ in places], [self.depths[node] for _, node in places]]
            logits = logits if tokens is None else logits[:, tokens]
            found.update(zip((node for _, node in places), logits.float(), strict=True))
        return torch.stack([found[node] for node in nodes])


def padded(supports: Sequence[Sequence[int] | None], device: torch.device) -> Tensor | None:
    """Supports as one tensor for `log_probs`; None where they are all the whole vocabulary."""
    rows = [support for support in supports if support is not None]
    if not rows:
        return None
    width = max(map(len, rows))
    return torch.tensor([[*row, *[-1] * (width - len(row))] for row in rows], device=device)
