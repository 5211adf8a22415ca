"""The two phases of learning under one budget: imitation, then GRPO."""

import time
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from accelerate import PartialState
from transformers import TrainerCallback

from claimcourt.agents.game import Game
from claimcourt.agents.local.agent import LocalAgent
from claimcourt.agents.local.notes import NotesVoice, takes_notes
from claimcourt.agents.local.rollout import Rollout
from claimcourt.training import imitation, processes
from claimcourt.training.drills import MEMORY, Drills
from claimcourt.training.journal import Phase, load_checkpoint
from claimcourt.training.muon import BatchedMuon
from claimcourt.training.recipe import Recipe
from claimcourt.training.schedule import Schedule, teacher
from claimcourt.training.seen import fingerprint

DRILL_EPISODES = 4
"""A drill takes the memory of about this many demonstrations."""
WARM_UP = 5
"""Updates over which the learning rate rises."""
COOL_DOWN = 0.6
"""The last share of a phase, over which it falls to nothing."""


class Learner:
    """Takes up from the checkpoint in `folder`, and calls `after_update` with itself after each update."""

    def __init__(
        self,
        agent: LocalAgent,
        recipe: Recipe,
        schedule: Schedule,
        folder: Path,
        batch: int | None,
        after_update: Callable[["Learner"], None],
    ) -> None:
        self.agent, self.recipe, self.schedule = agent, recipe, schedule
        self._folder, self._after_update = folder, after_update
        self.capacity = min(agent.capacity(line, recipe.detail) for line in schedule.lines.values())
        self._batch = batch or self.capacity
        games = [schedule.deal(None, slot) for slot in range(len(recipe.tasks))]
        voice = agent.voice
        self._drills = (
            [Drills(voice, g) for g in games if takes_notes(g)] if isinstance(voice, NotesVoice) else []
        )
        for game in games:
            game.abandon()
        self._world = PartialState()
        self._weights = [weight for weight in agent.model.parameters() if weight.requires_grad]
        self.journal, self._saved_optimizer = load_checkpoint(folder, agent.model)

    @property
    def progress(self) -> float:
        return self.journal.progress(self.recipe)

    def learn(self) -> None:
        if self.progress < self.recipe.imitation:
            self._imitate()
        if self.progress < 1:
            self._reinforce()

    def _imitate(self) -> None:
        agent, recipe, world = self.agent, self.recipe, self._world
        self._begin("imitation")
        while self.progress < recipe.imitation:
            self._set_rate("imitation", recipe.imitation_rate, 0.0, recipe.imitation)
            update, total = len(self.journal.updates), 0.0
            slots = range(world.process_index, recipe.demonstrations, world.num_processes)
            games = [self.schedule.deal(update, slot, self.progress) for slot in slots]
            demonstrations = [
                imitation.demonstrate(game, agent.voice, teacher, self.schedule.dice(update, slot, "teacher"))
                for game, slot in zip(games, slots, strict=True)
            ]
            for start in range(0, len(slots), self._batch):
                total += sum(self._backward(demonstrations[start : start + self._batch], len(slots)))
            measures = {
                "loss": processes.mean(total / len(slots), agent.model.device),
                **self._drill(),
            }
            processes.average_gradients(agent.model)
            torch.nn.utils.clip_grad_norm_(self._weights, 1.0)
            self.optimizer.step()
            self.optimizer.zero_grad()
            self._record("imitation", games, **measures)

    def _drill(self) -> dict[str, float]:
        """Add the gradients of one update's reading drills, and learn from their losses which are hard."""
        if not self._drills:
            return {}
        recipe, difficulty, update = self.recipe, self.journal.difficulty, len(self.journal.updates)
        drills, rng = self._drills[update % len(self._drills)], self.schedule.dice(update, "drills")
        chosen = drills.draw(recipe.drills, self.progress / recipe.imitation, difficulty, rng)
        ours = range(self._world.process_index, len(chosen), self._world.num_processes)
        losses: list[tuple[int, float]] = []
        divisor = len(chosen) / self._world.num_processes
        for start in range(0, len(ours), size := max(1, self._batch // DRILL_EPISODES)):
            batch = ours[start : start + size]
            each = iter(self._backward([example for n in batch for example in chosen[n].examples], divisor))
            losses += [(n, chosen[n].difficulty(sum(islice(each, len(chosen[n].examples))))) for n in batch]
        losses = sorted(processes.joined(losses))
        for n, loss in losses:
            name = chosen[n].name
            difficulty[name] = MEMORY * difficulty.get(name, loss) + (1 - MEMORY) * loss
        return {"reading_loss": fmean(loss for _, loss in losses)}

    def _backward(self, examples: Sequence[imitation.Example], divisor: float) -> list[float]:
        losses = imitation.losses(self.agent.reader(), examples)
        (losses.sum() / divisor).backward()
        return list(losses.tolist())

    def _reinforce(self) -> None:
        from claimcourt.training.trainers import MenuTrainer, SharedPrefixTrainer, configure

        learner, recipe = self, self.recipe
        played: list[Game] = []

        class Budget(TrainerCallback):
            def on_step_begin(self, *_: Any, **__: Any) -> None:
                learner._set_rate("grpo", recipe.grpo_rate, recipe.imitation, 1.0)

            def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, float], **_: Any) -> None:
                if "reward" in logs:
                    learner._record(
                        "grpo",
                        played,
                        reward=logs["reward"],
                        varied_groups=1 - logs["frac_reward_zero_std"],
                        entropy=logs["entropy"],
                    )
                    played.clear()
                    control.should_training_stop = learner.progress >= 1

        def deal(slot: int, member: int) -> Rollout:
            update = len(self.journal.updates)
            game = self.schedule.deal(update, slot, self.progress)
            played.append(game)
            return Rollout(game, self.agent.voice, self.schedule.dice(update, slot, member))

        groups = recipe.groups // self._world.num_processes
        config = configure(recipe, groups, self._batch, output_dir=str(self._folder))
        self._begin("grpo")
        kind = SharedPrefixTrainer if self.agent.shares else MenuTrainer
        kind(self.agent, deal, config, optimizers=(self.optimizer, None), callbacks=[Budget()]).train()

    def _begin(self, phase: Phase) -> None:
        self.optimizer = BatchedMuon(self._weights)
        if self._saved_optimizer and self.journal.count(phase):
            self.optimizer.load_state_dict(self._saved_optimizer)
        self._clock = time.monotonic()

    def _set_rate(self, phase: Phase, peak: float, start: float, end: float) -> None:
        left = (end - self.progress) / (end - start)
        for group in self.optimizer.param_groups:
            group["lr"] = peak * max(0.0, min(1, (self.journal.count(phase) + 1) / WARM_UP, left / COOL_DOWN))

    def _record(self, phase: Phase, games: Sequence[Game], **measures: float) -> None:
        journal, now = self.journal, time.monotonic()
        # Every process must see the same budget, or one would stop while the others wait for it.
        journal.seconds += processes.mean(now - self._clock, self.agent.model.device)
        transcripts = processes.joined(list(map(fingerprint, games)))
        if journal.transcripts is not None:
            journal.transcripts = list(dict.fromkeys([*journal.transcripts, *transcripts]))
        journal.episodes += len(transcripts)
        self._clock = now
        journal.updates.append(
            {"phase": phase, "episodes": journal.episodes, "seconds": round(journal.seconds, 2), **measures}
        )
        self._after_update(self)
