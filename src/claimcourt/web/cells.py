"""A table's row as labels and values. A user's cells may hold anything, so they are never read from text."""

from collections.abc import Iterable
from datetime import datetime, time

from claimcourt.lines.table.case import Cell, TableCase
from claimcourt.lines.table.store import Column
from claimcourt.tables.amounts import may_be_money


def cells(case: TableCase, names: Iterable[str]) -> list[tuple[str, str]]:
    return [(name, _shown(case.cells[name], name, case.columns[name])) for name in names]


def _shown(cell: Cell, name: str, column: Column) -> str:
    if isinstance(cell, datetime):
        return cell.strftime("%Y-%m-%d" if cell.time() == time() else "%Y-%m-%d %H:%M")
    if not isinstance(cell, float):
        return cell or "not recorded"
    if not may_be_money(name, column):
        return f"{cell:.15g}{column.unit}"
    size, unit = abs(cell), column.unit + " " * column.unit[-1:].isalpha()
    in_cents = size == round(size, 2) and not size.is_integer()
    return f"{'-' * (cell < 0)}{unit}{size:{',.2f' if in_cents else ',.15g'}}"
