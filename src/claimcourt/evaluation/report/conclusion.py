"""What a run comes to, in plain words."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from claimcourt.evaluation.compare import Comparison
from claimcourt.evaluation.intervals import Metric, mean
from claimcourt.evaluation.metrics import attempted, clusters_of, distinct_claims
from claimcourt.evaluation.run import Run
from claimcourt.lines.decisions import Escalate

_FEW = 30
_NOTICEABLE = 0.02
_CLOSE = 0.05
_CALLS = {0: "too close to call", 1: "a real gain", -1: "a real loss"}
_LOSSES = {
    "regret_investigating": "investigating badly",
    "regret_deciding": "deciding badly on what it had seen",
    "regret_misstating": "misstating its confidence",
}


class Conclusion(NamedTuple):
    headline: str
    sentences: list[str]


def conclude(run: Run, comparison: Comparison) -> Conclusion:
    metrics = comparison.runs[run.label]
    if not len(run):
        return Conclusion("No episode was scored.", [])
    if run.failed:
        return _incomplete(run, comparison)
    undecided = int(run.numbers["undecided_rate"].sum())
    spoke = run.where(~np.isnan(run.numbers["stated"]))
    if 2 * undecided >= len(run):
        headline, sentences = f"It left {undecided / len(run):.0%} of its claims undecided.", []
    elif not len(spoke) or (run.manifest.is_slice and not run.has_book):
        headline = f"It scores {metrics['reward'].value:.2f} a claim."
        sentences = [] if len(spoke) else ["It stated no confidence, and this task asks for none."]
    else:
        headline, sentences = _judged(spoke, metrics)
    sentences = [*_changes(metrics, comparison), *sentences, *_earnings(metrics, run.manifest.is_slice)]
    if undecided:
        sentences.append(
            f"It never decided {undecided:,} of {claims(len(run))}; every figure counts those at their worst."
        )
    return Conclusion(headline, sentences)


def conclude_pooled(comparison: Comparison) -> Conclusion:
    """The last agent against the others. Who leads is not called, since the best of many is flattered."""
    *_, (label, metrics) = comparison.runs.items()
    runs = sum(map(len, comparison.members.values()))
    agents = f"{len(comparison.runs)} agents" if comparison.differences else label
    headline = f"{agents}, pooled over {runs} runs."
    if comparison.failed:
        headline = f"Incomplete, with failed episodes: {comparison.failed:,}."
    if not all(comparison.runs.values()):
        return Conclusion(headline, [])
    name = "skill" if "skill" in metrics else "reward"
    changes = _changes(metrics, comparison) or [f"Its {name} is {metrics[name].value:.2f}."]
    return Conclusion(headline, [f"The last is “{label}”."] * bool(comparison.differences) + changes)


def _incomplete(run: Run, comparison: Comparison) -> Conclusion:
    """The claims that an agent finishes are no fair sample, so its confidence on them is not judged."""
    metrics = comparison.runs[run.label]
    name = "skill" if "skill" in metrics else "reward"
    return Conclusion(
        f"Incomplete: {len(run.failed):,} of {attempted(run):,} episodes failed.",
        [
            "Those count at their worst.",
            *(_changes(metrics, comparison) or [f"Its {name} is {metrics[name].value:.2f}."]),
            "Its confidence cannot be judged until they are played.",
        ],
    )


def _judged(spoke: Run, metrics: Mapping[str, Metric]) -> Conclusion:
    """How well it is calibrated, and whether that is worth anything: a constant can be calibrated too."""
    headline, sentences = _confidence(spoke, metrics)
    if _means_right(spoke, metrics):
        headline = f"As the chance that its decision is right: {headline[0].lower()}{headline[1:]}"
        sentences.append(
            "But the score takes a confidence for the probability that the claim is payable, or is not, and "
            f"as that it is off by {_points(metrics['posterior_gap'].value)}. Ask it for probability_payable."
        )
    count = distinct_claims(spoke)
    too_few = f"Too few claims to judge its confidence: {count:,}."
    if count < _FEW:
        return Conclusion(too_few, sentences)
    shortfall = None
    if "skill" in metrics:
        if metrics["skill"].value < _NOTICEABLE:
            shortfall = (
                f"It does {'worse' if leans(metrics['skill']) < 0 else 'no better'} than deciding blind."
            )
    elif not spoke.manifest.is_slice:
        shortfall, evidence = _against_a_constant(spoke)
        sentences += evidence
    if headline:
        if "regret" in metrics and not shortfall and metrics["regret"].value >= _NOTICEABLE:
            shortfall = _merit(metrics) if _closest(spoke, metrics).value <= _CLOSE else None
        return Conclusion(f"{headline} {shortfall}" if shortfall else headline, sentences)
    if metrics["ece_floor"].value > _CLOSE:  # chance alone would hide an error that matters
        return Conclusion(f"{shortfall or 'It beats a constant guess.'} {too_few}", sentences)
    return Conclusion(shortfall or f"No sign of miscalibration in {claims(count)}.", sentences)


def _merit(metrics: Mapping[str, Metric]) -> str:
    """What must stand beside a small posterior gap, which an agent can have without ever looking."""
    if "skill" in metrics:
        return f"Its skill is {metrics['skill'].value:.2f}."
    return f"Its moves lose {metrics['regret'].value:.2f} a claim."


def _means_right(spoke: Run, metrics: Mapping[str, Metric]) -> bool:
    """Whether its confidence is clearly nearer to the chance of being right than to the posterior."""
    if "right_gap" not in metrics or not spoke.numbers["gave_only_confidence"].all():
        return False
    return metrics["right_gap"].value + _NOTICEABLE < metrics["posterior_gap"].value


def _closest(spoke: Run, metrics: Mapping[str, Metric]) -> Metric:
    return metrics["right_gap" if _means_right(spoke, metrics) else "posterior_gap"]


def _against_a_constant(spoke: Run) -> tuple[str | None, list[str]]:
    """Where it does not beat one answer for every claim, the words for that; and the figures."""
    column = spoke.numbers
    rate = column["payable"].mean()
    constant = (rate - column["payable"]) ** 2
    gain = leans(mean(constant - column["brier"], clusters=clusters_of(spoke)).metric())
    evidence = [
        f"Its Brier score is {column['brier'].mean():.3f}, and calling every claim {rate:.0%} likely "
        f"to be payable would give {constant.mean():.3f}."
    ]
    if gain > 0:
        return None, evidence
    if len(verbs := set(_verbs(spoke))) == 1:
        evidence.append(f"It {verbs.pop()} every claim.")
    degree = (
        "worse" if gain else "not clearly better" if column["brier"].mean() < constant.mean() else "no better"
    )
    return f"It is {degree} than a constant guess.", evidence


def _verbs(run: Run) -> NDArray[np.str_]:
    choices = [run.numbers["approves"] > 0, run.words["decision"] == Escalate.name]
    return np.select(choices, ["approves", "escalates"], "denies")


def claims(count: int) -> str:
    return f"{count:,} claim{'' if count == 1 else 's'}"


def _points(probability: float) -> str:
    points = (
        f"{abs(probability) * 100:.0f}" if abs(probability) >= 0.0095 else f"{abs(probability) * 100:.1f}"
    )
    return f"{points} point{'' if points == '1' else 's'}"


def _confidence(spoke: Run, metrics: Mapping[str, Metric]) -> Conclusion:
    """Against the posterior where there is one, and else against what the claims turned out to be.

    The headline is empty where the outcomes show no fault, which they may be too few to do.
    """
    column = spoke.numbers
    truth = column["posterior" if spoke.has_book else "payable"]
    said, due = (np.where(column["approves"], p, 1 - p) for p in (column["stated"], truth))
    if _means_right(spoke, metrics):
        said, due = column["confidence"], column["chance_right"]
    excess = mean(said - due, clusters=clusters_of(spoke)).metric()
    error = _closest(spoke, metrics) if spoke.has_book else metrics["ece"]
    warranted = "the evidence that it saw supported" if spoke.has_book else "the outcomes bore out"
    sentences = [f"On average it was {said.mean():.0%} sure, and {warranted} {due.mean():.0%}."]
    if not spoke.has_book:
        floor = metrics["ece_floor"].value
        sentences.append(f"Its calibration error is {error.value:.3f}; chance alone would give {floor:.3f}.")

    if spoke.has_book and error.value < 0.0005:
        return Conclusion("Its confidence is exact.", ["It stated the true probability, given what it saw."])
    if leans(excess) and abs(excess.value) >= max(_NOTICEABLE, error.value / 2):
        headline = f"{'Over' if excess.value > 0 else 'Under'}confident by {_points(excess.value)}."
    elif spoke.has_book and error.value <= _CLOSE:
        headline = f"Well calibrated: {_points(error.value)} from the exact probability."
        return Conclusion(headline, sentences)
    elif spoke.has_book or leans(error):
        headline = f"Its confidence is off by {_points(error.value)} a claim."
    else:
        return Conclusion("", sentences)

    verbs, labels = _verbs(spoke), spoke.words["label"]
    groups = {(v, k): (verbs == v) & (labels == k) for v, k in sorted(set(zip(verbs, labels, strict=True)))}
    (verb, label), worst = max(groups.items(), key=lambda group: abs((said - due)[group[1]].sum()))
    if len(groups) > 1:
        sentences.append(
            f"It strays most when it {verb} with {label} confidence: on {claims(worst.sum())} it said "
            f"{said[worst].mean():.0%}, against {due[worst].mean():.0%}."
        )
    return Conclusion(headline, sentences)


def leans(metric: Metric) -> int:
    """1 or -1 where the whole interval lies on that side of zero, and else 0."""
    if metric.low is None or metric.high is None:
        return 0
    return (metric.low > 0) - (metric.high < 0)


def _changes(metrics: Mapping[str, Metric], comparison: Comparison) -> list[str]:
    name = "skill" if all("skill" in each for each in comparison.runs.values()) else "reward"
    against = [
        f"{comparison.runs[label][name].value:.2f} for “{label}”: {_CALLS[leans(differences[name])]}."
        for label, differences in comparison.differences.items()
    ]
    return (
        [f"Its {name} is {metrics[name].value:.2f}, against {' Against '.join(against)}"] if against else []
    )


def _earnings(metrics: Mapping[str, Metric], is_slice: bool) -> list[str]:
    if "regret" not in metrics:
        return []
    reference, regret = metrics["reference_reward"].value, metrics["regret"].value
    sentences = [
        f"Luck aside, it earns {reference - regret:.2f} a claim, where the best possible agent earns "
        f"{reference:.2f} and one that never looks earns {metrics['blind_reward'].value:.2f}."
    ]
    if is_slice:  # where the claims are picked by their truth, what a move can expect is not what it earns
        sentences = [f"Judged on what it had seen, its moves lose {regret:.2f} a claim against the best."]
    if leans(metrics["regret"]) > 0 and metrics["undecided_rate"].value < 0.5:
        sentences.append(f"It loses most by {_LOSSES[max(_LOSSES, key=lambda name: metrics[name].value)]}.")
    return sentences
