"""Estimates and their 95% intervals, in one pass over the episodes.

Every metric is a mean, or is close to the mean of its episodes' influences on it. Their spread gives
the standard error, and subtracting two runs' influences claim by claim gives a paired one. Copies of
one claim pull together, so their influences are added up first, as in any cluster-robust error.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from claimcourt.world.world import Floats

_Z = 1.959963984540054

Clusters = NDArray[np.intp]
"""For each episode, a number that it shares only with those on copies of its claim."""


class Metric(BaseModel):
    """A value and its 95% interval. One claim alone gives no interval."""

    value: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Estimate:
    value: float
    influence: Floats
    """Each episode's pull on the value, times their number."""
    least: float = -math.inf
    most: float = math.inf
    is_share: bool = False
    """Its interval is then Wilson's, which stays honest near 0 and 1."""
    is_skewed: bool = False
    """A few episodes make up much of it, as with regret. Its interval then reaches further on their side."""
    bias: tuple[float, float] = (0.0, 0.0)
    """The range of amounts by which sampling noise alone inflates the value, or is known to have."""
    clusters: Clusters | None = None
    """None where no claim is repeated."""
    rarer: int | None = None
    """Where it ranks one kind of claim against another, the distinct claims of the rarer kind."""
    extremes: tuple["Estimate", ...] = ()
    """What it could have been, had no episode failed. Its interval takes in theirs."""
    spreads: tuple[tuple[float, int], ...] = ()
    """For each mean over seeds in it, that mean's variance and its degrees of freedom."""

    def metric(self) -> Metric:
        value, intervals = _tidy(self.value), [each._interval() for each in (self, *self.extremes)]
        ends = [value, *(_tidy(end) for interval in intervals for end in interval)]
        if not all(intervals):
            return Metric(value=value, low=None, high=None)
        return Metric(value=value, low=min(ends), high=max(ends))

    def _interval(self) -> tuple[float, float] | tuple[()]:
        value, pulls = _tidy(self.value), self._pulls()
        count, variance = len(pulls), float(pulls.var())
        if self.rarer == 1 or (count < 2 and not self.is_share):
            return ()
        if self.is_share:
            trials = value * (1 - value) * count / variance if variance > 1e-18 else self.rarer or count
            if self.rarer:
                # A few claims show their spread poorly, and yet no ranking varies more than that many trials.
                trials = max(self.rarer, trials * (_Z / _student(self.rarer - 1)) ** 2)
            low, high = _wilson(value, trials)
        else:
            point, error = _student(count - 1), math.sqrt(variance / (count - 1))
            skew = _skew(pulls) / math.sqrt(count) if self.is_skewed and variance > 1e-18 else 0.0
            low = value - error * _hall(point, skew) - self.bias[1]
            high = value - error * _hall(-point, skew) - self.bias[0]
        if reach := _welch(self.spreads):
            low, high = value - math.hypot(value - low, reach), value + math.hypot(high - value, reach)
        return max(low, self.least), min(high, self.most)

    def _pulls(self) -> Floats:
        """Each distinct claim's influence."""
        if self.clusters is None:
            return self.influence
        _, cluster = np.unique(self.clusters, return_inverse=True)
        sums = np.bincount(cluster, self.influence - self.influence.mean())
        return np.asarray(sums * len(sums) / len(cluster))

    def or_else(self, other: "Estimate") -> "Estimate":
        return replace(self, extremes=(*self.extremes, other))

    def __sub__(self, other: "Estimate") -> "Estimate":
        """The paired difference. Both must come from the same claims in the same order."""
        first, *rest = (
            ours._less(theirs) for ours in (self, *self.extremes) for theirs in (other, *other.extremes)
        )
        return replace(first, extremes=tuple(rest))

    def _less(self, other: "Estimate") -> "Estimate":
        return Estimate(
            self.value - other.value,
            self.influence - other.influence,
            self.least - other.most,
            self.most - other.least,
            bias=(self.bias[0] - other.bias[1], self.bias[1] - other.bias[0]),
            # Which claim a failed episode copied is known only to the run that scored it.
            clusters=min(self, other, key=lambda side: len(side._pulls())).clusters,
            rarer=min(filter(None, (self.rarer, other.rarer)), default=None),
            spreads=(*self.spreads, *other.spreads),
        )


def mean(
    values: Floats, least: float = -math.inf, most: float = math.inf, *, clusters: Clusters | None = None
) -> Estimate:
    return Estimate(float(values.mean()), values, least, most, clusters=clusters)


def share(values: Floats, clusters: Clusters | None = None) -> Estimate:
    """The mean of values that lie from 0 to 1."""
    return Estimate(float(values.mean()), values, 0.0, 1.0, is_share=True, clusters=clusters)


def ratio(above: Floats, below: Floats, most: float) -> Estimate:
    value = float(above.mean() / below.mean())
    return Estimate(value, (above - value * below) / below.mean(), most=most)


def controlled(estimate: Estimate, control: Floats) -> Estimate:
    """The same value, with the narrower interval of a regression estimator.

    `control` is a number for each episode whose mean over all claims is known to be 0. Its mean here
    shows how unusual the sample is, and whatever it explains of the influences is no longer noise.
    """
    centred = control - control.mean()
    if np.count_nonzero(control != np.median(control)) < 2:  # one episode alone would set the slope
        return estimate
    count, weights = len(control), centred / (centred @ centred)
    slope, unusual = float(estimate.influence @ weights), float(control.mean())
    # Each residual as if the line had been fitted without it, times its episode's weight in the estimate.
    residuals = (estimate.influence - slope * centred) / (1 - 1 / count - centred * weights)
    influence = residuals * (1 - count * unusual * weights)
    return replace(estimate, influence=influence, bias=(slope * unusual, slope * unusual))


def pooled(
    parts: Sequence[tuple[Estimate, NDArray[np.intp]]], claims: int, clusters: Clusters | None
) -> Estimate:
    """The mean of several models' estimates, each given with its episodes' places among all the `claims`.

    Its interval allows both for which claims were drawn and for which models. A claim that they all
    played counts once, however many they are.
    """
    each = [estimate for estimate, _ in parts]
    values, influence = np.array([estimate.value for estimate in each]), np.zeros(claims)
    for estimate, rows in parts:
        influence[rows] += (estimate.influence - estimate.influence.mean()) * claims / len(rows) / len(parts)
    extremes = []
    if any(estimate.extremes for estimate in each):
        best = [((estimate.extremes or (estimate,))[-1], rows) for estimate, rows in parts]
        extremes.append(pooled(best, claims, clusters))
    least_bias, most_bias = np.mean([estimate.bias for estimate in each], axis=0).tolist()
    return replace(
        each[0],
        value=float(values.mean()),
        influence=influence,
        least=min(estimate.least for estimate in each),
        most=max(estimate.most for estimate in each),
        bias=(least_bias, most_bias),
        clusters=clusters,
        rarer=min((estimate.rarer for estimate in each if estimate.rarer), default=None),
        extremes=tuple(extremes),
        spreads=((float(values.var(ddof=1)) / len(parts), len(parts) - 1),),
    )


def among(clusters: Clusters | None, keep: NDArray[np.bool_]) -> Clusters | None:
    return None if clusters is None else clusters[keep]


def distinct(clusters: Clusters | None, keep: NDArray[np.bool_]) -> int:
    """How many different claims there are among the episodes in `keep`."""
    return int(keep.sum()) if clusters is None else len(np.unique(clusters[keep]))


def _tidy(number: float) -> float:
    """Without the dust of floating point, so that blind's skill reads 0."""
    return round(number, 10) + 0.0


def _wilson(value: float, trials: float) -> tuple[float, float]:
    pull = _Z**2 / trials
    reach = _Z * math.sqrt(value * (1 - value) / trials + pull / (4 * trials))
    return (value + pull / 2 - reach) / (1 + pull), (value + pull / 2 + reach) / (1 + pull)


def _welch(spreads: Sequence[tuple[float, int]]) -> float:
    """Half of the 95% interval of a sum of independent means, by Welch and Satterthwaite."""
    total = sum(variance for variance, _ in spreads)
    if total < 1e-18:
        return 0.0
    freedom = total**2 / sum(variance**2 / freedom for variance, freedom in spreads)
    return _student(int(freedom + 1e-9)) * math.sqrt(total)


def _skew(values: Floats) -> float:
    return float(((values - values.mean()) ** 3).mean() / values.std() ** 3)


def _hall(point: float, skew: float) -> float:
    """A point of Student's t, moved for the skew of a mean, by Hall's (1992) transformation."""
    if abs(skew) < 1e-6:
        return point
    return float(3 * (np.cbrt(1 + skew * (point - skew / 6)) - 1) / skew)


def _student(freedom: int) -> float:
    """The 97.5% point of Student's t, by its series in 1/freedom: SciPy takes longer to import than a run."""
    if freedom <= 3:
        return (12.7062, 4.3027, 3.1824)[freedom - 1]
    return float(np.polyval([1.5895, 2.5558, 2.8225, 2.3723, _Z], 1 / freedom))
