"""Hidden causes, fitted by EM: a mixture for each outcome, in whose parts the findings are independent."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit, logsumexp

from claimcourt.policy.folds import FOLDS, Folds
from claimcourt.policy.stored import Flags, Floats, Ints, Stored

_COUNTS = (1, 2, 3, 5, 8, 12)
_MOST_PATTERNS = 10_000
_STEPS, _TOLERANCE = 150, 2e-5
_SMOOTHING = 4.0
"""Each cause is given so many claims that are like all those of its outcome."""


class Causes(Stored):
    """The mixtures of all folds, side by side, which averages them."""

    unpayable: Flags
    fold: Ints
    priors: Floats
    """Each cause's share of its outcome."""
    rates: tuple[Floats, ...]
    """By finding, level and cause: first the checks' findings, and then those seen at intake."""

    def belief(self, log_odds: Floats, intake: Sequence[Ints], folds: Ints | None = None) -> Floats:
        """By claim and cause. The log-odds say how likely each outcome is, and the `intake` levels which of
        its causes. With `folds`, a claim is judged only by the mixtures that did not see it."""
        belief = np.tile(self.priors, (len(log_odds), 1))
        if folds is not None:
            belief *= folds[:, None] == self.fold
        for rates, levels in zip(self.rates[len(self.rates) - len(intake) :], intake, strict=True):
            belief *= rates[levels]
        shares = expit(np.outer(log_odds, [1, -1])) / (belief @ self.outcomes)
        return np.asarray(belief * (shares @ self.outcomes.T))

    @property
    def outcomes(self) -> Floats:
        """By cause: whether it is unpayable, and whether it is payable."""
        return np.column_stack([self.unpayable, ~self.unpayable]).astype(float)


class _Mixture(NamedTuple):
    priors: Floats
    rates: Floats
    """By level, those of all findings end to end, and cause."""

    def joint(self, patterns: sparse.csr_array) -> Floats:
        return np.asarray(patterns @ np.log(self.rates) + np.log(self.priors))


class _Sample(NamedTuple):
    patterns: sparse.csr_array
    """A row for each combination of levels that occurs, with a 1 at each of them."""
    counts: Floats


def fit_causes(levels: Sequence[Ints], sizes: Sequence[int], folds: Folds) -> Causes:
    """`levels` is by finding and claim."""
    firsts = np.cumsum([0, *sizes])
    places = (np.array(levels).T + firsts[:-1]).astype(np.int16)
    pooled = (np.bincount(places.ravel(), minlength=firsts[-1]) + 1) / (len(places) + np.repeat(sizes, sizes))
    found = []
    for unpayable in (True, False):
        own = folds.unpayable == unpayable
        samples = [
            [_sample(places[own & side], firsts[-1]) for side in (folds.across != fold, folds.across == fold)]
            for fold in range(FOLDS)
        ]
        found += [(unpayable, fold, mixture) for fold, mixture in enumerate(_best(samples, pooled))]
    counts = [len(mixture.priors) for _, _, mixture in found]
    return Causes(
        unpayable=np.repeat([unpayable for unpayable, _, _ in found], counts),
        fold=np.repeat([fold for _, fold, _ in found], counts),
        priors=np.concatenate([mixture.priors for _, _, mixture in found]) / FOLDS,
        rates=tuple(np.split(np.hstack([mixture.rates for _, _, mixture in found]), firsts[1:-1])),
    )


def _sample(places: np.ndarray, width: int) -> _Sample:
    """Of as many claims as have `_MOST_PATTERNS` patterns between them."""
    places = np.ascontiguousarray(places[: 20 * _MOST_PATTERNS])
    _, first, pattern = np.unique(places.view(f"V{places[0].nbytes}").ravel(), True, True)
    rows = np.sort(first)[_MOST_PATTERNS] if len(first) > _MOST_PATTERNS else len(places)
    counts, kept = np.bincount(pattern[:rows], minlength=len(first)), first < rows
    ones = places[first[kept]].astype(np.int32)
    bounds = np.arange(0, ones.size + 1, ones.shape[1])
    patterns = sparse.csr_array((np.ones(ones.size), ones.ravel(), bounds), (len(ones), width))
    return _Sample(patterns, counts[kept].astype(float))


def _best(samples: Sequence[Sequence[_Sample]], pooled: Floats) -> list[_Mixture]:
    """One for each fold, with the number of causes that makes the held-out claims likeliest."""
    rng, tried = np.random.default_rng(0), []
    for count in _COUNTS:
        mixtures = [_em(learn, count, pooled, rng) for learn, _ in samples]
        likelihood = sum(
            held.counts @ logsumexp(mixture.joint(held.patterns), axis=1)
            for mixture, (_, held) in zip(mixtures, samples, strict=True)
        )
        tried.append((likelihood, mixtures))
        best = max(range(len(tried)), key=lambda place: tried[place][0])
        if best < len(tried) - 2:
            break
    return tried[best][1]


def _em(sample: _Sample, count: int, pooled: Floats, rng: np.random.Generator) -> _Mixture:
    patterns, counts = sample
    claims, across = counts.sum(), patterns.T.tocsr()
    usual = (across @ counts + _SMOOTHING * pooled) / (claims + _SMOOTHING)
    # Each cause starts near one pattern. A start that is the same for all would stay so.
    seeds = rng.choice(len(counts), count, replace=len(counts) < count, p=counts / claims)
    mixture = _Mixture(np.full(count, 1 / count), 0.7 * usual[:, None] + 0.3 * patterns[seeds].toarray().T)
    before = -np.inf
    for _ in range(_STEPS):
        # At most 34 findings, none rarer than a millionth: the product cannot underflow.
        joint = np.exp(mixture.joint(patterns))
        total = joint @ np.ones(count) + np.finfo(float).tiny
        shares = joint * (counts / total)[:, None]
        sizes = np.ones(len(shares)) @ shares + _SMOOTHING
        mixture = _Mixture(sizes / sizes.sum(), (across @ shares + _SMOOTHING * usual[:, None]) / sizes)
        likelihood = counts @ np.log(total) / claims
        if abs(likelihood - before) < _TOLERANCE:
            break
        before = likelihood
    return mixture
