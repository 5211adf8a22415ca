"""The second phase of learning: TRL's training loop, run on a learner's claims, budget and history."""

from math import inf
from statistics import fmean
from typing import TYPE_CHECKING, Any

import torch
from transformers import TrainerCallback

from claimcourt.agents.game import Game
from claimcourt.agents.local.rollout import Rollout
from claimcourt.training.config import configure, needs_trls_pass, scheduled_share
from claimcourt.training.exact import ExactTrainer
from claimcourt.training.trainers import MenuTrainer, SharedPrefixTrainer

if TYPE_CHECKING:
    from claimcourt.training.learner import Learner

_KEPT = ("reward", "entropy", "kl")
"""Those of TRL's measures that go into the history."""


class Updates(TrainerCallback):
    """An update is one set of sampled episodes, with all the optimizer's steps on them."""

    def __init__(self, learner: "Learner", groups: int, batch: int, **overrides: Any) -> None:
        agent, recipe = learner.agent, learner.recipe
        self._learner, self._config = learner, configure(recipe, groups, batch, **overrides)
        self._played: list[Game] = []
        self._logs: list[dict[str, float]] = []
        self._exact = recipe.advantages == "exact"
        kind = MenuTrainer if needs_trls_pass(recipe) else SharedPrefixTrainer
        kind, temperature = (ExactTrainer, recipe.temperature) if self._exact else (kind, None)
        self.trainer = kind(agent, self._deal, self._config, batch, temperature, callbacks=[self])

    def on_step_begin(self, *_: Any, **__: Any) -> None:
        learner, recipe = self._learner, self._learner.recipe
        recorded = learner.history.count("grpo") * self.trainer.steps_per_update
        done = recorded + len(self._logs)
        spent = learner.spent(recipe.imitation, 1.0) * done / (recorded or inf)  # the history lags by `_logs`
        torch.manual_seed(learner.schedule.rng(done, "order").getrandbits(63))  # TRL shuffles the episodes
        share = scheduled_share(recipe, self._config, done, spent)
        learner.set_rate(
            self._config.learning_rate * (learner.share(done, spent) if share is None else share)
        )

    def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, float], **_: Any) -> None:
        if "loss" in logs:  # the last log, of the whole run, has none
            self._logs.append(logs)
        if len(self._logs) == self.trainer.steps_per_update:
            measures = {name: self._mean(name) for name in _KEPT if name in self._logs[0]}
            if not self._exact:
                measures["varied_groups"] = 1 - self._mean("frac_reward_zero_std")
            self._learner.record("grpo", self._played, **measures)
            self._played, self._logs = [], []
            control.should_training_stop = self._learner.progress >= 1

    def _mean(self, name: str) -> float:
        return fmean(log[name] for log in self._logs if name in log)

    def _deal(self, slot: int, member: int) -> Rollout:
        learner = self._learner
        update, schedule = len(learner.history.updates), learner.schedule
        claim = slot * self._config.num_generations + member if self._exact else slot  # it needs no group
        self._played.append(schedule.deal(update, claim, learner.progress))
        return Rollout(self._played[-1], learner.agent.codec, schedule.rng(update, slot, member))
