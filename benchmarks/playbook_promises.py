"""How often a playbook's certificate is broken, and how often the drift test raises or misses an alarm."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from playbook_optimum import Truth, drawn_book
from playbook_scale import SPEC, write_table

from claimcourt.lines.table.costs import Costs
from claimcourt.playbook.fit import fit
from claimcourt.playbook.folder import Model, read_playbook
from claimcourt.playbook.triage import drifted
from claimcourt.playbook.trial import Trial
from claimcourt.policy.fitting import fit_policy
from claimcourt.policy.strategies import Route
from claimcourt.tables import certify
from claimcourt.tables.importing import import_table

BOOKS, RUNS, BATCHES, BATCH = 4, 250, 500, 500


def certificates() -> None:
    """Each run plays a fresh test set through the whole policy. The pool that it comes from is the truth."""
    issued, broken = Counter(), Counter()
    for seed in range(BOOKS):
        rng = np.random.default_rng(seed)
        truth = Truth(drawn_book(rng, graded=True, rate=0.05), money=True, rng=rng)
        train, pool = truth.table(400, rng), truth.table(10_000, rng)
        policy = fit_policy(truth.spec, Costs.of(truth.spec, train), train).policy
        whole = Trial(policy, pool)

        def error(threshold: float, whole: Trial = whole) -> float:
            return 1 - whole.payable[whole.approved(threshold)].mean()

        # The worst case for a limit is one that the plan only just misses.
        limits = {"none": None, "2.5%": 0.025, "just too low": 0.98 * error(0.0)}
        for size in (500, 5_000):
            for _ in range(RUNS):
                trial = Trial(policy, pool[rng.integers(len(pool), size=size)])
                approved = trial.approved(0.0)
                found = certify.bound(approved.sum(), (approved & ~trial.payable).sum())
                for name, limit in limits.items():
                    if (threshold := trial.certified(limit)) is not None:
                        issued[name, size] += 1
                        broken[name, size] += error(threshold) > (limit or found)
    for name in limits:
        for size in (500, 5_000):
            counts = f"{issued[name, size]:,} of {BOOKS * RUNS:,} certified, {broken[name, size]} broken"
            print(f"limit {name}, {size:,} claims: {counts}", flush=True)


def drift(folder: Path) -> None:
    """On the table of `playbook_scale.py`, with every check filled in, or only those that were asked for."""
    for name, rows, seed in (("past", 10_000, 2), ("new", BATCHES * BATCH, 3)):
        write_table(folder / f"{name}.csv", rows, seed)
    import_table(folder / "past.csv", folder / "task", label="Outcome", unpayable=["Denied"])
    (folder / "task/spec.toml").write_text(SPEC)
    fit(folder / "task", folder / "playbook")
    alarms(read_playbook(folder / "playbook")[1], pl.read_csv(folder / "new.csv").cast({"Age": float}))


def alarms(model: Model, pool: pl.DataFrame) -> None:
    rng = np.random.default_rng(0)
    yes = (pool["check_a"] == "Y").mean()
    flipped = np.sqrt(yes * (1 - yes)) / (1 - yes)  # raises the share of Y by its own deviation
    shifts = {
        "Amount": pl.col("Amount") + pool["Amount"].std(),
        "Age": pl.col("Age") - pool["Age"].std(),
        "check_z": pl.col("check_z") + pool["check_z"].std(),
        "check_a": pl.when(pl.Series(rng.random(len(pool)) < flipped)).then(pl.lit("Y")).otherwise("check_a"),
    }
    whole, profiles = model.policy.play(pool).route, model.past.profiles
    usual = [profile.ranges(pool) for profile in profiles]

    def named(ranges: list[np.ndarray], only_asked: bool = False) -> Iterator[list[str]]:
        for rows in np.split(np.arange(len(pool)), BATCHES):
            route = Route(*(part[rows] for part in whole[:3]))
            yield drifted(model, [own[rows] for own in ranges], route, (route.steps >= 0) | (not only_asked))

    print(f"Of {BATCHES} batches of {BATCH}:")
    print(f"  like, with every check: {sum(map(bool, named(usual)))} alarms")
    print(f"  like, with the checks asked for: {sum(map(bool, named(usual, True)))} alarms", flush=True)
    for name, shift in shifts.items():
        moved = pool.select(shift.alias(name))
        ranges = [
            p.ranges(moved) if p.columns == (name,) else own for p, own in zip(profiles, usual, strict=True)
        ]
        print(f"  {name} shifted: named in {sum(name in found for found in named(ranges))}", flush=True)


if __name__ == "__main__":
    certificates()
    with TemporaryDirectory() as scratch:
        drift(Path(scratch))
