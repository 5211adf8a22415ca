"""A whole training run: evaluate, learn, evaluate again, report."""

import os
import sys
from collections.abc import Callable
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState

from claimcourt.agents.local import model as models
from claimcourt.agents.local.adapter_info import AdapterInfo, read_adapter_info
from claimcourt.agents.local.agent import LocalAgent
from claimcourt.agents.local.device import best_device
from claimcourt.agents.local.memory import within_memory
from claimcourt.agents.local.provenance import Provenance, prompt_of
from claimcourt.errors import ClaimcourtError, needs_extra
from claimcourt.evaluation.metrics import Summary
from claimcourt.evaluation.runner import Settings, evaluate
from claimcourt.training import adapter
from claimcourt.training.folder import TrainingManifest, check_free, reserved
from claimcourt.training.learner import Learner
from claimcourt.training.monitor import Monitor
from claimcourt.training.outputs import write_outputs, write_task_report
from claimcourt.training.recipe import Recipe
from claimcourt.training.schedule import Schedule

UNTRAINED_READER_EPISODES = 40
"""Enough to show how far below blind a model starts, where every claim costs seconds of reading."""
_WAIT = timedelta(hours=12)  # the other processes wait while the main one evaluates


@within_memory()
def train(
    recipe: Recipe,
    out: str | Path,
    *,
    batch: int | None = None,
    env_url: str | None = None,
    wandb: str | None = None,
) -> tuple[Summary, Summary] | None:
    """Train into `out`, or resume there. The main process gets the first task's before and after.

    `batch` is how many episodes are held in memory at once. It does not change what is learned.
    """
    out, world = Path(out), PartialState(cpu=best_device().type == "cpu", timeout=_WAIT)
    if recipe.groups % world.num_processes or recipe.demonstrations % world.num_processes:
        raise ClaimcourtError(
            f"groups and demonstrations must be multiples of the {world.num_processes} processes."
        )
    _check_method_is_used(recipe)
    if recipe.grpo:  # refused now, and not after the imitation
        from claimcourt.training.config import configure

        configure(recipe, recipe.groups // world.num_processes, batch or 1, output_dir=str(out))
    schedule = Schedule(recipe, env_url)
    manifest = TrainingManifest.of(recipe, schedule.lines)
    check_free(out, manifest)
    agent = _agent(recipe, batch)
    world.wait_for_everyone()  # nothing is written until every process has looked at the folder

    def start(after_update: Callable[[Learner], None]) -> Learner:
        def confirming(learner: Learner) -> None:
            schedule.confirm()
            after_update(learner)
            schedule.confirm()  # the games of a probe

        world.wait_for_everyone()
        return Learner(agent, recipe, schedule, out, batch, confirming)

    if not world.is_main_process:
        start(lambda _: None).learn()
        return None
    info, tasks = _adapter_info(recipe, schedule, agent), ", ".join(recipe.tasks)
    print(f"Training {recipe.model} on {tasks} ({recipe.detail}, {agent.model.device}).", file=sys.stderr)
    with (
        reserved(out, manifest),
        closing(Monitor(out, info, wandb and _tracker(wandb, out, manifest))) as monitor,
    ):
        if not models.is_adapter(str(out)):
            adapter.save(agent.model, info, out)
        before = _evaluate(agent, recipe, out, "before", env_url)
        learner = start(monitor)  # until it has loaded the checkpoint, the weights are not worth saving
        try:
            learner.learn()
        except KeyboardInterrupt:
            adapter.save(agent.model, info, out)
            raise
        after = _evaluate(agent, recipe, out, "after", env_url)
        for number in range(1, len(recipe.tasks)):
            write_task_report(_task_folder(out, number), before[number], after[number])
        write_outputs(out, manifest, learner.history, before[0], after[0], _components(schedule))
    return before[0], after[0]


def _check_method_is_used(recipe: Recipe) -> None:
    """Where imitation alone is the default, a run would seem to have learned from a reward it never met."""
    chosen = {
        "reward": recipe.reward,
        "scale-rewards": recipe.scale_rewards,
        "grpo": recipe.grpo,
        "advantages": recipe.advantages == "exact",
    }
    if recipe.mode in ("notes", "quotes") and recipe.imitation == 1 and any(chosen.values()):
        raise ClaimcourtError(
            f"--{next(filter(chosen.get, chosen))} would have no effect, since {recipe.mode} mode learns by "
            "imitation alone by default; give an --imitation below 1."
        )


def _agent(recipe: Recipe, batch: int | None) -> LocalAgent:
    model, tokenizer = models.load(recipe.model, qlora=recipe.qlora, trainable=True)
    if not models.is_adapter(recipe.model):
        torch.manual_seed(recipe.seed)
        model = adapter.attach(model, recipe.rank, recipe.layers)
    return LocalAgent(model, tokenizer, recipe.mode, batch)


def _adapter_info(recipe: Recipe, schedule: Schedule, agent: LocalAgent) -> AdapterInfo:
    earlier = read_adapter_info(Path(recipe.model))
    tables = [line.digest for line in schedule.lines.values() if line.size("train") is not None]
    tables += earlier.tables if earlier else ()
    fields = recipe.model_dump(include={"detail", "mode", "qlora", "tasks"})
    prompts = [prompt_of(line, recipe.detail, agent.codec) for line in schedule.lines.values()]
    if earlier and earlier.mode == recipe.mode:
        prompts += [prompt for prompt in earlier.prompts if prompt not in prompts]
    return AdapterInfo(**fields, tables=tuple(dict.fromkeys(tables)), prompts=tuple(prompts))


def _evaluate(agent: LocalAgent, recipe: Recipe, out: Path, when: str, env_url: str | None) -> list[Summary]:
    """On every task. A run that is already on disk is not played again."""
    summaries = []
    most, earlier = recipe.eval_episodes, read_adapter_info(Path(recipe.model))
    if when == "before":
        if earlier:  # as it was trained, and not as it is about to be
            agent = agent.with_provenance(Provenance(Path(recipe.model), earlier))
        if (
            recipe.mode == "notes"
            and agent.model.device.type == "cpu"
            and not (earlier and earlier.mode == "notes")
        ):
            most = min(most, UNTRAINED_READER_EPISODES)
    for number, task in enumerate(recipe.tasks):
        folder = _task_folder(out, number) / when
        settings = Settings(
            agent=f"hf:{recipe.model if when == 'before' else out.name}",
            label=when,
            task=task,
            book=recipe.book,
            episodes=most,
            detail=recipe.detail,
            mode=recipe.mode,
        )
        summaries.append(evaluate(agent, settings, folder, env_url=env_url))
    return summaries


def _task_folder(out: Path, number: int) -> Path:
    return out / f"task-{number + 1}" if number else out


def _components(schedule: Schedule) -> list[str]:
    game = schedule.deal(None, 0)
    game.abandon()
    return list(game.observation.metadata["components"])


def _tracker(project: str, out: Path, manifest: TrainingManifest) -> Any:
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    with needs_extra("wandb"):
        import wandb
    return wandb.init(project=project, name=out.name, dir=out, config=manifest.recipe)
