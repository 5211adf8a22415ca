"""The report's tables and bars, as plain rows."""

from collections.abc import Callable, Iterable, Mapping
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from claimcourt.env.rewards import MATRIX
from claimcourt.evaluation import calibration
from claimcourt.evaluation.intervals import Metric, among, mean, share
from claimcourt.evaluation.manifest import TABLE
from claimcourt.evaluation.metrics import clusters_of, distinct_claims, estimates
from claimcourt.evaluation.report.conclusion import claims
from claimcourt.evaluation.report.glossary import LOSSES, Term
from claimcourt.evaluation.run import Run
from claimcourt.lines.decisions import Escalate

MAX_GROUPS = 20
FEWEST = 10
"""The claims that a group needs for the interval of a mean. With fewer, it outgrows the metric's range."""
PERFECT = 1.0
"""What a table pays for the right decision, made with certainty and with no check."""
_ORDER = ("easy", "medium", "hard")


class Amount(NamedTuple):
    """A level of reward, or a loss."""

    term: Term
    colour: str
    value: float
    loss: Metric | None = None


class Bar(NamedTuple):
    """`left` and `width` are percentages of the track."""

    amount: Amount
    left: float
    width: float


class Waterfall(NamedTuple):
    bars: list[Bar]
    zero: float


def waterfall(run: Run, metrics: Mapping[str, Metric]) -> Waterfall | None:
    """From the best reward down through each loss to the agent's. None where no best is known."""
    if run.has_book:
        best = Term("Reference", "The best that any agent can expect.")
        top = Amount(best, "reference", metrics["reference_reward"].value)
        losses = [_loss(term, name, metrics[name]) for name, term in LOSSES.items()]
        blind = Term("Blind", "The best decision with no check at all.")
        beside = [Amount(blind, "blind", metrics["blind_reward"].value)]
    elif run.manifest.line == TABLE and "costs" in run.numbers:
        top = Amount(Term("Perfect", "Always right and certain, with no check."), "reference", PERFECT)
        losses, beside = _shortfall(run, metrics["reward_proper"].value), []
    else:
        return None
    levels = list(accumulate(amount.value for amount in (top, *losses)))
    amounts = [top, *losses, Amount(Term(run.label, "What is left."), "agent", levels[-1]), *beside]
    starts = [0.0, *levels[:-1], 0.0, *(0.0 for _ in beside)]
    spans = [sorted((start, start + amount.value)) for start, amount in zip(starts, amounts, strict=True)]
    least, most = min(low for low, _ in spans), max(high for _, high in spans)
    scale = 100 / (most - least or 1)
    bars = [
        Bar(amount, (low - least) * scale, (high - low) * scale)
        for amount, (low, high) in zip(amounts, spans, strict=True)
    ]
    return Waterfall(bars, -least * scale)


def _loss(term: Term, colour: str, metric: Metric) -> Amount:
    return Amount(term, colour, -metric.value, metric)


def _shortfall(run: Run, reward: float) -> list[Amount]:
    """A table has no reference. These add up to what its `proper` reward lacks of a perfect one."""
    column, came_out = run.numbers, outcomes(run)
    forgone = PERFECT - (column["scores.proper"] + column["brier"] + column["costs"])
    wrong, paid = came_out["wrong"], column["approves"] > 0
    decisions = {
        "Paying wrongly": ("It approved {} that should not have been paid.", wrong & paid),
        "Refusing wrongly": ("It denied {} that should have been paid.", wrong & ~paid),
        "Referring": ("It passed on {}, for part of the payoff.", came_out["referred"]),
        "Not deciding": ("It left {} undecided.", came_out["undecided"]),
    }
    parts = [
        (Term("Checks", "The price of the columns that it opened."), "regret_investigating", column["costs"]),
        *(
            (Term(title, meaning.format(claims(which.sum()))), "regret_deciding", forgone * which)
            for title, (meaning, which) in decisions.items()
            if which.any()
        ),
        (
            Term("Uncertainty", "Its Brier score: doubt, and misplaced confidence."),
            "regret_misstating",
            column["brier"],
        ),
    ]
    clusters = clusters_of(run)
    losses = [_loss(term, colour, mean(lost, 0, clusters=clusters).metric()) for term, colour, lost in parts]
    if run.failed:
        failed = Term("Failing", f"It lost {claims(len(run.failed))}, which count at their worst.")
        losses.append(Amount(failed, "blind", reward - float(column["scores.proper"].mean())))
    return losses


def outcomes(run: Run) -> dict[str, NDArray[np.bool_]]:
    """Each episode is in one of these. A referral is right only where that was the claim's own answer."""
    right, decision = run.numbers["accuracy"] > 0, run.words["decision"]
    referred, undecided = ~right & (decision == Escalate.name), decision == ""
    return {
        "right": right,
        "wrong": ~(right | referred | undecided),
        "referred": referred,
        "undecided": undecided,
    }


def matrix(run: Run) -> dict[str, dict[str, tuple[int, float]]]:
    """For each confidence label, the count and the price of each way that a decision came out."""
    came_out, rows = outcomes(run), {}
    for label, (reward, price) in MATRIX.items():
        paid = price if label == "HIGH" and run.manifest.forbids_high else reward
        prices = {"right": paid, "wrong": price} | ({"referred": price} if run.manifest.can_refer else {})
        said = run.words["label"] == label
        rows[str(label)] = {way: (int((said & came_out[way]).sum()), each) for way, each in prices.items()}
    return rows


class Mistakes(NamedTuple):
    finding: str
    claims: int
    mistakes: int
    rate: Metric


def mistakes(run: Run, kind: str) -> list[Mistakes]:
    """`kind` is `misread` or `unsupported`. The findings with the most mistakes come first."""
    rows, clusters = [], clusters_of(run)
    for name, column in run.numbers.items():
        group, _, finding = name.partition(".")
        if group == kind and (known := ~np.isnan(column)).any():
            rate = share(column[known], among(clusters, known)).metric()
            rows.append(Mistakes(finding, int(known.sum()), int(column[known].sum()), rate))
    return sorted(rows, key=lambda row: (-row.mistakes, row.finding))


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
            tables[name.removeprefix("labels.")] = [_group(w, run.picked(words == w)) for w in largest]
    return tables


def _group(word: str, run: Run) -> Group:
    found = estimates(run)
    is_enough = distinct_claims(run) >= FEWEST
    metrics = {
        name: each.metric() if is_enough or each.is_share else Metric(value=each.value, low=None, high=None)
        for name, each in found.items()
    }
    return Group(word, len(run), metrics)


def widest(rows: Iterable[Mapping[str, Metric]]) -> float:
    """The longest stack of losses among these."""
    return max(sum(max(0.0, row[name].value) for name in LOSSES) for row in rows)


def scale(rows: Iterable[Mapping[str, Metric]], name: str) -> Callable[[float], float]:
    """From a value to its place, in percent, on a track that holds each row's interval of this metric."""
    ends = [end for row in rows if name in row for _, end in row[name] if end is not None]
    least, span = min(ends), max(ends) - min(ends)
    return lambda value: round(100 * min(max((value - least) / span, 0), 1), 2) if span else 50.0


def row_name(intake: str) -> str:
    """A table's claim by its first cells, since its id is a hash that is not in the user's file."""
    return " · ".join(intake.splitlines()[:3])


def arguments(action: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """An action's arguments and how sure it was, wherever in it they were put."""
    flat = {**action, **action.get("parameters", {})}
    if isinstance(flat.get("decision"), dict):
        flat |= flat.pop("decision")
    return [
        (name, round(value, 3) if isinstance(value, float) else value)
        for name, value in flat.items()
        if name not in ("action_type", "parameters", "reasoning") and value not in (None, "")
    ]
