"""How far the playbook gets from blind to the true optimum, on tables drawn from books.

Every figure is an exact expectation over all the claims of the true book, whose optimum comes from
`world.planner`. The playbook's settings were chosen on seeds under 100.
"""

import argparse
from time import process_time

import numpy as np
import polars as pl
from scipy.special import ndtri

from claimcourt.lines.fraud.line import FIRST_EDITION, FraudLine
from claimcourt.lines.table.costs import DECISIONS, Costs
from claimcourt.lines.table.spec import Money, Spec
from claimcourt.lines.table.store import PAYABLE
from claimcourt.policy import planner
from claimcourt.policy.fitting import fit_policy
from claimcourt.policy.policy import best_cost, spent
from claimcourt.world.book import Book, read_book
from claimcourt.world.planner import solve
from claimcourt.world.world import World

KINDS = {
    "plain, points": (False, 0.4, False),
    "graded, points": (True, 0.4, False),
    "plain, 3%, money": (False, 0.03, True),
    "graded, 3%, money": (True, 0.03, True),
}
AMOUNTS = 8  # equally likely quantiles, on which a book in money is scored


def drawn_book(rng: np.random.Generator, graded: bool, rate: float) -> dict:
    """Up to three honest causes and six others. Each red flag marks a few causes, and shows on all."""
    honest, frauds = rng.integers(1, 4), rng.integers(2, 7)
    priors = [*(1 - rate) * rng.dirichlet([6, 2, 2][:honest]), *rate * rng.dirichlet([4] * frauds)]
    causes = {f"c{i}": {"prior": prior, "payable": bool(i < honest)} for i, prior in enumerate(priors)}
    findings = {}
    for index in range(rng.integers(8, 11 if graded else 13)):
        marks = np.append(rng.random(honest) < 0.3, rng.random(frauds) < 0.35)
        marks[0], marks[honest + rng.integers(frauds)] = False, True
        usual, raised = rng.uniform(0.02, 0.15, len(marks)), rng.uniform(0.35, 0.85, len(marks))
        rates = np.where(marks, raised * np.repeat([0.45, 1], [honest, frauds]), usual)
        gross = np.append(rng.uniform(0.02, 0.08, honest), rng.uniform(0.15, 0.6, frauds)) * rates
        levels = {"slip": tuple(rates - gross), "gross": tuple(gross)}
        findings[f"f{index}"] = {
            "rates": levels if graded and rng.random() < 0.6 else tuple(rates),
            "items": [f"f{index}"] * (index >= 2),
        }
    return {"causes": causes, "findings": findings}


class Truth:
    """A book's causes and findings, at a table's prices."""

    def __init__(self, book: dict, money: bool, rng: np.random.Generator) -> None:
        findings = book["findings"]
        items = dict.fromkeys(item for finding in findings.values() for item in finding["items"])
        checks = {item: tuple(n for n, f in findings.items() if item in f["items"]) for item in items}
        intake = tuple(name for name, finding in findings.items() if not finding["items"])
        self.spec = Spec(format=2, intake=intake, checks=checks)
        self.spread = rng.uniform(0.6, 1.2)
        if money:
            prices = {check: round(np.exp(rng.uniform(np.log(20), np.log(800)))) for check in checks}
            terms = Money(review=round(rng.uniform(3_000, 10_000)), checks=prices)
            self.spec = Spec(
                format=2, amount="amount", intake=(*intake, "amount"), checks=checks, money=terms
            )
        self.costs = Costs.of(self.spec, pl.DataFrame({"amount": [1.0]}))
        self.book = {"format": 2, "line": "table", "causes": book["causes"], "findings": findings}
        self.world = self._world(0.0)
        self.optimum, self.blind = np.mean([self._solved(amount) for amount in self._amounts()], axis=0)

    def _amounts(self) -> np.ndarray:
        middles = (np.arange(AMOUNTS) + 0.5) / AMOUNTS
        return 60_000 * np.exp(self.spread * ndtri(middles)) if self.costs.review else np.zeros(1)

    def _world(self, amount: float) -> World:
        """Sums of money are so large beside the planner's Brier term that it counts for nothing."""
        losses = self.costs.losses(np.array([amount]))[0]
        payable = [int(cause["payable"]) for cause in self.book["causes"].values()]
        decisions = {
            name: {"payoff": tuple(-loss[payable])} for name, loss in zip(DECISIONS, losses, strict=True)
        }
        checks = {check: {"opens": [check], "cost": cost} for check, cost in self.costs.checks.items()}
        return World(Book.model_validate(self.book | {"checks": checks, "decisions": decisions}))

    def _solved(self, amount: float) -> tuple[float, float]:
        world = self._world(amount)
        starts, _, worth = solve(world)
        intakes = list(world.variations(world.clean, world.seen(0)))
        blind = sum(
            sum(world.weights(world.evidence(0, i).items())) * world.stop(0, i).value for i in intakes
        )
        return -worth[starts[0, 0] :][: len(intakes)].sum(), -blind

    def _frame(self, levels: np.ndarray) -> pl.DataFrame:
        named = zip(self.world.positions, self.world.levels, levels, strict=True)
        return pl.DataFrame({name: pl.Series(words).gather(at) for name, words, at in named})

    def table(self, unpayable: int, rng: np.random.Generator) -> pl.DataFrame:
        priors, payable = np.array(self.world.priors), np.array(self.world.payable)
        rows = round(unpayable / priors[~payable].sum())
        cause = rng.choice(len(priors), rows, p=priors / priors.sum())
        levels = [(rng.random(rows) > np.cumsum(r, axis=0)[:-1, cause]).sum(axis=0) for r in self.world.rates]
        amounts = (60_000 * rng.lognormal(0, self.spread, rows)).round()
        return self._frame(np.array(levels)).with_columns(amount=amounts, **{PAYABLE: payable[cause]})

    def skills(self, policy) -> tuple[float, float]:
        """That of the policy, and that of the true posterior with every check bought."""
        world, costs = self.world, self.costs
        joint = world.likelihoods(range(len(world.levels))) * world.priors
        mass, truth = joint.sum(axis=1), joint @ world.payable / joint.sum(axis=1)
        shape = [len(levels) for levels in world.levels]
        rows = self._frame(np.array(np.unravel_index(range(len(mass)), shape, order="F")))
        ours, perfect = [], []
        for amount in self._amounts():
            route, amounts = policy.play(rows.with_columns(amount=amount)).route, np.full(len(mass), amount)
            ours.append(mass @ (best_cost(costs, amounts, route.log_odds, truth) + spent(costs, route)))
            exact = best_cost(costs, amounts, np.log((1 - truth) / truth), truth)
            perfect.append(mass @ exact + sum(costs.checks.values()))
        return tuple((self.blind - np.mean(cost)) / (self.blind - self.optimum) for cost in (ours, perfect))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=100, help="that of the first book of each kind")
    parser.add_argument("--books", type=int, default=4, help="of each kind")
    parser.add_argument("--unpayable", type=int, nargs="+", default=[1_500, 400, 100], help="training rows")
    parser.add_argument("--shipped", action="store_true", help="the two fraud books, and no drawn ones")
    parser.add_argument("--approximate", action="store_true", help="as if no two checks could be planned")
    options = parser.parse_args()
    if options.approximate:
        planner.MAX_STATES = 5
    for index, (kind, (graded, rate, money)) in enumerate(KINDS.items()):
        if options.shipped and money:
            break
        found = {size: [] for size in options.unpayable}
        began = process_time()
        for seed in range(options.seed, options.seed + options.books):
            rng = np.random.default_rng([index, seed])
            shipped = FraudLine().book if graded else read_book(FIRST_EDITION)
            truth = Truth(
                shipped.model_dump() if options.shipped else drawn_book(rng, graded, rate), money, rng
            )
            for size, skills in found.items():
                table = truth.table(size, rng)
                skills.append(truth.skills(fit_policy(truth.spec, Costs.of(truth.spec, table), table).policy))
        for size, skills in found.items():
            ours, perfect = np.array(skills).T
            each = " ".join(f"{skill:.3f}" for skill in ours)
            print(
                f"{kind:<18}{size:>6,} unpayable  mean {ours.mean():.3f}  ({each})"
                f"  buying all {perfect.mean():.3f}"
            )
        print(f"{process_time() - began:.0f} CPU s", flush=True)


if __name__ == "__main__":
    main()
