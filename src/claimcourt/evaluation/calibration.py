"""How well stated probabilities match outcomes. NaN is one never stated, and counts at its worst."""

import math

import numpy as np
from numpy.typing import NDArray

from claimcourt.evaluation.intervals import Clusters, Estimate, among, distinct, mean, share
from claimcourt.world.world import Floats

BINS = 10


def distance(stated: Floats, truth: Floats) -> Floats:
    return np.where(np.isnan(stated), np.maximum(truth, 1 - truth), np.abs(stated - truth).round(12))


def judged(
    stated: Floats, outcomes: Floats, exact: Floats | None, clusters: Clusters | None
) -> dict[str, Estimate | None]:
    """Every measure of one probability of one event. `exact` is the true probability, where it is known."""
    return {
        "gap": None if exact is None else mean(distance(stated, exact), 0, 1),
        "brier": share(distance(stated, outcomes) ** 2),
        "ece": ece(stated, outcomes, clusters),
        "ece_floor": Estimate(ece_floor(stated, clusters), np.zeros(len(stated))),
        "auroc": auroc(stated, outcomes, clusters),
    }


def bins(stated: Floats) -> NDArray[np.intp]:
    """Ten of equal width, and an eleventh for what was never stated."""
    # 1 - 0.9 falls a hair short of 0.1, and belongs with it.
    place = np.minimum(np.floor(stated * BINS + 1e-9), BINS - 1)
    return np.nan_to_num(place, nan=BINS).astype(np.intp)


def ece(stated: Floats, payable: Floats, clusters: Clusters | None = None) -> Estimate:
    """Expected calibration error. In a bin of their own, silences cannot cancel any other error."""
    place, errors = bins(stated), np.nan_to_num(stated - payable, nan=1.0)
    influence = np.sign(np.bincount(place, errors))[place] * errors
    bias = 0.0, ece_floor(stated, clusters)
    return Estimate(float(influence.mean()), influence, 0.0, 1.0, bias=bias, clusters=clusters)


def ece_floor(stated: Floats, clusters: Clusters | None = None) -> float:
    """The ECE that these probabilities would show, on average, if every one of them were true."""
    place, floor = bins(stated), 0.0
    for group in (group for index in range(BINS) if (group := place == index).any()):
        trials = int(group.sum())
        if (copies := among(clusters, group)) is not None:
            # Copies share one outcome, so the bin is worth Kish's effective number of claims.
            trials = round(trials**2 / (np.bincount(copies) ** 2).sum())
        floor += float(group.mean()) * _mean_deviation(trials, float(stated[group].mean())) / trials
    return floor


def _mean_deviation(trials: int, chance: float) -> float:
    """De Moivre's formula for the mean distance of a binomial count from its expectation."""
    k = math.floor(trials * chance) + 1
    if chance <= 0 or k > trials:
        return 0.0
    ways = math.lgamma(trials + 1) - math.lgamma(k) - math.lgamma(trials - k + 1)
    return 2 * math.exp(ways + k * math.log(chance) + (trials - k + 1) * math.log1p(-chance))


def auroc(stated: Floats, payable: Floats, clusters: Clusters | None = None) -> Estimate | None:
    """With DeLong's influences. None where the claims are all of one kind."""
    paid = payable.astype(bool)
    if paid.all() or not paid.any():
        return None
    scores = np.where(np.isnan(stated), np.where(paid, -1.0, 2.0), stated.round(12))
    wins, losses = _share_below(scores[paid], scores[~paid]), _share_below(scores[~paid], scores[paid])
    value = float(wins.mean())
    influence = np.empty(len(paid))
    influence[paid] = (wins - value) / paid.mean()
    influence[~paid] = (1 - losses - value) / (1 - paid.mean())
    rarer = min(distinct(clusters, paid), distinct(clusters, ~paid))
    return Estimate(value, influence, 0.0, 1.0, is_share=True, clusters=clusters, rarer=rarer)


def _share_below(scores: Floats, others: Floats) -> Floats:
    others = np.sort(others)
    return (others.searchsorted(scores, "left") + others.searchsorted(scores, "right")) / (2.0 * len(others))


def risk(stated: Floats, payable: Floats, coverage: Floats) -> Floats:
    """The share called wrongly among the surest `coverage` of claims. Ties are broken evenly."""
    stated = np.where(np.isnan(stated), 1 - payable, stated).round(12)
    wrong = (1 + np.sign(np.abs(stated - payable) - 0.5)) / 2  # an even chance is half wrong
    _, rank = np.unique(-np.abs(stated - 0.5).round(12), return_inverse=True)
    kept, errors = np.cumsum([0, *np.bincount(rank)]), np.cumsum([0, *np.bincount(rank, wrong)])
    asked = coverage * len(stated)
    return np.asarray(np.interp(asked, kept, errors) / asked)
