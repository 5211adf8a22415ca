"""Exact advantages: TRL's loss over every token that could have been chosen, each at its true price."""

from collections.abc import Iterator
from random import Random
from typing import Any

import torch
from torch import Tensor

from claimcourt.agents.baselines import reference
from claimcourt.agents.game import Game
from claimcourt.agents.local.rollout import Rollout
from claimcourt.env.episode import Episode
from claimcourt.env.prices import prices
from claimcourt.training.trainers import SharedPrefixTrainer
from claimcourt.world.confidence import oriented

MOVE_SCALE = 0.01
"""A move that loses this much more reward than another is taught as e times less likely."""
CONFIDENCE_SCALE = 0.001
"""The same for a confidence, whose losses are squares and so far smaller."""
TIE_BREAK = 0.06
"""Charged to every move but the reference's own and the decisions. The order of checks hardly matters, and
a supported flag is free, so without it a model spreads over more states than it can learn."""

_RAREST = -50.0  # a log-probability whose inverse is still far from overflowing


class ExactTrainer(SharedPrefixTrainer):
    """At each choice, TRL is given every open token, with its probability as its weight in the mask.

    So its loss, KL term and entropy bonus are exact expectations and not samples. Advantages are
    exponentiated, to a mean of 0: the gradient then does not fade where the model is sure and wrong.
    """

    _scored: tuple[Tensor, Tensor, None] | None = None

    def _generate_and_score_completions(self, inputs: Any) -> Any:
        batch = super()._generate_and_score_completions(inputs)
        *shape, width = batch["sampling_mask"].shape
        rows = [row + [-torch.inf] * (width - len(row)) for each in self.rollouts for row in advantages(each)]
        batch["advantages"] = self._spread(batch["advantages"].new_tensor(rows).log_softmax(-1), shape)
        return batch

    def _pick(self, log_probs: Tensor, support: Any, tokens: Tensor) -> Tensor:
        return log_probs.masked_fill(support < 0, 0.0)

    def _compute_loss(self, model: Any, inputs: dict[str, Any]) -> Any:
        supports, length = inputs["sampling_mask"], inputs["completion_ids"].shape[1]
        ids = torch.cat([inputs["prompt_ids"], inputs["completion_ids"]], 1)
        real = torch.cat([inputs["prompt_mask"], inputs["completion_mask"]], 1)
        log_probs, entropies, _ = super()._get_per_token_logps_and_entropies(
            model, ids, real, length, sampling_mask=supports
        )
        self._scored = log_probs.flatten(1), entropies[..., None].expand_as(log_probs).flatten(1), None
        # No token is sampled, so there is no old policy to correct for: the weights are today's.
        weights = log_probs.detach().clamp(min=_RAREST)
        widened = {
            "completion_ids": supports,
            "completion_mask": (supports >= 0) * (inputs["completion_mask"] * inputs["tool_mask"])[..., None],
            "tool_mask": weights.exp(),
            "advantages": (inputs["advantages"][:, :length] - weights).expm1(),
            **({"ref_per_token_logps": inputs["ref_per_token_logps"]} if self.beta else {}),
        }
        kept = {name: inputs[name] for name in ("prompt_ids", "prompt_mask", "num_items_in_batch")}
        return super()._compute_loss(model, kept | {name: each.flatten(1) for name, each in widened.items()})

    def _get_per_token_logps_and_entropies(self, *arguments: Any, **options: Any) -> Any:
        if torch.is_grad_enabled():
            scored, self._scored = self._scored, None
            return scored
        # Without a KL term, TRL can be asking only for the old policy.
        return super()._get_per_token_logps_and_entropies(*arguments, **options) if self.beta else (None,) * 3


def advantages(rollout: Rollout) -> Iterator[list[float]]:
    """At each place that the model chose, each open token's value with the best play after it, in scales."""
    game, episode, rng = rollout.game, rollout.game.episode, Random(0)
    menu, places = episode.line.menu, iter(rollout.chosen.items())
    spellings = [tuple(label.token for label in rollout.codec.spell(game, (c, None), rng)) for c in menu]
    replay = Game(Episode(episode.line, episode.options, episode.seed))
    for turn, price in zip(game.turns, prices(episode), strict=True):
        offered, (usual, _) = {choice.words for choice in replay.menu()}, reference(replay, thorough=False)
        left = {
            spelling: value - price.value - (0 if choice.decision or choice is usual else TIE_BREAK)
            for choice, spelling, value in zip(menu, spellings, price.values, strict=True)
            if choice.words in offered
        }
        while () not in left:  # a word is worth the best move that it begins
            place, support = next(places)
            best = {spelling[0]: left[spelling] for spelling in sorted(left, key=left.__getitem__)}
            yield [best[token] / MOVE_SCALE for token in support or ()]
            left = {rest[1:]: value for rest, value in left.items() if rest[0] == rollout.ids[place]}
        replay.step(turn.action)
    outcome = episode.outcome
    if outcome and outcome.stated is not None and outcome.posterior is not None:
        exact = oriented(outcome.posterior, outcome.settlement.approves)
        numbers = [-((n / 100 - exact) ** 2) / CONFIDENCE_SCALE for n in range(100)]
        yield [max(numbers[n : n + 10]) for n in range(0, 100, 10)]
        place, digits = next(places)
        tens = (digits or ()).index(rollout.ids[place])
        yield numbers[10 * tens : 10 * tens + 10]
