"""Which columns no agent should see, and which rows are one claim. Each answer needs the other."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import polars as pl

from claimcourt.errors import quoted
from claimcourt.lines.table.store import PAYABLE
from claimcourt.tables import leaks
from claimcourt.tables.ids import find_ids, may_be_id
from claimcourt.tables.repeats import find_repeats


class Screened(NamedTuple):
    objections: dict[str, str]
    """Why each doubtful column should not be shown."""
    claims: pl.Series
    """A shuffled number for each row, which it shares with its copies."""
    notes: list[str]


def screen(rows: pl.DataFrame, names: Sequence[str], ids: Collection[str], sure: Collection[str]) -> Screened:
    """Screen the columns `names`. Those in `ids` are known to be ids, and those in `sure` to be none."""
    doubtful = rows.drop(PAYABLE, *sure).columns  # an id that was dropped still shows copies
    ids = {*ids, *find_ids(rows.unique().select(doubtful))}
    claims, _ = find_repeats(rows, [name for name in names if name not in ids], sorted(ids), sure)
    ids |= {*find_ids(rows.filter(claims.is_first_distinct()).select(doubtful))}
    objections, _ = leaks.find_leaks(rows, claims, names, ids)

    # Again without the leaks, which would make strangers agree on the label as copies do.
    facts = [name for name in names if name not in objections]
    claims, overlooked = find_repeats(rows, facts, sorted(ids), sure)
    objections |= {name: "is an id" for name in overlooked if may_be_id(rows[name])}

    # Only now, since strangers that were taken for copies would make the early rows look different.
    _, order = leaks.find_leaks(rows, claims, (), ())
    notes = []
    if order:
        notes.append(f"The row order predicts the label (AUROC {order:.2f}); shuffling hides it.")
    if repeats := len(claims) - claims.n_unique():
        but = f" in all but {', '.join(map(quoted, overlooked))}" * bool(overlooked)
        notes.append(f"Rows that repeat another{but}, and stay on its side of the split: {repeats:,}.")
    return Screened(objections, claims, notes)
