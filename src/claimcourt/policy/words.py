"""Free text, and categories with many values, as one score: TF-IDF and logistic regression."""

from typing import Literal

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from claimcourt.lines.table.store import category
from claimcourt.policy.folds import FOLDS, Folds
from claimcourt.policy.stored import Floats, Stored

_WORD = r"[\p{Han}\p{Hiragana}\p{Katakana}]|[\w--\p{Han}--\p{Hiragana}--\p{Katakana}]+"
_WHOLE = "="  # begins the term that is a cell's whole text
_MOST_TERMS, _MOST_WORDS, _COUNTED_ROWS = 20_000, 1_000, 50_000
_PAIR_SHARE = 0.5  # a pair of words repeats what each says alone
_PENALTIES = (1.0, 10.0)


class Words(Stored):
    """Its terms are words, pairs of words, and whole cells."""

    kind: Literal["words"] = "words"
    columns: tuple[str]
    terms: tuple[str, ...]
    idf: Floats
    weights: Floats

    def read(self, rows: pl.DataFrame) -> Floats:
        return np.asarray(_tf_idf(rows[self.columns[0]], self.terms, self.idf) @ self.weights)

    def telling(self, cells: pl.Series, upward: pl.Series, most: int = 3) -> pl.Series:
        """The terms of each cell that push its score furthest up, or furthest down."""
        known = pl.DataFrame(
            {"term": self.terms, "push": self.idf * self.weights}, {"term": pl.String, "push": pl.Float64}
        ).filter(~pl.col("term").str.starts_with(_WHOLE))
        uses = _terms(cells).join(known, on="term")
        uses = uses.with_columns(pl.col("push") * (2.0 * upward.gather(uses["row"]) - 1))
        best = uses.filter(pl.col("push") > 0).sort("row", "push", "term", descending=[False, True, False])
        rows, terms = best.group_by("row", maintain_order=True).agg(pl.col("term").head(most).str.join(", "))
        return cells.clear(len(cells)).scatter(rows, terms)


def fit_words(column: pl.Series, folds: Folds) -> tuple[Words, Floats]:
    """With each row's score from the model that did not see it."""
    counted = column.head(_COUNTED_ROWS)
    counts = _terms(counted)["term"].value_counts().filter(pl.col("count") > 1)
    terms, seen = counts.sort("count", "term", descending=True).head(_MOST_TERMS)
    is_pair = (terms.str.contains(" ") & ~terms.str.starts_with(_WHOLE)).to_numpy()
    idf = (1 + np.log(len(counted) / seen.to_numpy())) * np.where(is_pair, _PAIR_SHARE, 1)
    x = _tf_idf(column, tuple(terms), idf)
    tries = [_regress(x, folds, penalty) for penalty in _PENALTIES]
    weights, scores = max(tries, key=lambda found: roc_auc_score(folds.unpayable, found[1]))
    return Words(columns=(column.name,), terms=tuple(terms), idf=idf, weights=weights), scores


def _regress(x: sparse.csr_array, folds: Folds, penalty: float) -> tuple[Floats, Floats]:
    weights, scores = np.zeros(x.shape[1]), np.zeros(x.shape[0])
    for learn, held in folds if x.shape[1] else ():
        model = LogisticRegression(C=penalty, max_iter=1_000, tol=1e-3).fit(x[learn], folds.unpayable[learn])
        scores[held] = x[held] @ model.coef_[0]
        weights += model.coef_[0] / FOLDS
    return weights, scores


def _terms(cells: pl.Series) -> pl.DataFrame:
    """Each `term` of each `row`, once."""
    text = category(cells).fill_null("").alias("term").to_frame().with_row_index("row")
    row, term = pl.col("row"), pl.col("term")
    words = text.with_columns(term.str.extract_all(_WORD).list.head(_MOST_WORDS)).explode("term")
    pairs = words.with_columns(pl.when(row == row.shift(-1)).then(term + " " + term.shift(-1)))
    return pl.concat([text.with_columns(term=_WHOLE + term), words, pairs]).drop_nulls().unique()


def _tf_idf(cells: pl.Series, terms: tuple[str, ...], idf: Floats) -> sparse.csr_array:
    known = pl.Series("term", terms, pl.String).to_frame().with_row_index("place")
    parts = []
    for start in range(0, len(cells), _COUNTED_ROWS):  # in parts, since the terms take far more room
        part = cells.slice(start, _COUNTED_ROWS)
        uses = _terms(part).join(known, on="term").select("row", "place").sort("row", "place")
        rows, places = uses.to_numpy().astype(np.int32).T
        lengths = np.sqrt(np.bincount(rows, idf[places] ** 2, len(part)))
        parts.append(sparse.csr_array((idf[places] / lengths[rows], (rows, places)), (len(part), len(terms))))
    return sparse.vstack(parts, format="csr")
