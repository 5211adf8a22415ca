"""How `fit` grows from 100,000 rows to a million with 26 checks, and what scoring costs beside importing."""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import child
import numpy as np
import polars as pl

CHECKS = [f"check_{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
SPEC = f"""format = 2
amount = "Amount"
intake = ["Amount", "Age", "Region", "Notes"]
checks = {{ {", ".join(f'{check} = ["{check}"]' for check in CHECKS)} }}
money.review = 500
money.checks = {{ {", ".join(f"{check} = {2 + place}" for place, check in enumerate(CHECKS))} }}
"""


def write_table(path: Path, rows: int, seed: int) -> None:
    """Two honest causes and four others, 3% in all. Half the checks give a number, and half Y or N."""
    world, rng = np.random.default_rng(0), np.random.default_rng(seed)
    cause = rng.choice(6, rows, p=[0.8, 0.17, 0.01, 0.008, 0.007, 0.005])
    shifts = (world.random((len(CHECKS), 6)) < 0.3) * [0, 0.7, 1.5, 1.5, 1.5, 1.5]
    words = pl.Series(["".join(world.choice(list("abcdefghijklmnop"), 6)) for _ in range(2_000)])
    telling = (cause > 1) & (rng.random(rows) < 0.3)
    notes = [words.gather(rng.integers(0, np.where(telling & (i == 0), 20, 2_000))) for i in range(12)]
    table = {
        "Amount": rng.lognormal(8, 1, rows).round(2),
        "Age": rng.integers(18, 80, rows),
        "Region": words.gather(rng.integers(0, 30, rows)),
        "Notes": pl.select(pl.concat_str(notes, separator=" ")).to_series(),
        "Outcome": pl.Series(["Paid", "Denied"]).gather((cause > 1).astype(int)),
    }
    for place, check in enumerate(CHECKS):
        found = rng.normal(shifts[place, cause])
        table[check] = (
            found.round(2) if place % 2 else pl.Series(["N", "Y"]).gather((found > 1.3).astype(int))
        )
    pl.DataFrame(table).write_csv(path)


def told(name: str, cost: child.Cost) -> child.Cost:
    print(f"{name:<28}{cost.cpu:7.1f} CPU s {cost.megabytes:7.0f} MB", flush=True)
    return cost


def imported(folder: Path, rows: int, seed: int) -> child.Cost:
    write_table(folder.with_suffix(".csv"), rows, seed)
    cost = child.claimcourt(f"import {folder}.csv --label Outcome --unpayable Denied --out {folder}")
    (folder / "spec.toml").write_text(SPEC)
    return told(f"import {rows:,}", cost)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    with TemporaryDirectory() as scratch:
        new = Path(scratch, "new")
        importing = imported(new, 100_000, 1)
        for rows in parser.parse_args().rows:
            task, playbook = Path(scratch, f"task{rows}"), Path(scratch, f"playbook{rows}")
            imported(task, rows, 2)
            told(f"fit {rows:,}", child.claimcourt(f"fit {task} --out {playbook}"))
            stored = json.loads((playbook / "playbook.json").read_text(encoding="utf-8"))
            saved = {name: round(metric["value"], 1) for name, metric in stored["saved"].items()}
            print(f"  {stored['method']}, {stored['checks_a_claim']:.1f} checks a claim, saving {saved}")
            command = f"triage {playbook} --claims {new}.csv --capacity 5% --out {playbook}-routed"
            scoring = told("triage 100,000", child.claimcourt(command))
            print(f"  {scoring.cpu / importing.cpu:.1f} times their import", flush=True)


if __name__ == "__main__":
    main()
