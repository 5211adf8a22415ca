"""Learning from demonstrations, with soft targets for the confidence."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from random import Random
from typing import NamedTuple

import torch

from claimcourt.agents.baselines import Pick
from claimcourt.agents.game import Game
from claimcourt.agents.local.codec import Codec
from claimcourt.agents.local.engine import ROOT, Engine, Trie, padded
from claimcourt.agents.local.notes import true_notes
from claimcourt.agents.local.rollout import Rollout, read_papers

Teacher = Callable[[Game], Pick]

DETOURS = 0.03
"""The share of checks after which a demonstration shows how to recover from a wrong one."""


class Example(NamedTuple):
    """Tokens, and what to learn at some of their places."""

    ids: Sequence[int]
    supports: Mapping[int, Sequence[int] | None]
    targets: Mapping[int, Mapping[int, float]]


def demonstrate(game: Game, codec: Codec, teacher: Teacher, rng: Random) -> Example:
    """Every token that the teacher chooses on one claim, in the same script that the model plays."""
    rollout, targets = Rollout(game, codec), {}
    while rollout.request:
        read_papers([rollout], true_notes)
        pick = teacher(game)
        labels = codec.spell(game, pick, rng)
        tokens = [label.token for label in labels]
        if pick[0].check and rng.random() < DETOURS:
            detour = rng.choice([choice for choice in game.menu() if choice.check])
            tokens = [label.token for label in codec.spell(game, (detour, None), rng)]
        on_course = True
        for place, token in enumerate(tokens):
            if on_course:
                targets[len(rollout.ids)] = labels[place].target
                on_course = token == labels[place].token
            rollout.answer(token)
    return Example(rollout.ids, rollout.chosen, targets)


def distinct_tokens(examples: Sequence[Example]) -> int:
    """How many a model reads for these, with each prefix read once."""
    trie = Trie()
    for example in examples:
        trie.extend(ROOT, example.ids)
    return len(trie.tokens)


def parts(examples: Sequence[Example], tokens: int) -> Iterator[Sequence[Example]]:
    """In order, each of at most so many distinct tokens, or of one example. None need then be read twice."""
    trie, start = Trie(), 0
    for place, example in enumerate(examples):
        trie.extend(ROOT, example.ids)
        if place > start and len(trie.tokens) > tokens:
            yield examples[start:place]
            trie, start = Trie(), place
            trie.extend(ROOT, example.ids)
    yield examples[start:]


def losses(engine: Engine, examples: Sequence[Example]) -> torch.Tensor:
    """The summed cross-entropy of each. Examples that reach the same prefix share its logits."""
    nodes = [engine.walk(example.ids, example.targets) for example in examples]
    total = torch.zeros(len(examples), device=engine.model.device)
    for free in (False, True):  # among a support, then over the whole vocabulary
        rows: dict[tuple[int, tuple[int, ...]], int] = {}
        supports: list[Sequence[int] | None] = []
        terms = []
        for number, example in enumerate(examples):
            for node, (place, target) in zip(nodes[number], example.targets.items(), strict=True):
                support = example.supports[place]
                if (support is None) == free:
                    row = rows.setdefault((node, tuple(support or ())), len(rows))
                    if row == len(supports):
                        supports.append(support)
                    terms += [(number, row, support.index(t) if support else t, w) for t, w in target.items()]
        if rows:
            log_probs = engine.log_probs([node for node, _ in rows], padded(supports, total.device))
            numbers, places, columns, weights = (
                torch.tensor(part, device=total.device) for part in zip(*terms, strict=True)
            )
            total = total.index_add(0, numbers, -log_probs[places, columns] * weights)
    return total
