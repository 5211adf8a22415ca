"""A run's metrics. One that its task cannot support is absent."""

from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from claimcourt.agents.probabilities import TOKENS
from claimcourt.evaluation import calibration, incomplete, recalibration
from claimcourt.evaluation.intervals import (
    Clusters,
    Estimate,
    Metric,
    among,
    controlled,
    distinct,
    mean,
    ratio,
    share,
)
from claimcourt.evaluation.run import Run
from claimcourt.world.world import Floats

CLEAR_MARGIN, LEAST_MARGIN = 0.05, 1e-6
"""How far the reference must lead blind for skill to mean anything: if the lead holds luck, and if not."""
CONTROLLED_FROM = 50
"""The claims from which skill's interval allows for how many findings they had."""
STATED = "stated"
_UNBOUNDED = ("right_auroc", "recalibration_gain")
"""The worst and best stand-ins for failed episodes do not bound these."""


class Counts(BaseModel):
    attempted: int
    scored: int
    failed: int


class Subset(BaseModel):
    episodes: int
    metrics: dict[str, Metric]


class Summary(BaseModel):
    """`summary.json`."""

    format: Literal[1, 2] = 2
    agent: str | None = None
    label: str | None = None
    task: str | None = None
    seed: int | None = None
    """That of the claims. Format 1 names neither it nor the agent."""
    training_seed: int | None = None
    """Where `claimcourt train` made the agent."""
    episodes: Counts
    metrics: dict[str, Metric]
    decided: Subset | None = None
    """The same over the episodes that it decided, where those are some and not all."""
    ways: dict[str, Subset] = {}
    """Each way of asking how sure it is, over the episodes that have them all."""
    usage: dict[str, int]
    """Retries and tokens, those of failed tries included."""
    notes: list[str]
    """What a reader must know before trusting the figures."""


def summarise(run: Run) -> Summary:
    manifest = run.manifest
    return Summary(
        agent=manifest.settings.agent,
        label=manifest.settings.label,
        task=manifest.task_id,
        seed=manifest.settings.seed,
        training_seed=manifest.training_seed,
        episodes=Counts(attempted=attempted(run), scored=len(run), failed=len(run.failed)),
        metrics={name: estimate.metric() for name, estimate in estimates(run).items()},
        decided=decided(run),
        ways=ways(run),
        usage=dict(run.usage),
        notes=notes(run),
    )


def decided(run: Run) -> Subset | None:
    kept = run.picked(run.numbers["undecided_rate"] == 0) if len(run) else run
    if len(kept) in (0, attempted(run)):
        return None
    return Subset(episodes=len(kept), metrics={name: e.metric() for name, e in estimates(kept).items()})


def ways(run: Run) -> dict[str, Subset]:
    if not len(run) or not (given := _has_every_way(run)).any():
        return {}
    kept = run.picked(given)
    clusters = clusters_of(kept)
    return {
        name: Subset(
            episodes=len(kept),
            metrics={k: replace(e, clusters=clusters).metric() for k, e in _way(kept, name).items() if e},
        )
        for name in (STATED, *_other_ways(run))
    }


def _has_every_way(run: Run) -> NDArray[np.bool_]:
    return np.asarray(~np.isnan([_asked(run, way) for way in (STATED, *_other_ways(run))]).any(axis=0))


def _other_ways(run: Run) -> list[str]:
    return [name.removeprefix("ways.") for name in run.numbers if name.startswith("ways.")]


def _asked(run: Run, way: str) -> Floats:
    return run.numbers[STATED if way == STATED else f"ways.{way}"]


def _way(run: Run, way: str) -> dict[str, Estimate | None]:
    """The measures of one way's probability that the claim is payable."""
    asked, payable, posterior = _asked(run, way), run.numbers["payable"], run.numbers.get("posterior")
    clusters = clusters_of(run)
    found = calibration.judged(asked, payable, posterior, clusters)
    if not run.manifest.is_slice and distinct_claims(run) >= recalibration.FEWEST:
        # Against the posterior the gain has the same expectation, and none of the outcomes' luck.
        truth = payable if posterior is None else posterior
        before, after = (
            calibration.distance(each, truth) ** 2
            for each in (asked, recalibration.recalibrated(asked, payable, clusters))
        )
        found["recalibration_gain"] = mean(before - after, -1, 1)
    return {"posterior_gap": found.pop("gap"), **found}


def attempted(run: Run) -> int:
    return len(run) + len(run.failed)


def estimates(run: Run) -> dict[str, Estimate]:
    """Failed episodes count at their worst in each value, and its interval reaches to their best."""
    if not len(run):
        return {}
    if not run.failed:
        return _estimates(run, states_confidence(run))
    worst, best = (
        _estimates(filled(run), states_confidence(run))
        for filled in (incomplete.at_worst, incomplete.at_best)
    )
    return {
        name: estimate.or_else(best[name])
        for name, estimate in worst.items()
        if not name.endswith(_UNBOUNDED)
    }


def _estimates(run: Run, with_confidence: bool) -> dict[str, Estimate]:
    column, manifest, clusters = run.numbers, run.manifest, clusters_of(run)
    found: dict[str, Estimate | None] = {"reward": mean(column["reward"])}
    if run.has_book:
        least = 0 if run.is_priced else -np.inf
        losses = {
            "regret": mean(column["regret"], least),
            "regret_investigating": mean(column["investigating"], least),
            "regret_deciding": mean(column["deciding"], least=0),
            "regret_misstating": mean(column["misstating"], least=0),
        }
        if not manifest.is_slice and _reference_leads(run):
            found["skill"] = skill(run)
        found |= {name: replace(estimate, is_skewed=True) for name, estimate in losses.items()}
    if with_confidence:
        found |= _way(run, STATED)
        found["matrix_score"] = mean(column["matrix_score"])
        chance = column.get("chance_right")
        exact = None if chance is None or np.isnan(chance).any() else chance
        right = calibration.judged(column["confidence"], column["accuracy"], exact, clusters)
        for prefix, each in {"right": right, **{way: _way(run, way) for way in _other_ways(run)}}.items():
            found |= {f"{prefix}_{name}": estimate for name, estimate in each.items()}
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
    kept = {name: replace(estimate, clusters=clusters) for name, estimate in found.items() if estimate}
    for name, values in column.items():
        group, _, part = name.partition(".")
        measured = ~np.isnan(values)
        if group in ("scores", "components") and measured.any():
            known = values[measured]
            is_share = group != "scores" and known.min() >= 0 and known.max() <= 1
            estimate = mean(known, *((0, 1) if is_share else ()), clusters=among(clusters, measured))
            kept.setdefault(f"reward_{part}" if group == "scores" else part, estimate)
    return kept


def skill(run: Run) -> Estimate:
    """Most regret falls on claims with many findings, and the book says how many there should have been."""
    column = run.numbers
    margin, excess = column["reference"] - column["blind"], column.get("excess_findings")
    plain = replace(ratio(margin - column["regret"], margin, most=1), is_skewed=True)
    if excess is None or np.isnan(excess).any() or distinct_claims(run) < CONTROLLED_FROM:
        return plain
    return controlled(plain, excess)


def clusters_of(run: Run) -> Clusters | None:
    return numbered(run.words["repeats"]) if len(run) else None


def numbered(repeats: NDArray[np.object_]) -> Clusters | None:
    """None where no claim is repeated."""
    if not repeats.any():
        return None
    _, shared = np.unique(repeats.astype(str), return_inverse=True)
    return np.where(repeats == "", len(repeats) + np.arange(len(repeats)), shared)


def distinct_claims(run: Run) -> int:
    return distinct(clusters_of(run), np.ones(len(run), dtype=bool))


def _lead(run: Run) -> float:
    return float((run.numbers["reference"] - run.numbers["blind"]).mean())


def _reference_leads(run: Run) -> bool:
    return _lead(run) >= (LEAST_MARGIN if run.is_priced else CLEAR_MARGIN)


def states_confidence(run: Run) -> bool:
    """False only where the task asks for no confidence and the agent never offered one."""
    return run.manifest.needs_confidence or not np.isnan(run.numbers["stated"]).all()


def notes(run: Run) -> list[str]:
    manifest, settings, tried = run.manifest, run.manifest.settings, attempted(run)
    found = []
    if run.failed:
        found.append(
            f"The run is incomplete: {len(run.failed):,} of {tried:,} episodes failed. Each value "
            "counts them at their worst, and its interval reaches to their best. The same eval command "
            f"tries them again. The first cause: {next(iter(run.failed.values()))}"
        )
    if run.refusals:
        reason, count = run.refusals.most_common(1)[0]
        found.append(
            f"Replies that could not be read: {run.refusals.total():,}. "
            f"The commonest reason ({count:,}): {reason}"
        )
    if len(run) and not run.numbers["undecided_rate"].all():
        others = _other_ways(run)
        if settings.logprobs and TOKENS not in others:
            found.append(
                "No reply came with the token probabilities of its decision, so they are not measured."
            )
        if others and not _has_every_way(run).any():
            found.append(f"No episode has all of {STATED}, {', '.join(others)}, so no table compares them.")
    if tried < manifest.planned:
        shards = f"{len(run.folders)} of {settings.shard[1]} shards: " if settings.shard[1] > 1 else ""
        found.append(f"This is part of a run ({shards}{tried:,} of {manifest.planned:,} episodes).")
    if settings.episodes and manifest.planned < settings.episodes:
        found.append(
            f"The {settings.split} split has only {manifest.planned:,} claims, "
            f"so the run stops there and not at {settings.episodes:,}."
        )
    if (claims := distinct_claims(run)) < len(run):
        found.append(
            f"The {len(run):,} episodes are copies of {claims:,} distinct claims, "
            "and every interval counts each of those once."
        )
    if run.has_book and not run.is_priced:
        found.append(
            "Episodes from before release 0.3 have no price for each move, so regret is measured by routes: "
            "the reference's reward less the agent's. It holds luck, and may be negative."
        )
    if manifest.is_slice and run.has_book:
        found.append(
            "These claims are a slice, picked by their truth. The posterior is still the whole book's, so "
            "skill is omitted, and even the reference looks miscalibrated against the outcomes. Regret "
            "and the reference's reward also take each claim for any of the book's, so they do not add up to "
            "the reward."
        )
    elif manifest.is_slice and len(run):
        found.append("This task has one fixed answer and no book, so it cannot show calibration or skill.")
    elif run.has_book and not _reference_leads(run):
        found.append("Skill is omitted: on these claims the reference does not clearly lead blind.")
    elif run.has_book and _lead(run) < CLEAR_MARGIN:
        found.append(
            f"The reference leads blind by only {_lead(run):.2g} a claim, as it does where fraud is rare, "
            "so a few needless checks take skill far below 0. Regret says what they cost."
        )
    return found
