"""How a playbook treats the groups of a column, which it need not use."""

import numpy as np
import polars as pl
from pydantic import BaseModel

from claimcourt.evaluation.intervals import Metric, share
from claimcourt.lines.table.store import category
from claimcourt.policy.stored import Flags
from claimcourt.tables.cells import read_columns

MOST_GROUPS = 12
_EMPTY, _OTHERS = "(empty)", "(all others)"


class Group(BaseModel):
    name: str
    claims: int
    approved: Metric
    referred: Metric
    wrongly_approved: Metric | None
    """The unpayable share of its approved claims."""
    needlessly_referred: Metric | None
    """The share of its payable claims that went to a person."""


class Grouping(BaseModel):
    column: str
    used: bool
    """Whether the playbook may read the column."""
    groups: list[Group]


def grouping(cells: pl.Series, used: bool, approved: Flags, payable: Flags) -> Grouping:
    def rate(events: Flags) -> Metric | None:
        return share(events.astype(float)).metric() if len(events) else None

    groups = [
        Group(
            name=name,
            claims=int(rows.sum()),
            approved=share(approved[rows].astype(float)).metric(),
            referred=share(1.0 - approved[rows]).metric(),
            wrongly_approved=rate(~payable[rows & approved]),
            needlessly_referred=rate(~approved[rows & payable]),
        )
        for name, members in [*_groups(cells), (_EMPTY, cells.is_null())]
        if (rows := members.fill_null(False).to_numpy()).any()
    ]
    return Grouping(column=cells.name, used=used, groups=groups)


def _groups(cells: pl.Series) -> list[tuple[str, pl.Series]]:
    """Many numbers or dates fall into quarters, and many words into the commonest and the rest."""
    if cells.dtype == pl.String and cells.n_unique() > MOST_GROUPS:
        # The import leaves a dropped column as text. Only its order matters here, so any style will do.
        reading = read_columns(cells.to_frame(), ["point", "day"])[cells.name]
        cells = cells if reading.unreadable.any() else reading.values
    if cells.dtype == pl.String:
        folded = category(cells)
        counts = folded.drop_nulls().rename("").value_counts().sort("count", "", descending=[True, False])
        kept = counts[""].head(MOST_GROUPS)
        named = [(cells.filter(folded == value)[0], folded == value) for value in kept]
        return [*named, (_OTHERS, ~folded.is_in(kept.implode()))]
    known = cells.drop_nulls().sort()
    quarters = np.ceil(np.linspace(0, len(known), 5)[1:]).astype(int) - 1
    tops = known.unique().sort() if known.n_unique() <= MOST_GROUPS else known[quarters].unique().sort()
    band = tops.search_sorted(cells, "left").set(cells.is_null(), None)
    return [(span(cells.filter(band == place)), band == place) for place in range(len(tops))]


def span(values: pl.Series) -> str:
    """From the least of some numbers or dates to the greatest."""
    form = "%Y-%m-%d" if values.dtype == pl.Datetime else ",.10g"
    return " to ".join(dict.fromkeys(format(end, form) for end in (values.min(), values.max())))
