"""TRL's GRPO trainer, taught about menus and shared prefixes. The loss itself stays TRL's."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import torch
from datasets import Dataset
from torch import Tensor
from transformers import PrinterCallback
from trl import GRPOConfig, GRPOTrainer

from claimcourt.agents.local.agent import LocalAgent
from claimcourt.agents.local.reader import Reader
from claimcourt.agents.local.rollout import Rollout, play
from claimcourt.training import processes
from claimcourt.training.recipe import Recipe

os.environ.setdefault("TRL_EXPERIMENTAL_SILENCE", "1")  # about `rollout_func`; TRL's version is pinned

Deal = Callable[[int, int], Rollout]
"""From a group's slot in the update, and a member's place in the group, to a rollout not yet played."""


class MenuTrainer(GRPOTrainer):
    """Whole episodes as completions, scored over the menu that they were sampled from."""

    def __init__(self, agent: LocalAgent, deal: Deal, config: GRPOConfig, **options: Any) -> None:
        self.agent, self._deal = agent, deal
        self.rollouts: list[Rollout] = []
        rounds = config.gradient_accumulation_steps // config.steps_per_generation
        groups = rounds * config.generation_batch_size // config.num_generations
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

    def play(self, rollouts: Sequence[Rollout]) -> None:
        with torch.no_grad():
            list(play(self.agent.reader(), rollouts, self.temperature, self.agent.note_taker()))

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

    _reader: Reader | None = None

    def play(self, rollouts: Sequence[Rollout]) -> None:
        if self.agent.mode != "free":
            self._reader = self.agent.reader()
            list(play(self._reader, rollouts, self.temperature, self.agent.note_taker()))
        else:  # a graph through hundreds of one-token passes would cost more than reading again
            super().play(rollouts)

    def _compute_loss(self, model: Any, inputs: dict[str, Any]) -> Any:
        self._chosen = (inputs["completion_mask"] * inputs["tool_mask"]).bool()
        return super()._compute_loss(model, inputs)

    def _get_per_token_logps_and_entropies(
        self, model: Any, input_ids: Tensor, attention_mask: Tensor, logits_to_keep: int, **options: Any
    ) -> tuple[Tensor, Tensor, None]:
        reader, self._reader = self._reader or self.agent.reader(), None
        chosen, start = self._chosen, input_ids.shape[1] - logits_to_keep
        nodes = []
        for ids, real, marks in zip(input_ids.tolist(), attention_mask.tolist(), chosen.cpu(), strict=True):
            padding = real.index(1)
            nodes += reader.walk(ids[padding:], (marks.nonzero()[:, 0] + start - padding).tolist())
        tokens = input_ids[:, start:][chosen][:, None]
        supports = options["sampling_mask"]
        support = None if supports is None else supports[chosen]
        log_probs = reader.log_probs(nodes, support, self.temperature)
        picked = log_probs.gather(1, tokens)[:, 0] if support is None else log_probs[support == tokens]
        entropy = torch.special.entr(log_probs.detach().exp()).sum(-1)
        blank = log_probs.new_zeros(chosen.shape)
        return blank.masked_scatter(chosen, picked), blank.masked_scatter(chosen, entropy), None

    def training_step(self, *arguments: Any) -> Any:
        loss = super().training_step(*arguments)
        if self.accelerator.sync_gradients:
            processes.average_gradients(self.agent.model)
        return loss


def configure(recipe: Recipe, groups: int, batch: int, **overrides: Any) -> GRPOConfig:
    """One update is this process's `groups`, sampled and learned from in equal rounds that fit in `batch`."""
    fitting = [n for n in range(1, groups + 1) if groups % n == 0 and n * recipe.generations <= batch]
    at_once = max(fitting, default=1)
    settings = {
        "per_device_train_batch_size": at_once * recipe.generations,
        "gradient_accumulation_steps": groups // at_once,
        "steps_per_generation": 1,
        "num_generations": recipe.generations,
        "temperature": recipe.temperature,
        "scale_rewards": "group" if recipe.scale_rewards else "none",
        # A sum over an episode's moves with a constant divisor, so that length earns nothing by itself.
        "loss_type": "dr_grpo",
        "max_completion_length": 1,
        "beta": 0.0,
        "learning_rate": recipe.grpo_rate,
        "lr_scheduler_type": "constant",
        "max_steps": 10**9,  # the caller's budget ends the run
        "shuffle_dataset": False,
        "seed": recipe.seed,
        "use_cpu": not torch.cuda.is_available(),
        "bf16": False,  # the weights are already in the format that suits the processor
        "activation_checkpointing": False,
        "disable_dropout": True,
        "ddp_find_unused_parameters": False,
        "logging_steps": 1,
        "save_strategy": "no",
        "report_to": "none",
        "disable_tqdm": True,
    }
    config = GRPOConfig(**settings | overrides)
    config._n_gpu = min(config.n_gpu, 1)  # one card a process: TRL refuses DataParallel
    return config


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
