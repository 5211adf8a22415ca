"""What a check shows, as one finding with a few levels."""

from collections.abc import Sequence
from math import prod

import numpy as np
from scipy.special import ndtr

from claimcourt.policy.features import ABSENT, FEW, Feature
from claimcourt.policy.folds import Folds
from claimcourt.policy.scorer import Scorer, fit_scorer
from claimcourt.policy.stored import Floats, Ints, Stored

_MOST_GRADES, _CLAIMS_A_GRADE = 8, 40


class Finding(Stored):
    """Its level is the combination of its features' ranges or, with a `scorer`, the range of their score."""

    features: tuple[int, ...]
    cuts: tuple[Floats, ...]
    scorer: Scorer | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(cuts) + 1 for cuts in self.cuts)

    @property
    def size(self) -> int:
        return prod(self.shape)

    def read(self, x: Floats) -> Ints:
        return self.levels([self.scorer.log_odds(x)] if self.scorer else [x[i] for i in self.features])

    def levels(self, values: Sequence[Floats]) -> Ints:
        ranges = [np.searchsorted(cuts, row) for cuts, row in zip(self.cuts, values, strict=True)]
        return np.asarray(np.ravel_multi_index(ranges, self.shape))


def fit_finding(
    features: Sequence[Feature], chosen: Sequence[int], x: Floats, folds: Folds
) -> tuple[Finding, Ints]:
    """With the level of each of these claims."""
    values = [x[place] for place in chosen]
    finding = Finding(features=tuple(chosen), cuts=tuple(_cuts(row, folds) for row in values))
    if len(chosen) > 1 and finding.size > FEW:
        scorer, scores = fit_scorer(features, chosen, x, folds)
        finding, values = (
            Finding(features=tuple(chosen), cuts=(_cuts(scores, folds),), scorer=scorer),
            [scores],
        )
    return finding, finding.levels(values)


def _cuts(values: Floats, folds: Folds) -> Floats:
    """Each lies midway between two values. Empty cells have a range of their own."""
    distinct = np.unique(values)
    below = np.arange(len(distinct) - 1)
    if len(distinct) > FEW:
        known, unpayable = values > ABSENT, folds.unpayable
        grades = int(np.clip(folds.rarer // _CLAIMS_A_GRADE, 3, _MOST_GRADES))
        # Both outcomes weigh the same, and the tails get narrow ranges: that is where decisions change.
        weights = np.where(unpayable, 1 / unpayable.sum(), 1 / (~unpayable).sum())[known]
        shares = ndtr(np.linspace(-2, 2, grades + 1)[1:-1])
        edges = np.quantile(values[known], shares, weights=weights, method="inverted_cdf")
        edges = edges if known.all() else np.append(ABSENT, edges)
        below = np.unique(np.searchsorted(distinct, edges).clip(max=len(distinct) - 2))
    return np.asarray((distinct[below] + distinct[below + 1]) / 2)
