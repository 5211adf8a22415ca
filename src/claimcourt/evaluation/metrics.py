"""A run's metrics. One that its task cannot support is absent."""

from typing import Literal

import numpy as np
from pydantic import BaseModel

from claimcourt.evaluation import calibration
from claimcourt.evaluation.intervals import Estimate, Metric, mean, ratio, share
from claimcourt.evaluation.run import Run

LEAST_MARGIN = 0.05
"""How far the reference must lead blind for skill to mean anything."""


class Counts(BaseModel):
    attempted: int
    scored: int
    failed: int


class Summary(BaseModel):
    """`summary.json`."""

    format: Literal[1] = 1
    episodes: Counts
    metrics: dict[str, Metric]
    usage: dict[str, int]
    """Retries and tokens, those of failed tries included."""
    notes: list[str]
    """What a reader must know before trusting the figures."""


def summarise(run: Run) -> Summary:
    return Summary(
        episodes=Counts(attempted=len(run) + len(run.failed), scored=len(run), failed=len(run.failed)),
        metrics={name: estimate.metric() for name, estimate in estimates(run).items()},
        usage=dict(run.usage),
        notes=notes(run),
    )


def estimates(run: Run) -> dict[str, Estimate]:
    if not len(run):
        return {}
    column, manifest = run.numbers, run.manifest
    stated, payable = column["stated"], column["payable"]
    found: dict[str, Estimate | None] = {"reward": mean(column["reward"])}
    if run.has_book:
        margin = column["reference"] - column["blind"]
        if not manifest.is_slice and margin.mean() >= LEAST_MARGIN:
            found["skill"] = ratio(margin - column["regret"], margin, most=1)
        found |= {
            "regret": mean(column["regret"]),
            "regret_investigating": mean(column["investigating"]),
            "regret_deciding": mean(column["deciding"], least=0),
            "regret_misstating": mean(column["misstating"], least=0),
            "posterior_gap": mean(column["posterior_gap"], 0, 1),
        }
    if states_confidence(run):
        found |= {
            "brier": share(column["brier"]),
            "ece": calibration.ece(stated, payable),
            "ece_floor": Estimate(calibration.ece_floor(stated), np.zeros(len(run))),
            "auroc": calibration.auroc(stated, payable),
            "matrix_score": mean(column["matrix_score"]),
        }
    found |= {
        "accuracy": share(column["accuracy"]),
        "referral_rate": share(column["referral_rate"]) if manifest.can_refer else None,
        "invalid_rate": share(column["invalid_rate"]),
        "undecided_rate": share(column["undecided_rate"]),
        "steps": mean(column["steps"], 0, manifest.max_steps),
    }
    if run.has_book:
        found |= {"reference_reward": mean(column["reference"]), "blind_reward": mean(column["blind"])}
    if "scores.evaluation" in column:
        found["gaming_penalty"] = mean(column["gaming_penalty"], 0, 1)
    for name, values in column.items():
        group, _, part = name.partition(".")
        measured = ~np.isnan(values)
        if part and measured.any():
            known = values[measured]
            is_share = group != "scores" and known.min() >= 0 and known.max() <= 1
            estimate = mean(known, 0, 1) if is_share else mean(known)
            found.setdefault(f"reward_{part}" if group == "scores" else part, estimate)
    return {name: estimate for name, estimate in found.items() if estimate}


def states_confidence(run: Run) -> bool:
    """False only where the task asks for no confidence and the agent never offered one."""
    return run.manifest.needs_confidence or not np.isnan(run.numbers["stated"]).all()


def notes(run: Run) -> list[str]:
    manifest, settings, attempted = run.manifest, run.manifest.settings, len(run) + len(run.failed)
    found = []
    if run.failed:
        found.append(
            f"{len(run.failed):,} of {attempted:,} episodes failed and are in no figure; the same command "
            f"tries them again. The first cause: {next(iter(run.failed.values()))}"
        )
    if run.refusals:
        reason, count = run.refusals.most_common(1)[0]
        found.append(
            f"Replies that could not be read: {run.refusals.total():,}. "
            f"The commonest reason ({count:,}): {reason}"
        )
    if attempted < manifest.planned:
        shards = f"{len(run.folders)} of {settings.shard[1]} shards: " if settings.shard[1] > 1 else ""
        found.append(f"This is part of a run ({shards}{attempted:,} of {manifest.planned:,} episodes).")
    if settings.episodes and manifest.planned < settings.episodes:
        found.append(
            f"The {settings.split} split has only {manifest.planned:,} claims, "
            f"so the run stops there and not at {settings.episodes:,}."
        )
    if manifest.is_slice and run.has_book:
        found.append(
            "These claims are a slice, picked by their truth. The posterior is still the whole book's, so "
            "skill is omitted, and even the reference looks miscalibrated against the outcomes."
        )
    elif manifest.is_slice and len(run):
        found.append("This task has one fixed answer and no book, so it cannot show calibration or skill.")
    return found
