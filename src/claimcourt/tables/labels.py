"""Which values of the label column mean payable, not payable, or not yet decided."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

import polars as pl

from claimcourt.errors import ClaimcourtError, quoted, unknown
from claimcourt.lines.table.spec import folded
from claimcourt.tables.cells import filled, tidy

MAX_VALUES = 50

Meaning = Literal["payable", "unpayable", "undecided"]
_OPEN = {"pending", "open", "undecided", "unknown", "in progress", "in review", "under review", "tbd"}
_REFUSAL = re.compile(r"den[iy]|reject|declin|refus|repudiat|disallow|unpaid|not (paid|approved|payable)")


class Label(NamedTuple):
    value: str
    meaning: Meaning
    rows: int


def read_labels(cells: pl.Series, told: dict[Meaning, Sequence[str]]) -> tuple[pl.Series, list[Label]]:
    """Whether each row is payable (null if undecided), and how each value was read.

    A value that we are not `told` about is undecided if it is blank or says so, and payable otherwise.
    One that sounds like a refusal is asked about: read as payable, it would hide errors from a certificate.
    """
    typed, counts = cells.alias("").value_counts().sort("count", "", descending=True)
    if len(typed) > MAX_VALUES:
        raise ClaimcourtError(
            f"The label {quoted(cells.name)} has {len(typed):,} values, such as {quoted(typed[0])}; "
            f"a column of decisions has at most {MAX_VALUES}."
        )
    values = tidy(typed).to_list()
    keys = list(map(_key, values))
    meanings: dict[str, Meaning] = {}
    for meaning, named in told.items():
        for value in named:
            if _key(value) not in keys:
                raise ClaimcourtError(unknown(f"value of {quoted(cells.name)}:", value, map(quoted, values)))
            if meanings.setdefault(_key(value), meaning) != meaning:
                raise ClaimcourtError(
                    f"{quoted(value)} is given as {meanings[_key(value)]} and as {meaning}."
                )
    labels: dict[str, Label] = {}
    for value, key, count, text in zip(values, keys, counts, filled(typed), strict=True):
        if key not in meanings and _REFUSAL.match(key):
            raise ClaimcourtError(
                f"The label {quoted(value)} sounds like a refusal; "
                "name it with --unpayable, --undecided or --payable."
            )
        meaning = meanings.get(key, "undecided" if text is None or key in _OPEN else "payable")
        label = labels.get(key, Label(value, meaning, 0))
        labels[key] = label._replace(rows=label.rows + count)
    payable = [{"payable": True, "unpayable": False}.get(labels[key].meaning) for key in keys]
    return cells.replace_strict(typed, pl.Series(payable, dtype=pl.Boolean)), list(labels.values())


def _key(value: str) -> str:
    """`Deny`, `DENY` and `deny.` are one value, as are 1 and 1.0."""
    key = folded(value).rstrip(". ")
    with suppress(ValueError):
        return repr(float(key.replace(",", ".")))
    return key
