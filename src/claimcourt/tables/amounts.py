"""The money claimed: which column holds it, and when a new claim's is beyond all experience."""

from collections.abc import Mapping

import polars as pl

from claimcourt.errors import quoted
from claimcourt.lines.table.store import Column
from claimcourt.tables import names


def may_be_money(name: str, column: Column) -> bool:
    return column.kind == "number" and column.unit != "%" and (bool(column.unit) or names.is_money(name))


def only_amount(shown: Mapping[str, Column]) -> str | None:
    """The one column of money; of several, the one with a currency or `amount` in its name."""
    money = [name for name, column in shown.items() if may_be_money(name, column)]
    plain = [name for name in money if shown[name].unit or "amount" in name.casefold()] or money
    return plain[0] if len(plain) == 1 else None


def beyond(values: pl.Series, least: float | None, most: float, is_money: bool) -> pl.Expr:
    """Why a number is too large to trust: trees judge a million as they did the largest sum that they saw.

    Any column may be the amount under a name that we do not know, so all are held to a limit. That of the
    others leaves room for a year or a count to grow. A sum of 0 or less looks free to pay, when it may be a
    placeholder or a debit.
    """
    name = quoted(values.name)
    if is_money:
        doubt = pl.when(values > most).then(pl.lit(f"{name} is above that of any past claim"))
        too_low = least is not None and (values <= 0) & (values < least)
        return doubt.when(too_low).then(pl.lit(f"{name} is 0 or less, and below that of any past claim"))
    return pl.when(values > most + abs(most)).then(pl.lit(f"{name} is over twice that of any past claim"))
