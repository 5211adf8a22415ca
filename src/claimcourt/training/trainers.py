"""TRL's GRPO trainer, taught about menus and shared prefixes. The loss itself stays TRL's."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from typing import Any

import torch
from datasets import Dataset
from peft import get_peft_model_state_dict, set_peft_model_state_dict
from torch import Tensor
from transformers import MinPLogitsWarper, PrinterCallback, TopKLogitsWarper, TopPLogitsWarper
from trl import GRPOConfig, GRPOTrainer

from claimcourt.agents.local.agent import LocalAgent
from claimcourt.agents.local.engine import Engine
from claimcourt.agents.local.memory import Attempt
from claimcourt.agents.local.rollout import Rollout, play
from claimcourt.training import processes

os.environ.setdefault("TRL_EXPERIMENTAL_SILENCE", "1")  # about `rollout_func`; TRL's version is pinned

Deal = Callable[[int, int], Rollout]
"""From a group's slot in the update, and a member's place in the group, to a rollout not yet played."""

_FROZEN = "ref"
"""TRL's name for the copy of the adapter from which a KL term is measured."""
_ADAPTIVE = ("entropy_coef", "_last_world_entropy")


class MenuTrainer(GRPOTrainer):
    """Whole episodes as completions, scored over the menu that they were sampled from."""

    def __init__(
        self,
        agent: LocalAgent,
        deal: Deal,
        config: GRPOConfig,
        batch: int | None = None,
        temperature: float | None = None,
        **options: Any,
    ) -> None:
        """It samples at most `batch` episodes at once, and by default at the `temperature` of its loss."""
        self._sampling = config.temperature if temperature is None else temperature
        self.agent, self._deal, self._batch = agent, deal, batch
        self.rollouts: list[Rollout] = []
        reuse = config.steps_per_generation * config.num_iterations
        passes = math.lcm(config.gradient_accumulation_steps, reuse)
        self.steps_per_update: int = passes // config.gradient_accumulation_steps
        """The optimizer's steps until all that was sampled has had its last use, and a run could resume."""
        groups = passes // reuse * config.generation_batch_size // config.num_generations
        start = get_peft_model_state_dict(agent.model, save_embedding_layers=False) if config.beta else {}
        self._start = deepcopy(start)
        if agent.tokenizer.pad_token is None:
            agent.tokenizer.pad_token = agent.tokenizer.eos_token
        super().__init__(
            model=agent.model,
            processing_class=agent.tokenizer,
            args=config,
            train_dataset=Dataset.from_dict({"prompt": [str(slot) for slot in range(groups)]}),
            reward_funcs=_score,
            rollout_func=lambda slots, _: self._roll_out(slots),
            **options,
        )
        self.remove_callback(PrinterCallback)

    def state_dict(self) -> dict[str, Any]:
        """What resuming needs beside the weights and the optimizer."""
        return {"start": self._start, **{name: getattr(self, name) for name in _ADAPTIVE}}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self._start = state["start"]
        for name in _ADAPTIVE:
            setattr(self, name, state[name])
        if _FROZEN in self.agent.model.peft_config:  # TRL has just copied the weights as they are by now
            set_peft_model_state_dict(self.agent.model, self._start, _FROZEN)

    def play(self, rollouts: Sequence[Rollout]) -> None:
        while batch := [rollout for rollout in rollouts if rollout.request][: self._batch]:
            with torch.no_grad(), Attempt(last=len(batch) == 1) as attempt:
                self._sample(self.agent.engine(), batch)
            if attempt.failed:
                self._batch = len(batch) // 2

    def _sample(self, engine: Engine, rollouts: Sequence[Rollout]) -> None:
        list(play(engine, rollouts, self._sampling, self.agent.note_taker(), self._truncate))

    def _truncate(self, log_probs: Any) -> Any:
        """As in TRL's own sampling, the loss knows nothing of it."""
        for warper, setting, off in (
            (TopKLogitsWarper, self.top_k, 0),
            (TopPLogitsWarper, self.top_p, 1),
            (MinPLogitsWarper, self.min_p, None),
        ):
            if setting != off:
                log_probs = warper(setting)(log_probs.new_empty(0), log_probs)
        return log_probs

    def _roll_out(self, slots: list[str]) -> dict[str, list[Any]]:
        self.rollouts = [self._deal(int(slot), i % self.num_generations) for i, slot in enumerate(slots)]
        self.play(self.rollouts)
        rows = [_row(rollout) for rollout in self.rollouts]
        return {name: [row[name] for row in rows] for name in rows[0]}

    def _generate(self, prompts: list[str]) -> tuple[Any, ...]:
        """TRL can normalise over a support, but has no way for a `rollout_func` to hand it one."""
        *before, _, extra, images = super()._generate(prompts)
        supports = extra.pop("supports")
        return *before, supports if self.agent.mode != "free" else None, extra, images


class SharedPrefixTrainer(MenuTrainer):
    """Reads each distinct prefix once. In menu mode, the pass that samples is the pass that learns."""

    _engine: Engine | None = None
    """The one that sampled, until the loss has used its graph."""
    _chosen: list[list[int]]
    """For each row that TRL is about to score, the places of its completion that the model chose."""

    def play(self, rollouts: Sequence[Rollout]) -> None:
        # A graph through hundreds of one-token passes would cost more than reading again.
        if self.agent.mode != "free" and self.agent.shares and self.args.steps_per_generation == 1:
            self._engine = self.agent.engine()
            self._sample(self._engine, rollouts)
        else:
            super().play(rollouts)
        self._chosen = [[place - min(rollout.chosen) for place in rollout.chosen] for rollout in rollouts]

    def compute_loss(self, model: Any, inputs: dict[str, Any], **options: Any) -> Any:
        chosen = inputs["completion_mask"] * inputs["tool_mask"]
        self._chosen = [row.nonzero()[:, 0].tolist() for row in chosen.cpu()]
        return super().compute_loss(model, inputs, **options)

    def _get_per_token_logps_and_entropies(
        self, model: Any, input_ids: Tensor, attention_mask: Tensor, logits_to_keep: int, **options: Any
    ) -> tuple[Tensor, Tensor, None]:
        """TRL calls this with gradients for its loss, and without for the old policy and a KL term's."""
        start, supports = input_ids.shape[1] - logits_to_keep, options["sampling_mask"]
        size, picked, entropies = options.get("batch_size") or len(input_ids), [], []
        for batch in torch.arange(len(input_ids)).split(size):
            engine, nodes, rows = self._next_engine(), [], batch.tolist()
            for row in rows:
                padding = attention_mask[row].tolist().index(1)
                wanted = [start - padding + place for place in self._chosen[row]]
                nodes += engine.walk(input_ids[row, padding:].tolist(), wanted)
            places = self._places(rows)
            support = None if supports is None else supports[places]
            log_probs = engine.log_probs(nodes, support, self.temperature)
            picked.append(self._pick(log_probs, support, input_ids[:, start:][places][:, None]))
            with torch.set_grad_enabled(log_probs.requires_grad and self._entropy_bonus_enabled):
                entropies.append(-(log_probs.exp() * log_probs).sum(-1))
        shape = len(input_ids), logits_to_keep
        return self._spread(torch.cat(picked), shape), self._spread(torch.cat(entropies), shape), None

    def _pick(self, log_probs: Tensor, support: Tensor | None, tokens: Tensor) -> Tensor:
        return log_probs.gather(1, tokens)[:, 0] if support is None else log_probs[support == tokens]

    def _next_engine(self) -> Engine:
        if self._engine and torch.is_grad_enabled():
            engine, self._engine = self._engine, None
            return engine
        return self.agent.engine()

    def _places(self, rows: Sequence[int]) -> tuple[list[int], list[int]]:
        return [r for r in rows for _ in self._chosen[r]], [place for r in rows for place in self._chosen[r]]

    def _spread(self, values: Tensor, shape: Sequence[int]) -> Tensor:
        """One value, or one row of them, for each chosen place, laid out as the completions are."""
        spread = values.new_zeros(*shape, *values.shape[1:])
        spread[self._places(range(shape[0]))] = values
        return spread

    def training_step(self, *arguments: Any) -> Any:
        loss = super().training_step(*arguments)
        if self.accelerator.sync_gradients:
            processes.average_gradients(self.agent.model)
        return loss


def _score(score: list[float], **_: Any) -> list[float]:
    return score


def _row(rollout: Rollout) -> dict[str, Any]:
    """An episode in TRL's terms. The loss falls only where `env_mask` is 1: on what the model chose."""
    ids, chosen = rollout.ids, rollout.chosen
    places = range(min(chosen), max(chosen) + 1)
    log_probs = dict(zip(chosen, rollout.log_probs, strict=True))
    return {
        "prompt_ids": ids[: places.start],
        "completion_ids": ids[places.start : places.stop],
        "logprobs": [log_probs.get(place, 0.0) for place in places],
        "env_mask": [int(place in chosen) for place in places],
        "supports": [chosen.get(place) or [ids[place]] for place in places],
        "score": rollout.game.observation.metadata["score"],
    }
