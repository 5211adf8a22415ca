"""`claimcourt train`."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from claimcourt.cli.options import TASK
from claimcourt.errors import ClaimcourtError, needs_extra, quoted

_HEADLINES = ("reward", "skill", "posterior_gap", "ece", "auroc", "accuracy")


def command(
    out: Annotated[Path, Option(help="The run's folder. The same command on the same folder resumes.")],
    model: Annotated[
        str | None,
        Option(help="A hub name, a model folder or an earlier run. Default: one to suit the machine."),
    ] = None,
    task: Annotated[
        list[str] | None,
        Option(help=f"{TASK} Repeat for several. Default: docket."),
    ] = None,
    minutes: Annotated[float | None, Option(help="Train for this long.")] = None,
    episodes: Annotated[
        int | None,
        Option(help="Or for this many episodes, in whole updates. Default: to suit the mode."),
    ] = None,
    imitation: Annotated[
        float | None, Option(help="The share of that spent imitating; GRPO has the rest.")
    ] = None,
    seed: Annotated[int | None, Option(help="Of the adapter, the training claims and the sampling.")] = None,
    detail: Annotated[str | None, Option(help="brief (the default on a CPU) or full.")] = None,
    mode: Annotated[
        str | None,
        Option(
            help="menu picks actions; notes also reads each paper (the default in full); "
            "quotes also copies a manual's rates (the default on unseen books); free writes JSON."
        ),
    ] = None,
    reward: Annotated[
        str | None, Option(help="GRPO's reward: a scheme, or py:module:function. Default: expected.")
    ] = None,
    advantages: Annotated[
        str | None,
        Option(
            help="exact prices every move (the default in brief); group is plain GRPO, which any of its "
            "options selects."
        ),
    ] = None,
    book: Annotated[str | None, Option(metavar="FILE", help="A book with your own rates.")] = None,
    curriculum: Annotated[
        bool, Option("--curriculum", help="Easy, medium, hard, then the whole docket.")
    ] = False,
    eval_episodes: Annotated[int | None, Option(help="Test claims, before and after. Default: 400.")] = None,
    qlora: Annotated[bool, Option("--qlora", help="Hold the model in 4 bits.")] = False,
    rank: Annotated[int | None, Option(help="LoRA's rank.")] = None,
    layers: Annotated[int | None, Option(help="Adapt only this many of the top blocks.")] = None,
    demonstrations: Annotated[int | None, Option(help="Claims in an imitation update.")] = None,
    drill_tokens: Annotated[int | None, Option(help="In notes mode, tokens of drills in an update.")] = None,
    imitation_rate: Annotated[float | None, Option(help="Imitation's peak learning rate.")] = None,
    groups: Annotated[int | None, Option(help="Claims in a GRPO update.")] = None,
    generations: Annotated[int | None, Option(help="Episodes sampled on each.")] = None,
    temperature: Annotated[float | None, Option(help="Of that sampling.")] = None,
    grpo_rate: Annotated[float | None, Option(help="GRPO's peak learning rate.")] = None,
    scale_rewards: Annotated[
        bool, Option("--scale-rewards", help="Divide advantages by the group's deviation.")
    ] = False,
    grpo: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUE", help="A setting of TRL's GRPOConfig. Repeat for several."),
    ] = None,
    batch: Annotated[int | None, Option(min=1, help="Episodes in memory at once.")] = None,
    env_url: Annotated[str | None, Option(help="Play on this claimcourt server.")] = None,
    wandb: Annotated[str | None, Option(metavar="PROJECT", help="Log to Weights & Biases.")] = None,
) -> None:
    """Train a model to decide claims and be calibrated, and report on it before and after."""
    given: dict[str, Any] = {**locals(), "tasks": task or None, "grpo": dict(map(_setting, grpo or ()))}

    if sys.stderr.isatty():
        print("Loading torch...", file=sys.stderr)
    from claimcourt.agents.local.adapter_info import read_adapter_info
    from claimcourt.inputs import validated

    with needs_extra("train"):
        from claimcourt.training.recipe import Recipe
        from claimcourt.training.run import train
    chosen = {name: given[name] for name in Recipe.model_fields if given[name] is not None}
    recipe = validated(Recipe, {name: value for name, value in chosen.items() if value is not False})
    try:
        summaries = train(recipe, out, batch=batch, env_url=env_url, wandb=wandb)
    except KeyboardInterrupt:
        if read_adapter_info(out):
            told = f"`--agent hf:{out}` plays the adapter so far; the same command resumes."
            print(f"\nStopped. {told}", file=sys.stderr)
        raise Exit(130) from None
    if summaries:
        before, after = (summary.metrics for summary in summaries)
        print(f"{'':<16}{'before':>8}{'after':>8}")
        print(f"{'claims':<16}" + "".join(f"{summary.episodes.attempted:>8}" for summary in summaries))
        for name in _HEADLINES:
            if name in before and name in after:
                print(f"{name:<16}{before[name].value:>8.3f}{after[name].value:>8.3f}")
        print(f"Report: {out / 'report.html'}")


def _setting(text: str) -> tuple[str, Any]:
    """A value is JSON, Python's True, False or None, or else a word."""
    name, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise ClaimcourtError(f"--grpo should be NAME=VALUE, such as beta=0.1, and not {quoted(text)}.")
    try:
        return name, json.loads({"True": "true", "False": "false", "None": "null"}.get(value, value))
    except (ValueError, RecursionError):
        return name, value
