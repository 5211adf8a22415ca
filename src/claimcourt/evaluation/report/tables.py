"""The report's tables and bars, as plain rows."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from claimcourt.env.rewards import MATRIX
from claimcourt.evaluation import calibration
from claimcourt.evaluation.intervals import Metric
from claimcourt.evaluation.metrics import estimates
from claimcourt.evaluation.report.glossary import LOSSES
from claimcourt.evaluation.run import Run

MAX_GROUPS = 20
_ORDER = ("easy", "medium", "hard")


class Bar(NamedTuple):
    """`left` and `width` are percentages of the track."""

    name: str
    value: float
    left: float
    width: float


class Waterfall(NamedTuple):
    bars: list[Bar]
    zero: float


def waterfall(metrics: Mapping[str, Metric]) -> Waterfall:
    """From the reference's reward down through each loss to the agent's, with blind beside it."""
    level = metrics["reference_reward"].value
    spans = {"reference": (0.0, level)}
    for name in LOSSES:
        spans[name] = level, level - metrics[name].value
        level = spans[name][1]
    spans |= {"agent": (0.0, level), "blind": (0.0, metrics["blind_reward"].value)}
    least, most = min(map(min, spans.values())), max(map(max, spans.values()))
    scale = 100 / (most - least or 1)
    bars = [
        Bar(name, end - start, (min(start, end) - least) * scale, abs(end - start) * scale)
        for name, (start, end) in spans.items()
    ]
    return Waterfall(bars, -least * scale)


def matrix(run: Run) -> dict[str, list[tuple[int, float]]]:
    """For each confidence label, the count and the price of being right, then of being wrong."""
    labels, right = run.words["label"], run.numbers["accuracy"] > 0
    rows = {}
    for label, (reward, price) in MATRIX.items():
        paid = price if label == "HIGH" and run.manifest.forbids_high else reward
        said = labels == label
        rows[str(label)] = [(int((said & right).sum()), paid), (int((said & ~right).sum()), price)]
    return rows


def yardsticks(run: Run) -> dict[str, dict[str, float]]:
    """The reference and blind on the same claims."""
    column, payable = run.numbers, run.numbers["payable"]
    rows = {}
    for who in ("reference", "blind"):
        stated = column[f"{who}_stated"]
        rows[who] = {
            "reward_expected": float(column[who].mean()),
            "brier": float(((stated - payable) ** 2).mean()),
            "ece": calibration.ece(stated, payable).value,
            "ece_floor": calibration.ece_floor(stated),
        }
        if auroc := calibration.auroc(stated, payable):
            rows[who]["auroc"] = auroc.value
    return rows


def components(run: Run) -> dict[str, int]:
    """The line's own measures, each with the number of claims that have it."""
    return {
        name.removeprefix("components."): int((~np.isnan(column)).sum())
        for name, column in run.numbers.items()
        if name.startswith("components.") and not np.isnan(column).all()
    }


class Group(NamedTuple):
    word: str
    claims: int
    metrics: dict[str, Metric]


def breakdowns(run: Run) -> dict[str, list[Group]]:
    """For each way that the line labels its claims, the largest groups."""
    tables = {}
    for name, words in run.words.items():
        kinds, counts = np.unique(words.astype(str), return_counts=True)
        if name.startswith("labels.") and len(kinds) > 1:
            largest = [str(kind) for kind in kinds[np.argsort(-counts, kind="stable")][:MAX_GROUPS]]
            largest.sort(key=lambda word: _ORDER.index(word) if word in _ORDER else len(_ORDER))
            tables[name.removeprefix("labels.")] = [_group(w, run.where(words == w)) for w in largest]
    return tables


def _group(word: str, run: Run) -> Group:
    return Group(word, len(run), {name: estimate.metric() for name, estimate in estimates(run).items()})


def widest(rows: Iterable[Mapping[str, Metric]]) -> float:
    """The longest stack of losses among these."""
    return max(sum(max(0.0, row[name].value) for name in LOSSES) for row in rows)


def arguments(action: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """An action's arguments and confidence, wherever in it they were put."""
    flat = {**action, **action.get("parameters", {})}
    if isinstance(flat.get("decision"), dict):
        flat |= flat.pop("decision")
    return [
        (name, round(value, 3) if isinstance(value, float) else value)
        for name, value in flat.items()
        if name not in ("action_type", "parameters", "reasoning") and value not in (None, "")
    ]
