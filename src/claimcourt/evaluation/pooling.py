"""From runs to agents: the runs that differ only in a seed are pooled."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from os.path import commonprefix
from pathlib import Path
from string import digits

import numpy as np

from claimcourt.evaluation.intervals import Estimate, pooled
from claimcourt.evaluation.metrics import estimates, numbered
from claimcourt.evaluation.run import Run, joined

_HOW_PLAYED = {"mode", "native_tools", "temperature", "max_tokens", "samples", "detail", "manual"}
_OF_TRAINING = ("before", "after")
"""The labels that `train` gives, which name no agent."""
_SEED_AT_END = re.compile(r"(?:seed|(?<![a-z])s)?[-_= ]?\d*$", re.IGNORECASE)


@dataclass(frozen=True)
class Pool:
    """The runs of one agent."""

    label: str
    runs: Sequence[Run]

    @property
    def claims(self) -> set[int]:
        return {seed for run in self.runs for seed in run.attempted_seeds.tolist()}

    @property
    def replicates(self) -> list[Run]:
        """One for each trained model or repeated play. One model's runs on other claims are joined."""
        groups: dict[Hashable, list[dict[int, Run]]] = defaultdict(list)
        for run in self.runs:
            seed, plays = run.manifest.settings.seed, groups[_model(run)]
            if all(seed in play for play in plays):
                plays.append({})
            next(play for play in plays if seed not in play)[seed] = run
        return [joined(list(play.values())) for plays in groups.values() for play in plays]

    def estimates(self) -> dict[str, Estimate]:
        """The mean over replicates. A measure that only some episodes have is not pooled."""
        replicates = self.replicates
        if len(replicates) == 1:
            return estimates(replicates[0])
        seeds = np.array(sorted(self.claims))
        repeats = np.full(len(seeds), "", dtype=object)
        for run in filter(len, replicates):
            repeats[seeds.searchsorted(run.seeds)] = run.words["repeats"]
        found = [(estimates(run), seeds.searchsorted(run.attempted_seeds)) for run in replicates]
        return {
            name: pooled([(each[name], rows) for each, rows in found], len(seeds), numbered(repeats))
            for name in found[0][0]
            if all(name in each and len(each[name].influence) == len(rows) for each, rows in found)
        }


def pools(runs: Sequence[Run], pool: bool = True) -> list[Pool]:
    """In the order of their first runs. Without `pool`, each run is an agent of its own."""
    groups: list[list[Run]] = []
    for run in runs:
        group = next((g for g in groups if pool and all(_same_agent(run, other) for other in g)), None)
        if group is None:
            groups.append([run])
        else:
            group.append(run)
    if len(groups) == len(runs):
        return [Pool(run.label, [run]) for run in runs]
    named = [_names(group) for group in groups]
    firsts = [names[0] for names in named]
    labels = [names[firsts.count(names[0]) > 1] for names in named]
    if len(set(labels)) < len(labels):
        labels = [str(group[0].folders[0]) for group in groups]
    return [Pool(label, group) for label, group in zip(labels, groups, strict=True)]


def _same_agent(one: Run, other: Run) -> bool:
    """Two plays of one model on the same claims are compared, unless a label says that they are one agent."""
    ours, theirs = one.manifest.settings, other.manifest.settings
    if ours.model_dump(include=_HOW_PLAYED) != theirs.model_dump(include=_HOW_PLAYED):
        return False
    if _own_label(one) or _own_label(other):
        return ours.label == theirs.label
    if _model(one) == _model(other):
        return ours.seed != theirs.seed or ours.label == theirs.label == "before"
    origin, other_origin = one.manifest.origin, other.manifest.origin
    return bool(
        origin
        and other_origin
        and origin.recipe == other_origin.recipe
        and origin.seeds != other_origin.seeds
    )


def _own_label(run: Run) -> str | None:
    label = run.manifest.settings.label
    return None if label in _OF_TRAINING else label


def _model(run: Run) -> Hashable:
    settings = run.manifest.settings
    name = None if settings.agent.startswith("hf:") and settings.weights else settings.agent
    return name, settings.weights, run.manifest.identity


def _names(runs: Sequence[Run]) -> tuple[str, str]:
    """What to call these runs, and what if another agent is called so too."""
    settings = runs[0].manifest.settings
    folders = [run.folders[0].resolve() for run in runs]
    by_folder = _shared_name([folder.parent if folder.name in _OF_TRAINING else folder for folder in folders])
    if settings.label == "before":
        return "before", f"before {by_folder}"
    agents = {run.manifest.settings.agent for run in runs}
    is_named = settings.label != "after" and len(agents) == 1
    return _own_label(runs[0]) or (settings.agent if is_named else by_folder), by_folder


def _shared_name(folders: Sequence[Path]) -> str:
    """`log` for `log-seed1` and `log-seed2`, for `log/1` and `log/2`, and for `1/log` and `2/log`."""
    for names in zip(*(folder.parts[:0:-1] for folder in folders), strict=False):
        if len(set(names)) == 1:
            return str(names[0])
        start, end = (commonprefix([name[::way] for name in names])[::way] for way in (1, -1))  # noqa: RUF071
        if shared := (_SEED_AT_END.sub("", start).rstrip("-_. ") + end.lstrip(digits)).strip("-_. "):
            return str(shared)
    return folders[0].name
