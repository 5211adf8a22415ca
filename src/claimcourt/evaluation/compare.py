"""From folders to runs: shards are merged, and agents are paired on the claims that they share."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel

from claimcourt.errors import ClaimcourtError
from claimcourt.evaluation import store
from claimcourt.evaluation.intervals import Estimate, Metric
from claimcourt.evaluation.manifest import Manifest
from claimcourt.evaluation.metrics import attempted, estimates, notes
from claimcourt.evaluation.pooling import Pool, pools
from claimcourt.evaluation.run import Run, read_run

# These change who plays, what it is shown or how many it plays, and leave each claim as it is.
_FREE = (
    "agent", "weights", "mode", "endpoint", "native_tools", "temperature", "max_tokens", "samples",
    "logprobs", "detail", "manual", "episodes", "shard", "seed",
)  # fmt: skip


class Member(BaseModel):
    """One of the runs behind an agent's figures."""

    folders: list[str]
    agent: str
    seed: int
    training_seed: int | None
    claims: int
    failed: int
    metrics: dict[str, Metric]


class Comparison(BaseModel):
    """`comparison.json`: each agent's metrics by its label, on the claims that all of them attempted."""

    format: Literal[1, 2] = 2
    claims: int
    failed: int = 0
    """The episodes that failed, over all of the runs."""
    runs: dict[str, dict[str, Metric]]
    """Pooled, where an agent has several runs."""
    differences: dict[str, dict[str, Metric]]
    """The last agent less each earlier one, claim by claim."""
    notes: list[str]
    members: dict[str, list[Member]] = {}
    """Each agent's runs. Format 1 has none, and never pools."""

    @property
    def is_pooled(self) -> bool:
        return any(len(members) > 1 for members in self.members.values())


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


def paired(agents: Sequence[Pool]) -> list[Pool]:
    """The agents, each cut down to the claims that all of them attempted. One that failed is not let off.

    Regret is measured in one way for them all.
    """
    if _mixes_regrets(agents):
        agents = [replace(agent, runs=[run.by_routes() for run in agent.runs]) for agent in agents]
    scored = ({seed for run in agent.runs for seed in run.seeds.tolist()} for agent in agents)
    if len(agents) > 1 and not set.intersection(*scored):
        labels = " and ".join(agent.label for agent in agents)
        seeds = {run.manifest.settings.seed for agent in agents for run in agent.runs}
        why = "they differ in seed, and " * (len(seeds) > 1)
        raise ClaimcourtError(f"{labels} cannot be compared: {why}there is no claim that all of them scored.")
    shared = set.intersection(*(agent.claims for agent in agents))
    cut = [[_within(run, shared) for run in agent.runs] for agent in agents]
    return [
        replace(agent, runs=[run for run in runs if attempted(run)] or runs[:1])
        for agent, runs in zip(agents, cut, strict=True)
    ]


def _within(run: Run, claims: set[int]) -> Run:
    failed = {seed: reason for seed, reason in run.failed.items() if seed in claims}
    keep = np.isin(run.seeds, list(claims))
    return replace(run if keep.all() else run.where(keep), failed=failed)


def _mixes_regrets(agents: Sequence[Pool]) -> bool:
    return len({run.is_priced for agent in agents for run in agent.runs if run.has_book}) > 1


def compare(runs: Sequence[Run], *, pool: bool = True) -> Comparison:
    """Unless `pool` is false, the runs that differ only in a seed count as one agent."""
    agents = pools(runs, pool)
    shared = paired(agents)
    scored = {agent.label: agent.estimates() for agent in shared}
    metrics = {label: _metrics(found) for label, found in scored.items()}
    *earlier, (_, last) = scored.items()
    claims = len(shared[0].claims)
    return Comparison(
        claims=claims,
        failed=sum(len(run.failed) for run in runs),
        runs=metrics,
        differences={
            label: {
                name: (estimate - found[name]).metric()
                for name, estimate in last.items()
                # A measure that only some episodes have cannot be paired.
                if name in found and len(estimate.influence) == len(found[name].influence) == claims
            }
            for label, found in earlier
        },
        notes=_notes(agents, claims),
        members={
            agent.label: [
                _member(run, _metrics(estimates(run)) if len(agent.runs) > 1 else metrics[agent.label])
                for run in agent.runs
            ]
            for agent in shared
        },
    )


def _metrics(found: Mapping[str, Estimate]) -> dict[str, Metric]:
    return {name: estimate.metric() for name, estimate in found.items()}


def _member(run: Run, metrics: dict[str, Metric]) -> Member:
    return Member(
        folders=list(map(str, run.folders)),
        agent=run.manifest.settings.agent,
        seed=run.manifest.settings.seed,
        training_seed=run.manifest.training_seed,
        claims=attempted(run),
        failed=len(run.failed),
        metrics=metrics,
    )


def _notes(agents: Sequence[Pool], claims: int) -> list[str]:
    runs = [run for agent in agents for run in agent.runs]
    said = [(run, note) for run in runs for note in notes(run)]
    times = Counter(note for _, note in said)
    told = list(
        dict.fromkeys(note if times[note] == len(runs) else f"{run.label}: {note}" for run, note in said)
    )
    if any(len(agent.claims) != claims for agent in agents):
        told.append(f"Every figure is for the claims that all of the agents attempted: {claims:,}.")
    if _mixes_regrets(agents):
        told.append("So that the runs compare, regret and skill are measured by routes for all of them.")
    if len(runs) > len(agents):
        told += [
            f"{agent.label} is one trained model, so its intervals leave out how training varies by seed."
            for agent in agents
            if agent.runs[0].manifest.origin and len(agent.replicates) == 1
        ]
    return told
