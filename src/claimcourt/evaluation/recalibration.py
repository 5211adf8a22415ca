"""Platt scaling, cross-fitted: each episode's probability is mapped by a curve fitted to other claims."""

import numpy as np

from claimcourt.evaluation.intervals import Clusters
from claimcourt.world.world import Floats

FOLDS = 5
FEWEST = 30
"""The distinct claims that a curve needs."""
_NEAREST = 1e-4  # to 0 or 1, whose logits have no end
_UNCHANGED = np.array([0.0, 1.0])
_STEPS = 50


def recalibrated(stated: Floats, payable: Floats, clusters: Clusters | None) -> Floats:
    """A probability that was never stated stays NaN. Copies of a claim share a fold, and count once."""
    claim = np.arange(len(stated)) if clusters is None else _in_order(clusters)
    fold, spoke = claim % FOLDS, ~np.isnan(stated)
    clipped = np.nan_to_num(stated, nan=0.5).clip(_NEAREST, 1 - _NEAREST)
    inputs = np.stack([np.ones(len(stated)), np.log(clipped / (1 - clipped))], axis=1)
    weights = (fold != np.arange(FOLDS)[:, None]) * spoke / np.bincount(claim)[claim]
    curves = _fit(inputs, payable, weights)
    return np.where(spoke, _sigmoid((curves[fold] * inputs).sum(axis=1)), np.nan)


def _fit(inputs: Floats, payable: Floats, weights: Floats) -> Floats:
    """An intercept and a slope for each row of `weights`, by Newton's method.

    A unit Gaussian prior round the identity keeps them finite where the outcomes separate, and
    where the agent always says the same.
    """
    curves = np.zeros((len(weights), 2))
    squares = (inputs[:, :, None] * inputs[:, None, :]).reshape(-1, 4)
    for _ in range(_STEPS):
        chance = _sigmoid(curves @ inputs.T)
        gradient = (weights * (chance - payable)) @ inputs + curves - _UNCHANGED
        hessian = ((weights * chance * (1 - chance)) @ squares).reshape(-1, 2, 2) + np.eye(2)
        step = np.linalg.solve(hessian, gradient[:, :, None])[:, :, 0]
        curves -= step
        if np.abs(step).max() < 1e-5:
            break
    return curves


def _sigmoid(logits: Floats) -> Floats:
    return np.asarray((1 + np.tanh(logits / 2)) / 2)


def _in_order(clusters: Clusters) -> Clusters:
    """Numbered from 0 as they first appear."""
    _, firsts, cluster = np.unique(clusters, return_index=True, return_inverse=True)
    return firsts.argsort().argsort()[cluster]
