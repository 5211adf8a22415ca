"""Reading each distinct prefix once, with gradients that fit in memory however much is read.

Activations are kept for the backward pass while they fit. Past that limit, or once memory has run out, they
are dropped, and the backward pass reads the sequences again, a few at a time. The caller sees no difference.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from claimcourt.agents.local.activations import Activations
from claimcourt.agents.local.engine import ROOT, Engine
from claimcourt.agents.local.memory import Attempt, free_bytes

_TRIAL_TOKENS = 128
_SHARE_OF_FREE = 0.5  # the rest is for logits, for attention's longer reach, and for the backward pass itself


class SharedEngine(Engine):
    def __init__(self, model: Any, activations: Activations) -> None:
        super().__init__(model)
        # One trie for both. The graph can then hold the activations without holding this engine in a cycle.
        self.tokens, self.parents, self.depths = activations.tokens, activations.parents, activations.depths
        self._activations, self._tape = activations, _Tape(activations)
        self._anchor: Tensor | None = None

    def _logits(self, nodes: Sequence[int], tokens: Tensor | None) -> Tensor:
        hidden, head = self._hidden(nodes), self.model.get_output_embeddings()
        if tokens is None:
            logits = torch.as_tensor(head(hidden)).float()
        else:
            bias = None if head.bias is None else head.bias[tokens].float()
            logits = functional.linear(hidden.float(), head.weight[tokens].float(), bias)
        config = self._activations.body.config
        if scaling := getattr(config, "logits_scaling", None):
            logits = logits / scaling
        if scale := getattr(config, "logit_scale", None):
            logits = logits * scale
        if cap := getattr(config, "final_logit_softcapping", None):
            logits = (logits / cap).tanh() * cap
        if far := [row for row, node in enumerate(nodes) if self.depths[node] >= self._activations.longest]:
            rows = torch.tensor(far, device=logits.device)
            logits = logits.index_put((rows,), super()._logits([nodes[row] for row in far], tokens))
        return logits

    def _hidden(self, nodes: Sequence[int]) -> Tensor:
        hidden = self._tape.hidden(nodes)
        if not torch.is_grad_enabled():
            return hidden
        if self._anchor is None:
            weights = [weight for weight in self._activations.body.parameters() if weight.requires_grad]
            self._anchor = _Anchor.apply(self._tape, weights, hidden, *weights)
        return torch.as_tensor(_Read.apply(self._anchor, self._tape, nodes, hidden))


class _Tape:
    """Gathers the gradients of all the hidden states that a loss used, and takes them back to the weights."""

    def __init__(self, activations: Activations) -> None:
        self._activations, self._limits, self._has_graph = activations, activations.limits, True
        self.used: list[tuple[Sequence[int], Tensor]] = []

    def hidden(self, nodes: Sequence[int]) -> Tensor:
        activations, learning = self._activations, torch.is_grad_enabled()
        if self._has_graph and activations.read < len(activations.tokens):
            # Play asks for the tips again and again, and a graph would start from the root each time.
            playing = activations.read or set(nodes).isdisjoint(activations.parents)
            wasteful = playing and activations.reads_whole
            if not learning or wasteful or activations.size() > self._limits.backward:
                self._drop_graph()
            else:
                with Attempt() as attempt:
                    return activations.hidden(nodes).detach()
                if attempt.failed:
                    self._shrink(activations.size())
        with torch.no_grad():
            return activations.hidden(nodes)

    @torch.enable_grad()
    def backward(self, weights: list[Tensor]) -> Sequence[Tensor]:
        used, self.used = self.used, []
        nodes, gradient = [node for some, _ in used for node in some], torch.cat([rows for _, rows in used])
        if self._has_graph:
            with Attempt() as attempt:
                gradients = _gradients(self._activations, nodes, gradient, weights)
            if not attempt.failed:
                self._drop_graph()
                return gradients
            self._shrink(self._activations.size())
        return self._read_again(nodes, gradient, weights)

    def _read_again(self, nodes: list[int], gradient: Tensor, weights: list[Tensor]) -> list[Tensor]:
        trie, totals = self._activations, [torch.zeros_like(weight) for weight in weights]
        paths = sorted(trie.cover(nodes), key=lambda pair: pair[0])  # neighbours share the most
        while paths:
            part, count = trie.fresh(), self._fitting([path for path, _ in paths])
            twins: dict[int, int] = {}
            for path, asked in paths[:count]:
                ends = sorted(asked)
                places = [trie.depths[node] + 1 for node in ends]
                twins.update(zip(ends, part.walk([trie.tokens[node] for node in path], places), strict=True))
            rows = [row for row, node in enumerate(nodes) if node in twins]
            with Attempt(last=count == 1) as attempt:
                gradients = _gradients(part, [twins[nodes[row]] for row in rows], gradient[rows], weights)
            if attempt.failed:
                self._shrink(part.size())
            else:
                totals, paths = list(map(torch.add, totals, gradients)), paths[count:]
        return totals

    def _fitting(self, paths: list[list[int]]) -> int:
        """How many of the first paths fit together, and one at least."""
        held: set[int] = set()
        size = 0
        for count, path in enumerate(paths):
            held.update(path)
            size = size + len(path) if self._activations.reads_whole else len(held)
            if count and size > self._limits.backward:
                return count
        return len(paths)

    def _shrink(self, failed: int) -> None:
        self._limits.backward = failed // 2
        self._drop_graph()

    def _drop_graph(self) -> None:
        self._activations.detach()
        self._has_graph = False


class _Anchor(torch.autograd.Function):
    """Every `_Read` of an engine depends on this, so autograd comes to it once, after them all."""

    @staticmethod
    def forward(context: Any, tape: _Tape, weights: list[Tensor], like: Tensor, *_: Tensor) -> Tensor:
        context.tape, context.weights = tape, weights
        return like.new_zeros(())

    @staticmethod
    def backward(context: Any, *_: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, None, *context.tape.backward(context.weights)


class _Read(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, anchor: Tensor, tape: _Tape, nodes: Sequence[int], hidden: Tensor) -> Tensor:
        context.tape, context.nodes = tape, nodes
        return hidden

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        context.tape.used.append((context.nodes, gradients[0]))
        return gradients[0].new_zeros(()), None, None, None


def _gradients(
    activations: Activations, nodes: list[int], gradient: Tensor, weights: list[Tensor]
) -> Sequence[Tensor]:
    return torch.autograd.grad(activations.hidden(nodes), weights, gradient, materialize_grads=True)


@torch.enable_grad()
def tokens_that_fit(activations: Activations) -> int:
    """In the memory now free, by what fresh activations save of a short sequence for the backward pass."""
    sizes = {}

    def count(tensor: Tensor) -> Tensor:
        sizes[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor.detach()

    with torch.autograd.graph.saved_tensors_hooks(count, lambda tensor: tensor):
        activations.hidden([activations.extend(ROOT, range(_TRIAL_TOKENS))])
    activations.detach()
    for weight in activations.body.parameters():
        sizes.pop(weight.untyped_storage().data_ptr(), None)
    return int(_SHARE_OF_FREE * free_bytes(activations.body.device) * _TRIAL_TOKENS / sum(sizes.values()))
