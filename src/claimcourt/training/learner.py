"""The two phases of learning under one budget: imitation, then GRPO."""

import time
from collections.abc import Callable, Sequence
from itertools import chain, islice
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

import torch
from accelerate import PartialState

from claimcourt.agents.baselines import Scripted
from claimcourt.agents.game import Game
from claimcourt.agents.local.agent import LocalAgent
from claimcourt.agents.local.notes import NotesCodec, takes_notes
from claimcourt.agents.local.quotes import QuotesCodec, has_manual
from claimcourt.training import imitation, processes, trees
from claimcourt.training.drills import MEMORY, Drills
from claimcourt.training.history import Phase, load_checkpoint
from claimcourt.training.muon import BatchedMuon
from claimcourt.training.recipe import Recipe
from claimcourt.training.schedule import Schedule, teacher
from claimcourt.training.seen import fingerprint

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
        codec = agent.codec
        self._drills = (
            [Drills(codec, g) for g in games if takes_notes(g)] if isinstance(codec, NotesCodec) else []
        )
        for game in games:
            game.abandon()
        self._world = PartialState()
        self._weights = [weight for weight in agent.model.parameters() if weight.requires_grad]
        self._trainer: Any = None
        self.history, self._saved = load_checkpoint(folder, agent.model)

    @property
    def progress(self) -> float:
        return self.history.progress(self.recipe)

    def learn(self) -> None:
        if self.progress < self.recipe.imitation:
            self._imitate()
        if self.progress < 1:
            self._reinforce()

    def _imitate(self) -> None:
        agent, recipe, world = self.agent, self.recipe, self._world
        self._begin("imitation")
        while self.progress < recipe.imitation:
            share = self.share(self.history.count("imitation"), self.spent(0.0, recipe.imitation))
            self.set_rate(recipe.imitation_rate * share)
            update, total = len(self.history.updates), 0.0
            slots = range(world.process_index, recipe.demonstrations, world.num_processes)
            games = [self.schedule.deal(update, slot, self.progress) for slot in slots]
            demonstrations = [
                self._demonstrate(game, self.schedule.rng(update, slot, "teacher"))
                for game, slot in zip(games, slots, strict=True)
            ]
            for start in range(0, len(slots), self._batch):
                examples = list(chain.from_iterable(demonstrations[start : start + self._batch]))
                total += sum(self._backward(examples, len(slots)))
            measures = {
                "loss": processes.mean(total / len(slots), agent.model.device),
                **self._drill(),
            }
            processes.average_gradients(agent.model)
            torch.nn.utils.clip_grad_norm_(self._weights, 1.0)
            self.optimizer.step()
            self.optimizer.zero_grad()
            self.record("imitation", games, **measures)

    def _demonstrate(self, game: Game, rng: Random) -> list[imitation.Example]:
        codec = self.agent.codec
        if isinstance(codec, QuotesCodec) and has_manual(game.episode.line):
            examples = trees.grow(game, codec, rng)
            next(Scripted(teacher).play([game]))
            return examples
        return [imitation.demonstrate(game, codec, teacher, rng)]

    def _drill(self) -> dict[str, float]:
        """Add the gradients of one update's reading drills, and learn from their losses which are hard."""
        if not self._drills:
            return {}
        recipe, difficulty, update = self.recipe, self.history.difficulty, len(self.history.updates)
        drills, rng = self._drills[update % len(self._drills)], self.schedule.rng(update, "drills")
        chosen = drills.draw(recipe.drill_tokens, self.progress / recipe.imitation, difficulty, rng)
        ours = range(self._world.process_index, len(chosen), self._world.num_processes)
        losses: list[tuple[int, float]] = []
        divisor = len(chosen) / self._world.num_processes
        for start in range(0, len(ours), self._batch):
            batch = ours[start : start + self._batch]
            each = iter(self._backward([example for n in batch for example in chosen[n].examples], divisor))
            losses += [(n, chosen[n].difficulty(sum(islice(each, len(chosen[n].examples))))) for n in batch]
        losses = sorted(processes.joined(losses))
        for n, loss in losses:
            name = chosen[n].name
            difficulty[name] = MEMORY * difficulty.get(name, loss) + (1 - MEMORY) * loss
        return {"reading_loss": fmean(loss for _, loss in losses)}

    def _backward(self, examples: Sequence[imitation.Example], divisor: float) -> list[float]:
        each: list[float] = []
        for part in imitation.parts(examples, self.agent.engines.limits.backward):
            losses = imitation.losses(self.agent.engine(), part)
            (losses.sum() / divisor).backward()
            each += losses.tolist()
        return each

    def _reinforce(self) -> None:
        from claimcourt.training.grpo import Updates

        groups = self.recipe.groups // self._world.num_processes
        trainer = self._trainer = Updates(self, groups, self._batch, output_dir=str(self._folder)).trainer
        self._begin("grpo", trainer.create_optimizer() if "optim" in self.recipe.grpo else None)
        trainer.optimizer = self.optimizer
        if "trainer" in self._saved:
            trainer.load_state_dict(self._saved["trainer"])
        trainer.train()

    def state_dict(self) -> dict[str, Any]:
        """What resuming needs beside the weights and the history."""
        parts = {"optimizer": self.optimizer, "trainer": self._trainer}
        return {name: part.state_dict() for name, part in parts.items() if part}

    def _begin(self, phase: Phase, optimizer: torch.optim.Optimizer | None = None) -> None:
        self.optimizer = optimizer or BatchedMuon(self._weights)
        if self._saved and self.history.count(phase):
            self.optimizer.load_state_dict(self._saved["optimizer"])
        self._clock, self._cpu_clock = time.monotonic(), time.process_time()

    def spent(self, start: float, end: float) -> float:
        """The share that is spent of the phase between these two points of the budget."""
        return (self.progress - start) / (end - start)

    @staticmethod
    def share(steps: int, spent: float) -> float:
        """Of the peak rate, after so many of a phase's steps."""
        return max(0.0, min(1, (steps + 1) / WARM_UP, (1 - spent) / COOL_DOWN))

    def set_rate(self, rate: float) -> None:
        for group in self.optimizer.param_groups:
            group["lr"] = rate

    def record(self, phase: Phase, games: Sequence[Game], **measures: float) -> None:
        history, now = self.history, time.monotonic()
        # Every process must see the same budget, or one would stop while the others wait for it.
        history.seconds += processes.mean(now - self._clock, self.agent.model.device)
        transcripts = processes.joined(list(map(fingerprint, games)))
        if history.transcripts is not None:
            history.transcripts = list(dict.fromkeys([*history.transcripts, *transcripts]))
        history.episodes += len(transcripts)
        self._clock = now
        measures["cpu_seconds"] = round(time.process_time() - self._cpu_clock, 3)
        history.updates.append(
            {"phase": phase, "episodes": history.episodes, "seconds": round(history.seconds, 2), **measures}
        )
        self._after_update(self)
        self._cpu_clock = time.process_time()
