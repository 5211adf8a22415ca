"""Learning from demonstrations, with soft targets for the confidence."""

from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

import torch

from claimcourt.agents.baselines import Pick
from claimcourt.agents.game import Game
from claimcourt.agents.local.reader import ROOT, Reader, padded
from claimcourt.agents.local.rollout import Rollout
from claimcourt.agents.local.voices import Voice

Teacher = Callable[[Game], Pick]

DETOURS = 0.03
"""The share of checks after which a demonstration shows how to recover from a wrong one."""


class Example(NamedTuple):
    context: list[int]
    support: Sequence[int] | None
    target: dict[int, float]


def demonstrate(game: Game, voice: Voice, teacher: Teacher, dice: Random) -> list[Example]:
    """Every token that the teacher chooses on one claim, in the same script that the model plays."""
    rollout, examples = Rollout(game, voice), []
    while rollout.ask:
        pick = teacher(game)
        lessons = voice.spell(game, pick, dice)
        tokens = [lesson.token for lesson in lessons]
        if pick[0].check and dice.random() < DETOURS:
            detour = dice.choice([choice for choice in game.menu() if choice.check])
            tokens = [lesson.token for lesson in voice.spell(game, (detour, None), dice)]
        on_course = True
        for place, token in enumerate(tokens):
            if on_course:
                examples.append(Example(rollout.ids.copy(), rollout.ask.support, lessons[place].target))
                on_course = token == lessons[place].token
            rollout.answer(token)
    return examples


def loss(reader: Reader, examples: Sequence[Example]) -> torch.Tensor:
    """The summed cross-entropy."""
    nodes = [reader.extend(ROOT, example.context) for example in examples]
    log_probs = reader.log_probs(nodes, padded([e.support for e in examples], reader.model.device))
    rows, columns, weights = zip(
        *(
            (row, token if example.support is None else example.support.index(token), weight)
            for row, example in enumerate(examples)
            for token, weight in example.target.items()
        ),
        strict=True,
    )
    return -(log_probs[list(rows), list(columns)] * log_probs.new_tensor(weights)).sum()
