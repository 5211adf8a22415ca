"""Small tables of claims, and quick ways to save and import them."""

import csv
import random
from datetime import date, timedelta
from pathlib import Path

from claimcourt.lines.table.line import TableLine
from claimcourt.tables.importing import import_table

CASES = Path(__file__).with_name("cases")
"""Invented tables, each with a fault that real ones have."""


def claims(count=300, unpayable=0.4, seed=0):
    """`Score` tells something about the outcome; `Town` and `Day` tell nothing."""
    rng = random.Random(seed)
    rows = []
    for index in range(count):
        denied = rng.random() < unpayable
        rows.append(
            {
                "Day": date(2024, 1, 1) + timedelta(index % 360),
                "Town": rng.choice(["Pune", "Delhi, North", "Besançon"]),
                "Amount": rng.randrange(10_000, 900_000) / 100,
                "Score": round(rng.gauss(1.5 * denied, 1), 2),
                "Outcome": "Denied" if denied else "Paid",
            }
        )
    return rows


def save(path, rows, *, encoding="utf-8", above="", **dialect):
    with path.open("w", encoding=encoding, newline="") as file:
        file.write(above)
        writer = csv.DictWriter(file, rows[0], **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def imported(folder, table, **options):
    """Import rows or a file into `folder / "task"`; gives what was printed about it, and the line."""
    path = save(folder / "claims.csv", table) if isinstance(table, list) else table
    result = import_table(path, folder / "task", **{"label": "Outcome", "unpayable": ["Denied"], **options})
    return result, TableLine(folder / "task")
