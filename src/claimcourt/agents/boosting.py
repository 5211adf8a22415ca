"""The `boosting` agent: calibrated gradient boosting on the columns that a table's spec shows."""

from functools import lru_cache
from itertools import combinations

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import TargetEncoder

from claimcourt.agents.baselines import Pick
from claimcourt.agents.game import Game
from claimcourt.errors import ClaimcourtError
from claimcourt.lines.decisions import MENU, Approve
from claimcourt.lines.table.case import TableCase
from claimcourt.lines.table.costs import DECISIONS
from claimcourt.lines.table.line import TableLine
from claimcourt.lines.table.store import CLAIM, PAYABLE, category
from claimcourt.world.confidence import oriented

_FOLDS = 5
_PAIRED_DATES = 6
_ABSENT = -1e30


def pick(game: Game) -> Pick:
    """Run every check, since the model reads every column, then take the decision that pays best."""
    line, case = game.episode.line, game.episode.case
    if not (isinstance(line, TableLine) and isinstance(case, TableCase)):
        raise ClaimcourtError("The boosting agent needs a folder from `claimcourt import` as its --task.")
    for choice in line.menu:
        if choice.check and choice.check not in case.checked:
            return choice, None
    return decide(case, float(probabilities(line)[case.row]))


def decide(case: TableCase, p: float) -> Pick:
    """The decision that costs least if the claim is payable with probability `p`."""
    losses = [(1 - p) * unpaid + p * paid for unpaid, paid in case.losses]
    best = DECISIONS[losses.index(min(losses))]
    choice = next(choice for choice in MENU if choice.decision == best)
    return choice, round(oriented(p, best == Approve.name), 6)


@lru_cache(maxsize=2)
def probabilities(line: TableLine) -> NDArray[np.float64]:
    """That each row is payable. No row is judged by trees that saw it or a duplicate of it."""
    trains = line.size("train")
    features, categories = _features(line)
    payable = line.rows[PAYABLE].to_numpy()[:trains]
    folds = _folds(line.rows[CLAIM].to_numpy()[:trains], payable)
    past, future = features[:trains], features[trains:]
    scores = np.zeros(len(features))
    for fold in range(_FOLDS):
        held = folds == fold
        model = _model(categories, trains).fit(past[~held], payable[~held])
        scores[:trains][held] = model.decision_function(past[held])
        scores[trains:] += model.decision_function(future) / _FOLDS
    calibration = LogisticRegression().fit(scores[:trains, None], payable)
    return np.asarray(calibration.predict_proba(scores[:, None])[:, 1])


def _folds(claims: NDArray[np.uint32], payable: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Deal the distinct claims round the folds, one outcome after the other, so that each has both."""
    _, first, claim = np.unique(claims, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(payable[first], kind="stable"))[claim] % _FOLDS


def _model(categories: list[int], rows: int) -> Pipeline:
    encoder = TargetEncoder(target_type="binary", smooth=20, cv=KFold(_FOLDS))
    trees = HistGradientBoostingClassifier(
        learning_rate=0.06,
        max_iter=120 if rows <= 10_000 else 400,  # beyond that size it stops early by itself
        max_leaf_nodes=8 if rows <= 10_000 else 31,
        min_samples_leaf=min(20, rows // 10),
        l2_regularization=5,
        early_stopping=rows > 10_000,
        random_state=0,
    )
    return make_pipeline(make_column_transformer((encoder, categories), remainder="passthrough"), trees)


def _features(line: TableLine) -> tuple[NDArray[np.float64], list[int]]:
    """A matrix of all rows, and which of its columns are categories. It depends on `train` rows alone."""
    trains = line.size("train")
    categories, numbers, days = [], [], []
    for name in sorted(line.spec.shown):
        column = line.rows[name]
        if column.dtype == pl.String:
            text = category(column).fill_null("")
            known, counts = text.head(trains).rename("").value_counts().sort("")
            categories.append(text.replace_strict(known, range(len(known)), default=-1))
            # A value seen once is as rare as a new one, which lets the trees treat the two alike.
            numbers += [text.replace_strict(known, counts, default=1), text.str.len_chars()]
        elif column.dtype == pl.Datetime:
            days.append(column.dt.epoch("s") / 86_400)
        else:
            numbers.append(column)
    # Trees cannot subtract, and the delay between two dates often says more than either.
    delays = [a - b for a, b in combinations(days[:_PAIRED_DATES], 2)]
    columns = [column.cast(pl.Float64) for column in (*categories, *numbers, *days, *delays)]
    # The trees cannot fit a column that is empty in all their rows, as a sparse one may be in a fold.
    columns = [c.fill_null(_ABSENT) if c.head(trains).null_count() > trains / 2 else c for c in columns]
    return np.column_stack([column.to_numpy() for column in columns]), list(range(len(categories)))
