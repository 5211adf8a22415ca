"""Inputs at the limits: the largest book that can be planned, and a table with checks."""

import random
from pathlib import Path

import child

from claimcourt.world.book import MAX_CAUSES, MAX_FINDINGS

LINE = """\
from pathlib import Path

from claimcourt.lines.simple import SimpleLine


class Big(SimpleLine):
    name, job, shipped_book = "big", "Decide.", Path(__file__).with_name("big.toml")
    wordings = {{f"f{{i}}": ([f"No sign {{i}}."], [f"Sign {{i}}."]) for i in range({findings})}}
"""
SPEC = """\
format = 1
amount = "Amount"
intake = ["Received", "Amount", "Late report"]

[checks]
papers = ["Third party payee", "Procedure mismatch", "Inflated charges", "Date mismatch"]
history = ["Recent policy", "Repeat claims"]
registry = ["Identity mismatch", "Unregistered provider", "Shared broker", "Evasive reply"]
"""


def book(path: Path, checks: int = 14) -> Path:
    """With every cause and finding that a book may have. Fourteen checks make 19 million states."""
    rng, payable = random.Random(0), [cause % 2 == 0 for cause in range(MAX_CAUSES)]
    rows = ["format = 1", 'line = "big"']
    rows += [
        f"causes.c{i} = {{ prior = {1 / MAX_CAUSES}, payable = {str(p).lower()} }}"
        for i, p in enumerate(payable)
    ]
    for i in range(MAX_FINDINGS):
        rates = [round(rng.uniform(0.05, 0.5 if p else 0.9), 2) for p in payable]
        rows.append(f"findings.f{i} = {{ rates = {rates}, items = {[f'k{i}'] * (i < checks)} }}")
    rows += [f"checks.k{i} = {{ cost = 0.02, opens = ['k{i}'] }}" for i in range(checks)]
    rows += [
        f"decisions.approve_claim = {{ payoff = {[1 if p else -0.5 for p in payable]}, approves = true }}",
        f"decisions.deny_claim = {{ payoff = {[-0.5 if p else 1 for p in payable]} }}",
    ]
    path.write_text("\n".join(rows))
    return path


def line(folder: Path) -> str:
    """The task of that book."""
    book(folder / "big.toml")
    (folder / "big_line.py").write_text(LINE.format(findings=MAX_FINDINGS))
    return f"py:{folder / 'big_line.py'}:Big"


def reward(folder: Path) -> str:
    (folder / "own.py").write_text("def payoff(outcome):\n    return outcome.payoff - outcome.costs\n")
    return f"{folder / 'own.py'}:payoff"


def table(folder: Path, rows: int) -> dict[str, child.Cost]:
    """Make the task folder `table`, and give the cost of each command that it took."""
    options = f"--label Outcome --unpayable Denied --out {folder}/table"
    costs = {
        "sample": child.claimcourt(f"sample {folder}/past.csv --rows {rows}"),
        "import": child.claimcourt(f"import {folder}/past.csv {options}"),
    }
    (folder / "table" / "spec.toml").write_text(SPEC)
    return costs
