"""Which values of the label column mean payable, not payable, or not yet decided."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

import polars as pl

from claimcourt.errors import ClaimcourtError, quoted, unknown
from claimcourt.lines.table.spec import folded
from claimcourt.tables.cells import filled, tidy

MAX_VALUES = 50

Meaning = Literal["payable", "unpayable", "undecided"]
_OPEN = {"pending", "open", "undecided", "unknown", "in progress", "in review", "under review", "tbd"}
_REFUSAL = re.compile(
    r"(?<!\bnot )(den[iy]|reject|declin|refus|repudiat|disallow)"
    r"|unpaid|(not?|without) (paid|pay|approved|covered)"
)
_WAITING = re.compile(r"\b(pending|awaiting|open|undecided|in progress|(in|under|not) review)")
_PAYMENT = re.compile(r"\b(paid|approve|settle|accept)")
_NEGATION = re.compile(r"\b(not?|non|never|without)\b")


class Label(NamedTuple):
    value: str
    meaning: Meaning
    rows: int


class UnnamedLabels(ClaimcourtError):
    """Labels whose meaning only the user knows."""

    def __init__(self, column: str, guesses: Sequence[Label]) -> None:
        listed = ", ".join(f"{quoted(label.value)} ({label.rows:,})" for label in guesses)
        super().__init__(
            f"Name each of these values of {quoted(column)} as payable, unpayable or undecided: {listed}."
        )
        self.guesses = guesses


def read_labels(cells: pl.Series, told: Mapping[Meaning, Sequence[str]]) -> tuple[pl.Series, list[Label]]:
    """Whether each row is payable (null if undecided), and how each value was read.

    A value that we are not `told` about is undecided if it is blank or says so. It is payable only as the
    other of two decided values: a refusal that was read as payable would hide errors from a certificate.
    """
    typed, counts = cells.alias("").value_counts().sort("count", "", descending=True)
    if len(typed) > MAX_VALUES:
        raise ClaimcourtError(
            f"The label {quoted(cells.name)} has {len(typed):,} values, such as {quoted(typed[0])}; "
            f"a column of decisions has at most {MAX_VALUES}."
        )
    values = tidy(typed).to_list()
    keys = list(map(_key, values))
    meanings = _named(cells.name, values, told)
    labels: dict[str, Label] = {}
    for value, key, count, text in zip(values, keys, counts, filled(typed), strict=True):
        meaning = meanings.get(key, "undecided" if text is None or key in _OPEN else "payable")
        label = labels.get(key, Label(value, meaning, 0))
        labels[key] = label._replace(rows=label.rows + count)
    decided = [key for key, label in labels.items() if label.meaning != "undecided"]
    unnamed = [key for key in decided if key not in meanings]
    if unnamed and (len(decided) > 2 or any(map(_REFUSAL.search, unnamed))):
        raise UnnamedLabels(cells.name, [labels[key]._replace(meaning=_guess(key)) for key in unnamed])
    payable = [{"payable": True, "unpayable": False}.get(labels[key].meaning) for key in keys]
    return cells.replace_strict(typed, pl.Series(payable, dtype=pl.Boolean)), list(labels.values())


def _named(column: str, values: Sequence[str], told: Mapping[Meaning, Sequence[str]]) -> dict[str, Meaning]:
    meanings: dict[str, Meaning] = {}
    for meaning, named in told.items():
        for value in named:
            if _key(value) not in map(_key, values):
                raise ClaimcourtError(unknown(f"value of {quoted(column)}:", value, map(quoted, values)))
            if meanings.setdefault(_key(value), meaning) != meaning:
                raise ClaimcourtError(
                    f"{quoted(value)} is given as {meanings[_key(value)]} and as {meaning}."
                )
    return meanings


def _guess(key: str) -> Meaning:
    """In doubt unpayable, so that a guess which is copied unread can only make a certificate stricter."""
    if _REFUSAL.search(key):
        return "unpayable"
    if _WAITING.search(key):
        return "undecided"
    return "payable" if _PAYMENT.search(key) and not _NEGATION.search(key) else "unpayable"


def _key(value: str) -> str:
    """`Deny`, `DENY` and `deny.` are one value, as are 1 and 1.0."""
    key = folded(value).rstrip(". ")
    with suppress(ValueError):
        return repr(float(key.replace(",", ".")))
    return key
