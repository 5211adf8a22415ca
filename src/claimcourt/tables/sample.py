"""A table of claims from the fraud docket, as an insurer's system would export it."""

import csv
import random
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import count, islice
from pathlib import Path

from claimcourt.errors import ClaimcourtError
from claimcourt.lines.fraud.line import FIRST_EDITION, FraudLine
from claimcourt.lines.options import Options
from claimcourt.world.book import read_book

_FIRST_DAY = date(2025, 1, 1)
_PENDING = 0.05


def write_sample(
    path: str | Path,
    rows: int = 6_000,
    *,
    new: bool = False,
    unpayable: float | None = None,
    unchecked: bool = False,
) -> None:
    """Past claims with their outcomes, and the leak that such tables have; or `new` ones, with neither.

    `unpayable` is a lower share than the book's. `unchecked` leaves empty what only a check would show.
    """
    if Path(path).exists():
        raise ClaimcourtError(f"{path} exists already; name another file.")
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        for index, claim in enumerate(_claims(rows, new, unpayable, unchecked)):
            writer.writerows([claim.values()] if index else [claim.keys(), claim.values()])


def _claims(rows: int, new: bool, unpayable: float | None, unchecked: bool) -> Iterator[dict[str, str]]:
    line, options, rng = (
        FraudLine(read_book(FIRST_EDITION)),
        Options(split="test" if new else "train"),
        random.Random(new),
    )
    names = line.book.findings
    cases = (line.deal(options, seed) for seed in count())
    if unpayable is not None:
        usual = sum(cause.prior for cause in line.book.causes.values() if not cause.payable)
        kept = unpayable * (1 - usual) / (usual * (1 - unpayable))
        cases = (case for case in cases if case.payable or rng.random() < kept)
    for seed, case in enumerate(islice(cases, rows)):
        found = {name: bool(level) for name, level in zip(names, case.findings, strict=True)}
        amount = f"Rs {rng.randrange(*(1_500, 6_000) if found.pop('high_amount') else (100, 1_500)) * 100:,}"
        claim = {
            "Claim ID": case.claim_id,
            "Received": f"{_FIRST_DAY + timedelta(365 * new + 365 * seed // rows):%d-%b-%Y}",
            "Amount": amount,
            **{
                name.replace("_", " ").capitalize(): "" if unchecked and names[name].items else "NY"[present]
                for name, present in found.items()
            },
        }
        if new:
            yield claim
        elif rng.random() < _PENDING:
            yield claim | {"Paid": "", "Outcome": "Pending"}
        else:
            yield claim | {
                "Paid": amount if case.payable else "0",
                "Outcome": "Paid" if case.payable else "Denied",
            }
