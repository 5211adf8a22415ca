"""A trie of token sequences, and the plain ways for a model to read it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from copy import deepcopy
from typing import Any

import torch
from torch import Tensor
from transformers import DynamicCache

from claimcourt.agents.local.device import attention_backends
from claimcourt.agents.local.memory import is_out_of_memory

ROOT = -1
_PLAIN_TOKENS = 2048


class Trie:
    """A node is a token in its context. Equal prefixes are the same node."""

    def __init__(self) -> None:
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

    def cover(self, nodes: Iterable[int]) -> list[tuple[list[int], set[int]]]:
        """The fewest paths that hold these nodes, each with its share of them."""
        wanted, paths = set(nodes), []
        for node in sorted(wanted, reverse=True):  # deepest first: one path serves its ancestors too
            if node in wanted:
                path = self.path(node)
                paths.append((path, wanted.intersection(path)))
                wanted.difference_update(path)
        return paths

    def batches(self, nodes: Iterable[int]) -> Iterator[tuple[Tensor, dict[int, tuple[int, int]]]]:
        """Rows of whole sequences that hold these nodes, with the row and column of each.

        They are padded on the right, which needs no mask: a causal model never looks there.
        """
        paths = sorted(self.cover(nodes), key=lambda pair: len(pair[0]))
        while paths:
            size = max(1, _PLAIN_TOKENS // len(paths[-1][0]))
            paths, batch = paths[:-size], paths[-size:]
            rows = [torch.tensor([self.tokens[node] for node in path]) for path, _ in batch]
            places = {node: (row, self.depths[node]) for row, (_, own) in enumerate(batch) for node in own}
            yield torch.nn.utils.rnn.pad_sequence(rows, batch_first=True), places


class Engine(Trie):
    """Gives a model's logits after any node. Every sequence is read whole, so any architecture works."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def log_probs(self, nodes: Sequence[int], support: Tensor | None, temperature: float = 1.0) -> Tensor:
        """Of the next token after each node: over the vocabulary, or over that node's row of `support`.

        Rows of `support` are padded with -1, which gets no probability.
        """
        if support is None:
            logits = self._logits(nodes, None)  # too large to copy for nothing
            return (logits if temperature == 1 else logits / temperature).log_softmax(-1)
        tokens, columns = support.clamp(min=0).unique(return_inverse=True)
        logits = self._logits(nodes, tokens).gather(1, columns) / temperature
        return logits.masked_fill(support < 0, torch.finfo(logits.dtype).min).log_softmax(-1)

    def _logits(self, nodes: Sequence[int], tokens: Tensor | None) -> Tensor:
        found: dict[int, Tensor] = {}
        for ids, places in self.batches(nodes):
            with attention_backends():
                logits = self.model(input_ids=ids.to(self.model.device), use_cache=False).logits
            logits = logits[tuple(zip(*places.values(), strict=True))]
            found.update(zip(places, (logits if tokens is None else logits[:, tokens]).float(), strict=True))
        return torch.stack([found[node] for node in nodes])


class CachedEngine(Engine):
    """Without gradients, each sequence goes on from the model's own cache of the call before."""

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        self._caches: dict[int, Any] = {}

    def _logits(self, nodes: Sequence[int], tokens: Tensor | None) -> Tensor:
        if torch.is_grad_enabled():
            return super()._logits(nodes, tokens)
        caches: dict[int, Any] = {}
        found: dict[int, Tensor] = {}
        for path, asked in self.cover(nodes):
            earlier = path[: self.depths[min(asked)]]
            start = next((node for node in reversed(earlier) if node in self._caches), ROOT)
            read = 0 if start == ROOT else self.depths[start] + 1
            cache = deepcopy(self._caches[start]) if read else DynamicCache(config=self.model.config)
            ids = torch.tensor([[self.tokens[node] for node in path[read:]]], device=self.model.device)
            last = len(path) - len(earlier)
            with attention_backends():
                logits = self.model(input_ids=ids, cache=cache, use_cache=True, logits_to_keep=last).logits[0]
            logits = logits[[self.depths[node] - len(path) for node in asked]]
            found.update(zip(asked, (logits if tokens is None else logits[:, tokens]).float(), strict=True))
            caches[path[-1]] = cache
        self._caches = caches
        return torch.stack([found[node] for node in nodes])


@torch.no_grad()
def is_faithful(engine: Engine) -> bool:
    """Whether a fresh engine gives its model's own logits. Trying beats a list of architectures."""

    def read(engine: Engine) -> Tensor:
        fork = engine.extend(ROOT, [5, 6, 7])
        tips = [engine.extend(fork, tail) for tail in ([8, 9, 10], [11], [12, 13])]
        first = engine.log_probs(tips, None)
        tips = [engine.extend(tip, tail) for tip, tail in zip(tips, ([14], [15], [16, 17]), strict=True)]
        return torch.cat([first, engine.log_probs(tips, None)])

    with _without_adapter(engine.model):
        plain = read(Engine(engine.model))
        try:
            ours = read(engine)
        except (AttributeError, LookupError, RuntimeError, TypeError, ValueError) as error:
            if is_out_of_memory(error):
                raise
            return False
    rounding = 1e-3 if engine.model.dtype == torch.float32 else 0.1
    return bool((ours - plain).std(-1).max() <= rounding * plain.std(-1).min())


@contextmanager
def _without_adapter(model: Any) -> Iterator[None]:
    """On tokens that it never met, a trained one can magnify bf16's rounding until it looks like a fault."""
    trained = {weight: weight.requires_grad for weight in model.parameters()}
    with model.disable_adapter() if hasattr(model, "disable_adapter") else nullcontext():
        yield
    for weight, flag in trained.items():  # PEFT marks an adapter as trainable when it turns it back on
        weight.requires_grad_(flag)


def padded(supports: Sequence[Sequence[int] | None], device: torch.device) -> Tensor | None:
    """Supports as one tensor for `log_probs`; None where they are all the whole vocabulary."""
    rows = [support for support in supports if support is not None]
    if not rows:
        return None
    width = max(map(len, rows))
    return torch.tensor([[*row, *[-1] * (width - len(row))] for row in rows], device=device)
