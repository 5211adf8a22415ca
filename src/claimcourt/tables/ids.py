"""The columns that name their claims and do not describe them."""

import numpy as np
import polars as pl

from claimcourt.tables import names

_UNIQUE = 0.95


def find_ids(claims: pl.DataFrame) -> list[str]:
    """`claims` has each claim once, or an id that its copies share would not look like one."""
    return [column.name for column in claims if _is_id(column)]


def is_unique(column: pl.Series) -> bool:
    """Whether nearly every row has a value of its own."""
    return column.drop_nulls().n_unique() > _UNIQUE * len(column)


def may_be_id(column: pl.Series) -> bool:
    """Whether it is text or whole numbers other than money, mostly filled, with values that mostly differ."""
    values = column.drop_nulls()
    if len(values) <= len(column) / 2 or values.n_unique() <= len(values) / 2:
        return False
    if values.dtype.is_numeric():
        return not (values.to_numpy() % 1).any() and not names.is_money(column.name)
    return values.dtype == pl.String


def _is_id(column: pl.Series) -> bool:
    if not may_be_id(column):
        return False
    if names.is_id(column.name) or names.is_index(column.name):
        return True
    values = column.drop_nulls()
    return _are_references(values) if values.dtype == pl.String else _are_serial(values)


def _are_serial(values: pl.Series) -> bool:
    numbers = values.to_numpy()
    return is_unique(values) and bool(np.ptp(numbers) < 3 * len(numbers) or numbers.min() >= 1e9)


def _are_references(values: pl.Series) -> bool:
    """Policy numbers recur, but on one pattern. Diagnosis codes recur, and their letters vary."""
    if values.str.contains(r"^[^\s:]*\d[^\s:]*$").sum() < 0.9 * len(values):
        return False
    one_pattern = values.str.replace_all(r"\d", "").n_unique() == 1
    return is_unique(values) or (one_pattern and not names.is_code(values.name))
