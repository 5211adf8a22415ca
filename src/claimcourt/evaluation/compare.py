"""From folders to runs: shards are merged, and different runs are paired on the claims that they share."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce
from itertools import combinations
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel

from claimcourt.errors import ClaimcourtError
from claimcourt.evaluation import store
from claimcourt.evaluation.intervals import Metric
from claimcourt.evaluation.manifest import Manifest
from claimcourt.evaluation.metrics import attempted, estimates, notes
from claimcourt.evaluation.run import Run, read_run

# These change who plays, what it is shown or how long it goes on, and leave each seed's claim as it is.
_FREE = (
    "agent", "weights", "mode", "endpoint", "native_tools", "temperature", "max_tokens",
    "detail", "manual", "episodes", "shard",
)  # fmt: skip


class Comparison(BaseModel):
    """`comparison.json`: each run's metrics by its label, on the claims that all of them attempted."""

    format: Literal[1] = 1
    claims: int
    failed: int = 0
    """The episodes that failed, over all of the runs."""
    runs: dict[str, dict[str, Metric]]
    differences: dict[str, dict[str, Metric]]
    """The last run less each earlier one, claim by claim."""
    notes: list[str]


def open_runs(folders: Iterable[str | Path]) -> list[Run]:
    """One run for each folder or set of shards, in the order given. Refuses those that cannot be compared."""
    distinct = {Path(folder).resolve(): Path(folder) for folder in folders}
    manifests = {folder: store.read_manifest(folder) for folder in distinct.values()}
    if not manifests:
        raise ClaimcourtError("Name at least one run's folder.")
    for one, other in combinations(manifests, 2):  # what one run does not record may differ between others
        if difference := manifests[one].difference(manifests[other], allowed=_FREE):
            raise ClaimcourtError(f"{one} and {other} cannot be compared: they differ in {difference}.")
    groups: list[dict[Path, Manifest]] = []
    for folder, manifest in manifests.items():
        if not (folder / store.EPISODES).exists():  # or a report of nothing would replace the real one
            raise ClaimcourtError(f"{folder} has lost its {store.EPISODES}, so there is nothing to score.")
        group = next((g for g in groups if all(_siblings(manifest, m) for m in g.values())), None)
        if group is None:
            groups.append({folder: manifest})
        else:
            group[folder] = manifest
    runs = []
    for group in groups:
        shards, manifest = list(group), next(iter(group.values()))
        runs.append(read_run(shards, manifest, store.records(shards, manifest)))
    return _told_apart(runs)


def _siblings(one: Manifest, other: Manifest) -> bool:
    """Whether they are two shards of one run. Each may have had a server of its own."""
    (index, count), (other_index, other_count) = one.settings.shard, other.settings.shard
    return count == other_count and index != other_index and not one.difference(other, ("shard", "endpoint"))


def _told_apart(runs: Sequence[Run]) -> list[Run]:
    for labels in (
        [run.label for run in runs],
        [run.folders[0].resolve().name for run in runs],
        [str(run.folders[0]) for run in runs],
    ):
        if len(set(labels)) == len(runs):
            break
    return [replace(run, label=label) for run, label in zip(runs, labels, strict=True)]


def paired(runs: Sequence[Run]) -> list[Run]:
    """The runs, each cut down to the claims that all of them attempted. One that failed is not let off.

    Regret is measured in one way for them all.
    """
    if _mixes_regrets(runs):
        runs = [run.by_routes() for run in runs]
    if len(runs) > 1 and not len(reduce(np.intersect1d, (run.seeds for run in runs))):
        labels = " and ".join(run.label for run in runs)
        raise ClaimcourtError(f"{labels} cannot be compared: there is no claim that all of them scored.")
    shared = set.intersection(*({*run.seeds.tolist(), *run.failed} for run in runs))
    return [
        replace(
            run.where(np.isin(run.seeds, list(shared))),
            failed={seed: reason for seed, reason in run.failed.items() if seed in shared},
        )
        if attempted(run) > len(shared)
        else run
        for run in runs
    ]


def _mixes_regrets(runs: Sequence[Run]) -> bool:
    return len({run.is_priced for run in runs if run.has_book}) > 1


def compare(runs: Sequence[Run]) -> Comparison:
    shared = paired(runs)
    scored = {run.label: estimates(run) for run in shared}
    *earlier, (_, last) = scored.items()
    claims = attempted(shared[0])
    told = [f"{run.label}: {note}" if earlier else note for run in runs for note in notes(run)]
    if any(attempted(run) != claims for run in runs):
        told.append(f"Every figure is for the claims that all of the runs attempted: {claims:,}.")
    if _mixes_regrets(runs):
        told.append("So that the runs compare, regret and skill are measured by routes for all of them.")
    return Comparison(
        claims=claims,
        failed=sum(len(run.failed) for run in runs),
        runs={label: {name: e.metric() for name, e in found.items()} for label, found in scored.items()},
        differences={
            label: {
                name: (estimate - found[name]).metric()
                for name, estimate in last.items()
                # A measure that only some episodes have cannot be paired.
                if name in found and len(estimate.influence) == len(found[name].influence) == claims
            }
            for label, found in earlier
        },
        notes=told,
    )
