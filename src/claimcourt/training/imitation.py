"""Learning from demonstrations, with soft targets for the confidence."""

from collections.abc import Callable, Iterable
from random import Random
from typing import NamedTuple

import torch

from claimcourt.agents.baselines import Pick
from claimcourt.agents.game import Game
from claimcourt.agents.local.reader import Reader, padded
from claimcourt.agents.local.rollout import Rollout
from claimcourt.agents.local.voices import Voice

Teacher = Callable[[Game], Pick]

DETOURS = 0.03
"""The share of checks after which a demonstration shows how to recover from a wrong one."""


class Demonstration(NamedTuple):
    rollout: Rollout
    targets: dict[int, dict[int, float]]
    """What to learn at positions of the rollout."""


def demonstrate(game: Game, voice: Voice, teacher: Teacher, dice: Random) -> Demonstration:
    """Every token that the teacher chooses on one claim, in the same script that the model plays."""
    rollout, targets = Rollout(game, voice), {}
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
                targets[len(rollout.ids)] = lessons[place].target
                on_course = token == lessons[place].token
            rollout.answer(token)
    return Demonstration(rollout, targets)


def loss(reader: Reader, demonstrations: Iterable[Demonstration]) -> torch.Tensor:
    """The summed cross-entropy. Demonstrations that reach the same prefix share its logits."""
    rows: dict[int, int] = {}
    supports, terms = [], []
    for rollout, targets in demonstrations:
        for node, (place, target) in zip(reader.walk(rollout.ids, targets), targets.items(), strict=True):
            support = rollout.chosen[place]
            if node not in rows:
                rows[node] = len(rows)
                supports.append(support)
            terms += [(rows[node], support.index(t) if support else t, w) for t, w in target.items()]
    log_probs = reader.log_probs(list(rows), padded(supports, reader.model.device))
    places, columns, weights = map(list, zip(*terms, strict=True))
    return -(log_probs[places, columns] * log_probs.new_tensor(weights)).sum()
