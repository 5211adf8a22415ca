"""Mixers over a trie: the convolutions and linear attention that hybrid models have in most blocks.

A mixer reads tokens in order, so it is given unbranched runs of nodes. Without gradients a run starts
from the state that an earlier one left. With them it starts at the root: cached steps have no backward pass.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from typing import Any

import torch
from torch import Tensor
from transformers import DynamicCache

from claimcourt.agents.local.engine import ROOT, Trie

_PADDING = 32  # whole paths whose lengths round up to the same multiple of this go together

States = dict[int, dict[Any, tuple[Tensor, Tensor | None]]]
"""After a node, for each mixer: its convolution's last inputs, and its recurrent state if it has one."""


def mixers_of(body: Any) -> list[Any]:
    return [
        module
        for module in body.modules()
        if hasattr(module, "layer_idx") and any(isinstance(c, torch.nn.Conv1d) for c in module.children())
    ]


class Recurrence:
    """That of one forward pass. It adds to `states` those after the `wanted` nodes, at forks and at tips."""

    def __init__(self, trie: Trie, nodes: range, wanted: Collection[int], states: States, body: Any) -> None:
        self._trie, self._states, self._config = trie, states, body.config
        batches = self._whole_paths(nodes) if torch.is_grad_enabled() else self._runs(nodes, wanted)
        self._batches = [(runs, torch.tensor(runs, device=body.device)) for runs in batches]
        flat = (node for runs, _ in self._batches for run in runs for node in run)
        places: dict[int, int] = {}
        for place, node in enumerate(flat):
            places.setdefault(node, place)
        self._places = torch.tensor([places[node] for node in nodes], device=body.device)

    def __call__(self, mixer: Any, forward: Callable[..., Tensor], inputs: Tensor) -> Tensor:
        """From what the mixer is given at every node so far, to what it gives at the new ones."""
        outputs = []
        for runs, index in self._batches:
            cache = None if torch.is_grad_enabled() else self._resume(mixer, runs)
            outputs.append(forward(inputs[index], cache).flatten(0, 1))
            if cache is not None:
                conv, state = (
                    cache.get_conv_state(mixer.layer_idx),
                    cache.get_recurrent_state(mixer.layer_idx),
                )
                for row, run in enumerate(runs):
                    after = conv[row], None if state is None else state[row]
                    self._states.setdefault(run[-1], {})[mixer] = after
        return torch.cat(outputs).index_select(0, self._places)

    def _resume(self, mixer: Any, runs: list[list[int]]) -> Any:
        cache, starts = DynamicCache(config=self._config), [self._trie.parents[run[0]] for run in runs]
        if starts[0] != ROOT:
            convs, states = zip(*(self._states[start][mixer] for start in starts), strict=True)
            cache.update_conv_state(torch.stack(convs), mixer.layer_idx)
            if states[0] is not None:
                cache.update_recurrent_state(torch.stack(states), mixer.layer_idx)
        return cache

    def _whole_paths(self, nodes: range) -> Iterator[list[list[int]]]:
        alike = defaultdict(list)
        for path, _ in self._trie.cover(nodes):
            alike[-(len(path) // -_PADDING)].append(path)
        for paths in alike.values():
            longest = max(map(len, paths))
            yield [path + path[-1:] * (longest - len(path)) for path in paths]

    def _runs(self, nodes: range, wanted: Collection[int]) -> Iterator[list[list[int]]]:
        """Each batch after those that it starts from. Padding would enter a state, so each has one length."""
        parents, alike = self._trie.parents, defaultdict(list)
        children, inner = Counter(parents[nodes.start :]), set(parents[nodes.start : nodes.stop])
        waves = dict.fromkeys((ROOT, *(node for node in self._states if node < nodes.start)), 0)
        for end in nodes:
            if end in wanted or end not in inner or children[end] > 1:
                run = [end]
                while (start := parents[run[-1]]) not in waves:
                    run.append(start)
                waves[end] = waves[start] + 1
                alike[waves[end], len(run), start == ROOT].append(run[::-1])
        return (alike[key] for key in sorted(alike))
