"""The playbook against fixed sets of checks, on tables whose checks are not independent given any cause.

The rivals are scikit-learn's own boosted trees, one for every set of checks, and the best fixed set is the
one that costs least on a held-out part of `train`. All are judged on real labels, with paired 95% intervals.
"""

import argparse
import tempfile
from itertools import chain, combinations
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import HistGradientBoostingClassifier

from claimcourt.agents import boosting
from claimcourt.lines.table.costs import Costs
from claimcourt.lines.table.line import TableLine
from claimcourt.lines.table.spec import Money, Spec
from claimcourt.lines.table.store import PAYABLE
from claimcourt.playbook.trial import Trial, estimate
from claimcourt.playbook.wording import with_interval
from claimcourt.policy.fitting import fit_policy
from claimcourt.policy.policy import best_cost
from claimcourt.tables.importing import import_table

PRICES = {"a": 15, "b": 25, "c": 40, "d": 60}


def columns(kind: str, rows: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """`risk` is the log-odds of an unpayable claim. Each other column belongs to the check of its letter."""
    z = rng.normal(size=(12, rows))
    found = {"intake": z[0], "a": z[1], "b": z[2], "c": z[3], "d": z[4]}
    if kind == "exclusive or":  # neither of two checks says anything alone
        found |= {"a": np.sign(z[1]), "b": np.sign(z[2])}
        return found | {"risk": -3.2 + 2.4 * found["a"] * found["b"] + 0.4 * z[0]}
    if kind == "near copies":  # three checks repeat one another
        found |= {name: z[5] + 0.25 * found[name] for name in "abc"}
        return found | {"risk": -3 + 1.6 * z[5] + 0.9 * z[4] + 0.4 * z[0]}
    if kind == "flipped by intake":  # a check means the opposite on half of the claims
        return found | {"risk": -3 + 1.8 * np.sign(z[0]) * z[1] + z[3]}
    if kind == "difference":  # two checks nearly agree, and what tells is the gap between them
        found["b"] = z[1] + 0.3 * z[2]
        return found | {"risk": -3 + 2 * z[2] + 0.4 * z[0]}
    found |= {f"{name}{i}": z[5 + i] + z[7 + place] for place, name in enumerate("abcd") for i in (0, 1)}
    return found | {"risk": -3.3 + 0.7 * z[1:5].sum(axis=0) + 0.8 * z[7] * z[8] + 0.5 * z[5]}  # "wide checks"


KINDS = ("exclusive or", "near copies", "flipped by intake", "difference", "wide checks")


def generated(kind: str, rows: int, rng: np.random.Generator) -> pl.DataFrame:
    found = columns(kind, rows, rng)
    payable = rng.random(rows) > expit(found.pop("risk"))
    return pl.DataFrame(found | {"amount": rng.lognormal(8, 0.9, rows).round(), PAYABLE: payable})


def boosted(train: pl.DataFrame, test: pl.DataFrame, shown: list[str]) -> np.ndarray:
    trees = HistGradientBoostingClassifier(
        max_leaf_nodes=8, max_features=0.5, early_stopping=True, random_state=0
    )
    model = CalibratedClassifierCV(trees, cv=3).fit(train[shown].to_numpy(), train[PAYABLE])
    return model.predict_proba(test[shown].to_numpy())[:, 1]


def cost(costs: Costs, rows: pl.DataFrame, stated: np.ndarray, checks: tuple[str, ...]) -> np.ndarray:
    deciding = best_cost(costs, costs.amounts(rows), np.log(1 / stated - 1), rows[PAYABLE].to_numpy() * 1.0)
    return deciding + sum(costs.checks[check] for check in checks)


def compare(name: str, spec: Spec, train: pl.DataFrame, test: pl.DataFrame, rival) -> None:
    """`rival` gives a set of checks' cost on the held-out `train` claims, or on `test`."""
    policy = fit_policy(spec, Costs.of(spec, train), train).policy
    ours, everything = Trial(policy, test).cost(0.0), tuple(spec.checks)
    sets = chain.from_iterable(combinations(everything, size) for size in range(len(everything) + 1))
    best = min(sets, key=lambda checks: rival(checks, False).mean())
    saved = [estimate(rival(checks, True) - ours) for checks in ((), everything, best)]
    verdict = "WORSE" if any(metric.high < 0 for metric in saved) else "ok"
    print(
        name,
        policy.strategy.kind,
        f"{ours.mean():.4g}",
        *map(with_interval, saved),
        verdict,
        sep=" | ",
        flush=True,
    )


def on_generated(kind: str, rows: int, rng: np.random.Generator) -> None:
    train, test = generated(kind, rows, rng), generated(kind, rows * 3 // 7, rng)
    checks = {check: tuple(c for c in train.columns if c.rstrip("01") == check) for check in PRICES}
    money = Money(review=500, checks=PRICES)
    spec = Spec(format=2, amount="amount", intake=("intake", "amount"), checks=checks, money=money)
    costs, part = Costs.of(spec, train), rows * 3 // 4

    def rival(chosen: tuple[str, ...], final: bool) -> np.ndarray:
        past, new = (train, test) if final else (train[:part], train[part:])
        shown = [*spec.intake, *(column for check in chosen for column in checks[check])]
        return cost(costs, new, boosted(past, new, shown), chosen)

    compare(f"{kind}, {rows:,} rows", spec, train, test, rival)


def on_tsa(table: Path, folder: Path, money: str) -> None:
    """The rival is the `boosting` agent. The table has no amount but a leak, so every claim counts alike."""
    checks = {
        "airport": ["Airport Code", "Airport Name"],
        "site": ["Claim Site"],
        "item": ["Item Category", "Claim Type"],
    }
    paid = ["Settle", "Approve in Full"]
    import_table(table, folder, label="Disposition", unpayable=["Deny"], payable=paid)

    def line_of(intake: list[str], more: str = "") -> TableLine:
        intake = ["Date Received", "Incident D", "Airline Name", *intake]
        (folder / "spec.toml").write_text(f"format = 2\nintake = {intake}\n{more}")
        return TableLine(folder)

    line = line_of([], "".join(f"checks.{name} = {shown}\n" for name, shown in checks.items()) + money)
    trains = line.size("train")

    def rival(chosen: tuple[str, ...], final: bool) -> np.ndarray:
        stated = boosting.probabilities(line_of([column for check in chosen for column in checks[check]]))
        costs = cost(line.costs, line.rows, stated, chosen)
        return costs[trains:] if final else costs[:trains]

    compare(
        f"TSA in {'money' if money else 'points'}",
        line.spec,
        line.distinct("train"),
        line.rows[trains:],
        rival,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=100, help="settings were chosen on seeds under 100")
    parser.add_argument("--rows", type=int, nargs="*", default=[3_000, 15_000], help="in train")
    parser.add_argument("--tsa", type=Path, help="the table that docs/own-claims.md names")
    options = parser.parse_args()
    print("table | strategy | cost | saved against nothing | everything | best fixed set")
    for rows in options.rows:
        for index, kind in enumerate(KINDS):
            on_generated(kind, rows, np.random.default_rng([index, options.seed]))
    prices = "money = { review = 120, default_amount = 300, checks = { airport = 2, site = 1, item = 3 } }"
    for money in ("", prices) if options.tsa else ():
        with tempfile.TemporaryDirectory() as folder:
            on_tsa(options.tsa, Path(folder), money)


if __name__ == "__main__":
    main()
