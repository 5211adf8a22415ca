"""Columns that give the label away, and ids and row orders that predict it."""

from collections.abc import Collection, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from claimcourt.errors import quoted
from claimcourt.evaluation import calibration
from claimcourt.lines.table.store import CLAIM, PAYABLE

GIVES_AWAY = 0.95
"""The AUROC from which one column alone is too good to be known before the decision."""

_SCREENED = 20_000  # claims of each outcome
_FOLDS = 5
_SETTLES, _RATIO = 0.2, 50  # or it marks this share of one outcome, so many times that of the other
_MOST, _LESSER_RATIO = 0.6, 10  # a small table cannot prove that ratio, so this share need prove only this

Flags = NDArray[np.bool_]


def find_leaks(
    rows: pl.DataFrame, claims: pl.Series, names: Sequence[str], ids: Collection[str]
) -> tuple[dict[str, str], float | None]:
    """Why each doubtful one of these columns should not be shown, and the row order's AUROC if it tells."""
    # Without duplicates, or any column with many values would seem to know the label.
    drawn = (
        pl.DataFrame([claims, rows[PAYABLE]])
        .with_row_index("place")
        .unique([CLAIM, PAYABLE], keep="first")
        .sort(CLAIM, PAYABLE)
        .filter(pl.int_range(pl.len()).over(PAYABLE) < _SCREENED)
    )
    sample, label = rows[drawn["place"]], drawn[PAYABLE].to_numpy()
    objections = {}
    for name in names:
        if name in ids:
            auroc = _predicts(sample[name], label)
            objections[name] = "is an id" + (f", and predicts the label (AUROC {auroc:.2f})" if auroc else "")
        elif rows[name].n_unique() == 1:
            objections[name] = "never varies" if rows[name].count() else "is empty"
        elif leak := _gives_away(sample[name], label):
            objections[name] = f"gives the label away: {leak}"
    return objections, _predicts(drawn["place"], label)


def _gives_away(column: pl.Series, label: Flags) -> str | None:
    views = {"alone it": _bins(column) if column.dtype != pl.String else _codes(column)}
    if column.dtype == pl.String and (word := _telling_word(column, label)) is not None:
        views[f"the word {quoted(word.name)} in it"] = word.to_numpy().astype(np.intp)
    for subject, groups in views.items():
        paid, unpaid = _counts_elsewhere(groups, label)
        if (auroc := _auroc(paid, unpaid, label)) >= GIVES_AWAY:
            return f"{subject} has AUROC {auroc:.2f}"
        for outcome, same, other, rows in (
            ("payable", paid, unpaid, label),
            ("unpayable", unpaid, paid, ~label),
        ):
            # A reason for refusal that is only sometimes filled in has a modest AUROC, yet is never wrong.
            marked = (same >= 3) & (same / rows.sum() >= _RATIO * other / (~rows).sum())
            share, errors = marked[rows].mean(), marked[~rows].sum()
            # Three more errors than were seen is the 95% bound on a count near zero.
            bound = (errors + 3) / (~rows).sum()
            if share >= max(_SETTLES, _RATIO * bound) or (
                not errors and share >= max(_MOST, _LESSER_RATIO * bound)
            ):
                return f"{subject} singles out {share:.0%} of the {outcome} claims"
    return None


def _predicts(order: pl.Series, label: Flags) -> float | None:
    """The AUROC of a claim's place in this order, where that is more than chance explains."""
    auroc = _auroc(*_counts_elsewhere(_bins(order), label), label)
    error = np.sqrt(len(label) / (12 * label.sum() * (~label).sum()))
    return auroc if auroc > 0.5 + max(0.05, 4 * error) else None


def _codes(column: pl.Series) -> NDArray[np.intp]:
    return column.rank("dense").fill_null(0).to_numpy().astype(np.intp)


def _bins(column: pl.Series) -> NDArray[np.intp]:
    """Ranges of about equal size. Missing cells, and any value that fills a range, stand alone."""
    width = max(10, len(column) // 50)
    first, last = column.rank("min").cast(int), column.rank("max").cast(int)
    return _codes((-first).zip_with(last - first >= width / 2, first // width))


def _telling_word(column: pl.Series, label: Flags) -> pl.Series | None:
    """Whether each cell has the word whose use differs most between the outcomes; named after it."""
    words = column.fill_null("").str.to_lowercase().str.extract_all(r"\p{L}+").list.unique()
    weight = np.where(label, 1 / label.sum(), -1 / (~label).sum())
    uses = pl.DataFrame({"word": words, "weight": weight}).explode("word").drop_nulls()
    if uses.is_empty():
        return None
    word = uses.group_by("word").agg(pl.col("weight").sum().abs().round(9)).sort("weight", "word")["word"][-1]
    return words.list.contains(word).alias(word)


def _counts_elsewhere(groups: NDArray[np.intp], label: Flags) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """For each row, the payable and the unpayable rows of its group that lie in other folds."""
    folds = np.argsort(np.argsort(label, kind="stable")) % _FOLDS
    counts = np.zeros((2, groups.max() + 1, _FOLDS), np.intp)
    np.add.at(counts, (label.astype(np.intp), groups, folds), 1)
    unpaid, paid = counts.sum(axis=2)[:, groups] - counts[:, groups, folds]
    return paid, unpaid


def _auroc(paid: NDArray[np.intp], unpaid: NDArray[np.intp], label: Flags) -> float:
    found = calibration.auroc((paid + label.mean()) / (paid + unpaid + 1), label.astype(float))
    assert found, "a table with one outcome is refused before it is screened"
    return found.value
