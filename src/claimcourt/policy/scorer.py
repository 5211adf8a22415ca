"""The log-odds that a claim is unpayable, from some features: boosted trees and a linear model, blended."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, logit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from claimcourt.policy.features import ABSENT, FEW, Category, Feature
from claimcourt.policy.folds import FOLDS, Folds
from claimcourt.policy.stored import Flags, Floats, Ints, Stored
from claimcourt.policy.words import Words

_KNOTS = 9
_CHUNK = 25_000
_SLIGHT = 0.02  # trees with less weight in the blend are not worth keeping


class Tree(Stored):
    """Each node comes before its children. A claim goes left if its feature is at most the threshold."""

    feature: Ints
    threshold: Floats
    left: Ints
    """0 at a leaf."""
    right: Ints
    value: Floats
    """The mean over the claims that reached the node."""

    def leaves(self, x: Floats, node: int = 0) -> np.ndarray:
        if not self.left[node]:
            return np.full(x.shape[1], node, np.int8)
        left, right = self.leaves(x, self.left[node]), self.leaves(x, self.right[node])
        return np.asarray(right + (x[self.feature[node]] <= self.threshold[node]) * (left - right))

    def effects(self, features: int) -> Floats:
        """By node and feature: how far the splits on that feature moved the value, on the way there."""
        effects = np.zeros((len(self.value), features))
        for node in np.flatnonzero(self.left):
            for child in (self.left[node], self.right[node]):
                effects[child] = effects[node]
                effects[child, self.feature[node]] += self.value[child] - self.value[node]
        return effects


class Curve(Stored):
    """One feature's own term: straight between its knots, and flat beyond them."""

    knots: Floats
    values: Floats


class Scorer(Stored):
    features: tuple[int, ...]
    base: float
    curves: tuple[Curve, ...]
    trees: tuple[Tree, ...]

    def effects(self, x: Floats) -> Floats:
        """By feature of its own, and claim. With `base`, they add up to the log-odds."""
        x = x[list(self.features)]
        effects = np.zeros(x.shape)
        for effect, values, curve in zip(effects, x, self.curves, strict=True):
            effect += np.interp(values, curve.knots, curve.values)
        if self.trees:
            table = np.concatenate([tree.effects(len(x)) for tree in self.trees])
            firsts = np.cumsum([0, *(len(tree.value) for tree in self.trees[:-1])], dtype=np.int32)
            for start in range(0, x.shape[1], _CHUNK):
                part = x[:, start : start + _CHUNK]
                nodes = np.array([tree.leaves(part) for tree in self.trees]).T + firsts
                bounds = np.arange(0, nodes.size + 1, len(self.trees))
                reached = sparse.csr_array(
                    (np.ones(nodes.size), nodes.ravel(), bounds), (len(nodes), len(table))
                )
                effects[:, start : start + _CHUNK] += (reached @ table).T
        return effects

    def log_odds(self, x: Floats) -> Floats:
        return np.asarray(self.base + self.effects(x).sum(axis=0))


def fit_scorer(
    features: Sequence[Feature], chosen: Sequence[int], x: Floats, folds: Folds
) -> tuple[Scorer, Floats]:
    """The mean of each fold's models, and each claim's log-odds by those that did not see it."""
    unpayable, x = folds.unpayable, x[list(chosen)]
    if not chosen:
        base = float(logit(unpayable.mean()))
        return Scorer(features=(), base=base, curves=(), trees=()), np.full(len(unpayable), base)
    bases = [_basis(features[place], values) for place, values in zip(chosen, x, strict=True)]
    terms = [np.zeros(len(knots)) for knots, _ in bases]
    trees, scores = [], np.zeros((2, len(unpayable)))
    for learn, held in folds:
        for term, values, (knots, _), fitted in zip(
            terms, x, bases, _linear(bases, x[:, learn], unpayable[learn]), strict=True
        ):
            term += fitted / FOLDS
            scores[0, held] += np.interp(values[held], knots, fitted)
        grown, scores[1, held] = _boosted(x, folds, learn, held)
        trees += grown
    base, linear, boosted = _blend(scores, unpayable)
    if boosted < _SLIGHT:
        (base, linear), boosted, trees = _blend(scores[:1], unpayable), 0.0, []
    trees = [tree.model_copy(update={"value": tree.value * boosted / FOLDS}) for tree in trees]
    curves = [Curve(knots=knots, values=linear * term) for (knots, _), term in zip(bases, terms, strict=True)]
    # Each term is centred, so that an effect is a difference from the usual claim.
    means = [np.interp(values, c.knots, c.values).mean() for values, c in zip(x, curves, strict=True)]
    scorer = Scorer(
        features=tuple(chosen),
        base=base + sum(means) + sum(tree.value[0] for tree in trees),
        curves=tuple(Curve(knots=c.knots, values=c.values - m) for c, m in zip(curves, means, strict=True)),
        trees=tuple(trees),
    )
    return scorer, base + linear * scores[0] + boosted * scores[1]


def _basis(feature: Feature, values: Floats) -> tuple[Floats, Floats]:
    """Knots, and by knot the value of each input that the linear model gets from this feature."""
    known = values[values > ABSENT]
    knots = np.unique(known)
    if isinstance(feature, Category) or len(knots) < 3:
        inputs = np.eye(len(knots))
    else:
        if len(knots) > FEW:
            knots = np.unique(np.quantile(known, expit(np.linspace(-5, 5, _KNOTS))))
        # The value, and also its rank, which suits sums of money and whatever else is skewed.
        views = [knots] if isinstance(feature, Words) else [knots, np.searchsorted(np.sort(known), knots)]
        seen = [np.interp(known, knots, view) for view in views]
        inputs = np.array([(v - s.mean()) / (s.std() or 1) for v, s in zip(views, seen, strict=True)]).T
    return np.append(ABSENT, knots), np.block(
        [[np.ones((1, 1)), np.zeros((1, inputs.shape[1]))], [np.zeros((len(knots), 1)), inputs]]
    )


def _linear(bases: Sequence[tuple[Floats, Floats]], x: Floats, unpayable: Flags) -> list[Floats]:
    """Each feature's term at its knots."""
    inputs = [
        np.interp(row, knots, one) for (knots, all_), row in zip(bases, x, strict=True) for one in all_.T
    ]
    model = LogisticRegression(C=0.3, max_iter=1_000).fit(np.array(inputs).T, unpayable)
    weights = np.split(model.coef_[0], np.cumsum([basis.shape[1] for _, basis in bases]))
    return [basis @ weight for (_, basis), weight in zip(bases, weights, strict=False)]


def _boosted(x: Floats, folds: Folds, learn: Ints, held: Ints) -> tuple[list[Tree], Floats]:
    """The trees, as many as did best on the held-out claims, and their sum on those."""
    model = HistGradientBoostingClassifier(
        learning_rate=0.12,
        max_iter=200,
        max_leaf_nodes=8 if folds.rarer < 5_000 else 20,
        l2_regularization=5,
        early_stopping=True,
        n_iter_no_change=8,
        tol=1e-5,
        random_state=0,
    )
    judged, unpayable = folds.thinned(held), folds.unpayable
    model.fit(x[:, learn].T, unpayable[learn], X_val=x[:, judged].T, y_val=unpayable[judged])
    # scikit-learn has no public way to its trees. A test holds these to its own answers.
    trees = [_tree(grown.nodes) for (grown,) in model._predictors[: model.validation_score_.argmax()]]
    rest = np.ascontiguousarray(x[:, held])
    return trees, sum((tree.value[tree.leaves(rest)] for tree in trees), np.zeros(len(held)))


def _tree(nodes: np.ndarray) -> Tree:
    value, count = nodes["value"].copy(), nodes["count"]
    for node in np.flatnonzero(nodes["left"])[::-1]:
        children = [nodes["left"][node], nodes["right"][node]]
        value[node] = value[children] @ count[children] / count[node]
    return Tree(
        feature=nodes["feature_idx"],
        threshold=nodes["num_threshold"],
        left=nodes["left"],
        right=nodes["right"],
        value=value,
    )


def _blend(scores: Floats, unpayable: Flags) -> list[float]:
    """An intercept, and a weight for each score. None is negative, or noise would read as its opposite."""
    inputs = np.vstack([np.ones(len(unpayable)), scores])

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds, slopes = weights @ inputs, np.append(0, weights[1:])
        total = (np.logaddexp(0, odds) - unpayable * odds).sum() + slopes @ slopes / 2
        return total / len(odds), (inputs @ (expit(odds) - unpayable) + slopes) / len(odds)

    start = np.append(logit(unpayable.mean()), np.full(len(scores), 0.5))
    return list(
        minimize(loss, start, jac=True, bounds=[(None, None), *[(0, None)] * len(scores)], tol=1e-10).x
    )
