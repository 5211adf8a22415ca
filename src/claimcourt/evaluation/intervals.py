"""Estimates and their 95% intervals, in one pass over the episodes.

Every metric is a mean, or is close to the mean of its episodes' influences on it. Their spread gives
the standard error, and subtracting two runs' influences claim by claim gives a paired one.
"""

import math
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from claimcourt.world.world import Floats

_Z = 1.959963984540054


class Metric(BaseModel):
    """A value and its 95% interval. One episode alone gives no interval."""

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
    trials: int = 0
    """For a share, the trials behind it: its interval is then Wilson's, which stays honest near 0 and 1."""
    bias: tuple[float, float] = (0.0, 0.0)
    """The range of amounts by which sampling noise alone inflates the value."""

    def metric(self) -> Metric:
        value, count = _tidy(self.value), len(self.influence)
        variance = float(self.influence.var())
        if self.trials:
            trials = value * (1 - value) * count / variance if variance > 1e-18 else self.trials
            low, high = _wilson(value, trials)
        elif count < 2:
            return Metric(value=value, low=None, high=None)
        else:
            reach = _student(count - 1) * math.sqrt(variance / (count - 1))
            low, high = value - reach - self.bias[1], value + reach - self.bias[0]
        low, high = _tidy(max(low, self.least)), _tidy(min(high, self.most))
        return Metric(value=value, low=min(value, low), high=max(value, high))

    def __sub__(self, other: "Estimate") -> "Estimate":
        """The paired difference. Both must come from the same claims in the same order."""
        bias = self.bias[0] - other.bias[1], self.bias[1] - other.bias[0]
        least, most = self.least - other.most, self.most - other.least
        return Estimate(self.value - other.value, self.influence - other.influence, least, most, bias=bias)


def mean(values: Floats, least: float = -math.inf, most: float = math.inf) -> Estimate:
    return Estimate(float(values.mean()), values, least, most)


def share(values: Floats) -> Estimate:
    """The mean of values that lie from 0 to 1."""
    return Estimate(float(values.mean()), values, 0.0, 1.0, len(values))


def ratio(above: Floats, below: Floats, most: float) -> Estimate:
    value = float(above.mean() / below.mean())
    return Estimate(value, (above - value * below) / below.mean(), most=most)


def _tidy(number: float) -> float:
    """Without the dust of floating point, so that blind's skill reads 0."""
    return round(number, 10) + 0.0


def _wilson(value: float, trials: float) -> tuple[float, float]:
    pull = _Z**2 / trials
    reach = _Z * math.sqrt(value * (1 - value) / trials + pull / (4 * trials))
    return (value + pull / 2 - reach) / (1 + pull), (value + pull / 2 + reach) / (1 + pull)


def _student(freedom: int) -> float:
    """The 97.5% point of Student's t, by its series in 1/freedom: SciPy takes longer to import than a run."""
    if freedom <= 3:
        return (12.7062, 4.3027, 3.1824)[freedom - 1]
    return float(np.polyval([1.5895, 2.5558, 2.8225, 2.3723, _Z], 1 / freedom))
