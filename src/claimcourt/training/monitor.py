"""What happens between updates: the progress bar, probes, checkpoints and W&B."""

import sys
import time
from pathlib import Path
from statistics import fmean
from typing import Any

from tqdm import tqdm

from claimcourt.agents.local.adapter_info import AdapterInfo
from claimcourt.training import adapter
from claimcourt.training.history import save_checkpoint
from claimcourt.training.learner import Learner

CHECKPOINT_SECONDS = 20
PROBES = 8
PROBE_EPISODES = 128
READING_PROBE_EPISODES = 8  # each reads a thousand tokens of papers


class Monitor:
    def __init__(self, folder: Path, info: AdapterInfo, tracker: Any = None) -> None:
        self._folder, self._info, self._tracker = folder, info, tracker
        self._saved = 0.0
        self._bar: Any = None

    def __call__(self, learner: Learner) -> None:
        history, progress = learner.history, min(1.0, learner.progress)
        measures = dict(history.updates[-1])
        handover = measures["phase"] == "imitation" and progress >= learner.recipe.imitation
        if handover or progress == 1 or _probe_due(learner, progress):
            measures |= {f"probe/{name}": value for name, value in self._probe(learner, progress).items()}
        if handover or progress == 1 or time.monotonic() - self._saved > CHECKPOINT_SECONDS:
            adapter.save(learner.agent.model, self._info, self._folder)
            save_checkpoint(self._folder, history, learner.agent.model, learner.state_dict())
            self._saved = time.monotonic()
        if self._tracker:
            self._tracker.log(measures, step=len(history.updates))
        self._show(learner, progress)

    def close(self) -> None:
        if self._bar:
            self._bar.close()
        if self._tracker:
            self._tracker.finish()

    def _probe(self, learner: Learner, progress: float) -> dict[str, float]:
        slots = range(_probe_size(learner))
        games = list(learner.agent.play(learner.schedule.deal(None, slot) for slot in slots))
        measures = {"reward": fmean(game.observation.metadata["score"] for game in games)}
        cases = [game.episode.case for game in games]
        best = [case.plan.ending(case.findings).reward for case in cases if case.plan]
        if all(game.episode.scheme == "expected" and not game.own_reward for game in games):
            measures["reference"] = fmean(best)
        learner.history.probes.append(
            {"progress": progress, "episodes": learner.history.episodes, **measures}
        )
        return measures

    def _show(self, learner: Learner, progress: float) -> None:
        if self._bar is None:
            self._bar = tqdm(
                desc=learner.history.updates[-1]["phase"],
                total=1.0,
                initial=progress,
                bar_format="{desc:>9} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}",
                mininterval=0.2 if sys.stderr.isatty() else 20,
                miniters=0,
            )
        history = learner.history
        self._bar.set_description_str(history.updates[-1]["phase"], refresh=False)
        self._bar.set_postfix_str(
            f"{history.episodes:,} episodes, greedy reward {history.probes[-1]['reward']:.3f}", refresh=False
        )
        self._bar.update(progress - self._bar.n)
        if progress == 1:
            self._bar.close()


def _probe_size(learner: Learner) -> int:
    recipe = learner.recipe
    most = READING_PROBE_EPISODES if recipe.mode == "notes" else PROBE_EPISODES
    return min(most, recipe.eval_episodes, 2 * learner.capacity)


def _probe_due(learner: Learner, progress: float) -> bool:
    """Evenly through the run, but never so often that probing rivals learning."""
    if not learner.history.probes:
        return True
    last = learner.history.probes[-1]
    learned = learner.history.episodes - last["episodes"]
    return int(progress * PROBES) > int(last["progress"] * PROBES) and learned >= 4 * _probe_size(learner)
