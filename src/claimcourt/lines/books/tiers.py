"""Drawing a small book. Rates are whole tenths and costs whole hundredths, so a manual states it exactly."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from random import Random
from typing import Any

from claimcourt.lines.decisions import Approve, Deny, Escalate
from claimcourt.lines.options import Split
from claimcourt.world.book import Book
from claimcourt.world.sampling import digest

FINDINGS = "ABCDEFGHIJKLMNOP"
"""The names of findings. A check that shows one finding, as no other does, has that finding's name."""
CHECKS = "QRSTUVWXYZ"
"""The names of other checks."""
PAYABLE = ("honest", "careless", "muddled", "unlucky")
NOT_PAYABLE = ("staged", "inflated", "excluded", "invented")

_LEANS = 0.5
"""The share of findings that are made red flags. The rest lean either way, so about three in four are."""


@dataclass(frozen=True)
class Ranges:
    payable: Sequence[int]
    """The share of claims that are payable, in tenths."""
    costs: Sequence[int]
    """Of a check, in hundredths."""
    losses: Sequence[int]
    """Of a wrong decision, in tenths."""
    referrals: Sequence[int]
    """What escalating pays, in tenths."""


@dataclass(frozen=True)
class Tier:
    name: str
    description: str
    causes: Sequence[int]
    findings: Sequence[int]
    usual: Ranges
    shift: Ranges
    equal_costs: bool = False
    max_checks: int | None = None
    """Books with a limit also have graded findings, rare causes and checks that overlap."""

    @property
    def checks(self) -> str:
        return CHECKS if self.max_checks else FINDINGS[: self.findings[0]]

    def draw(self, key: bytes, split: Split) -> Book:
        """A hash of its rates, in any order, gives each book to `test` or to the other splits."""
        rng = Random(digest(key, b"book"))
        while True:
            fields = self._draw(rng, self.shift if split == "shift" else self.usual)
            if _is_held_out(fields["findings"]) == (split == "test"):
                return Book(format=2, line=self.name, max_checks=self.max_checks, **fields)

    def _draw(self, rng: Random, ranges: Ranges) -> dict[str, Any]:
        count, tangled = rng.choice(self.causes), self.max_checks is not None
        sides = PAYABLE[: count // 2], NOT_PAYABLE[: count - count // 2]
        tenths = rng.choice(ranges.payable)
        shares = [
            *_shares(rng, tenths, len(sides[0]), tangled),
            *_shares(rng, 10 - tenths, len(sides[1]), tangled),
        ]
        payable = [place < count // 2 for place in range(count)]
        names = FINDINGS[: rng.choice(self.findings)]
        if tangled:
            findings, opens = _tangle(rng, names, count)
        else:
            findings = {name: {"rates": _rates(rng, count), "items": [name]} for name in names}
            opens = {name: [name] for name in names}
        costs = [rng.choice(ranges.costs)] if self.equal_costs else ranges.costs
        wrong = [-rng.choice(ranges.losses) / 10 for _ in payable]
        payoffs = {
            Approve.name: [1 if pays else loss for pays, loss in zip(payable, wrong, strict=True)],
            Deny.name: [loss if pays else 1 for pays, loss in zip(payable, wrong, strict=True)],
            Escalate.name: [rng.choice(ranges.referrals) / 10] * count,
        }
        causes = zip((*sides[0], *sides[1]), shares, payable, strict=True)
        return {
            "causes": {name: {"prior": share / 100, "payable": pays} for name, share, pays in causes},
            "findings": findings,
            "checks": {
                name: {"opens": items, "cost": rng.choice(costs) / 100} for name, items in opens.items()
            },
            "decisions": {
                name: {"payoff": row, "approves": name == Approve.name} for name, row in payoffs.items()
            },
        }


def _is_held_out(findings: dict[str, Any]) -> bool:
    rates = sorted(repr(finding["rates"]) for finding in findings.values())
    return digest("".join(rates).encode(), b"split", 1)[0] % 2 == 1


def _shares(rng: Random, tenths: int, count: int, rare: bool) -> list[int]:
    """Divide so many tenths of all claims among causes, in per cent. With `rare`, the last has 1 to 3."""
    if rare:
        least = rng.randint(1, 3)
        return [*_parts(rng, 10 * tenths - least, count - 1), least]
    return [10 * part for part in _parts(rng, tenths, count)]


def _parts(rng: Random, total: int, count: int) -> list[int]:
    cuts = sorted(rng.sample(range(1, total), count - 1))
    return [end - start for start, end in pairwise([0, *cuts, total])]


def _rates(rng: Random, count: int, tenths: Sequence[int] = range(1, 10)) -> tuple[float, ...]:
    """Under each cause. The first half of the causes are the payable ones."""
    rates = [rng.choice(tenths) / 10 for _ in range(count)]
    if rng.random() < _LEANS:
        rates.sort()
        sides = rates[: count // 2], rates[count // 2 :]
        return tuple(rate for side in sides for rate in rng.sample(side, len(side)))
    return tuple(rates)


def _tangle(rng: Random, names: str, count: int) -> tuple[dict[str, Any], dict[str, list[str]]]:
    """The findings of a hard book, and the items that each check opens.

    One finding is seen at intake, and one is as common under every cause. Three strong ones need two
    checks each, so that neither check looks useful alone. One check shows nothing, and three overlap.
    """
    at_intake, useless, *rest = rng.sample(names, len(names))
    paired, graded = rest[:3], rest[3:5]
    empty, *checks = rng.sample(CHECKS, len(CHECKS))
    findings: dict[str, Any] = {}
    for name in names:
        rates: Any = _rates(rng, count)
        if name == useless:
            rates = (rates[0],) * count
        elif name in paired:
            low, high = ([rng.choice(ends) / 10 for _ in range(count)] for ends in ((1, 2, 3), (7, 8, 9)))
            first, second = (low, high) if rng.random() < (1 + _LEANS) / 2 else (high, low)
            rates = (*first[: count // 2], *second[count // 2 :])
        elif name in graded:
            rates = {"slip": _rates(rng, count, range(1, 5)), "gross": _rates(rng, count, range(1, 6))}
        items = [] if name == at_intake else [f"{name}1", f"{name}2"] if name in paired else [name]
        findings[name] = {"rates": rates, "items": items}
    # Dealt round the checks with the halves first, so that no check has both halves of a finding.
    singles = [useless, *rest[3:]]
    items = [*(item for name in paired for item in findings[name]["items"]), *singles]
    opens = {check: items[place :: len(checks)] for place, check in enumerate(checks)}
    for item in rng.sample(singles, 3):
        opens[rng.choice([check for check in checks if item not in opens[check]])].append(item)
    opens[empty] = [empty]
    return findings, {check: sorted(opens[check]) for check in CHECKS}


_FIXED_PAYOFFS = {"losses": [5], "referrals": [4]}
_USUAL = Ranges(range(3, 8), range(1, 6), range(2, 10), range(2, 6))
_SHIFT = Ranges((2, 8), range(6, 9), range(10, 15), (1, 6))

TIERS = (
    Tier(
        "books_easy",
        "A new book for each claim: two causes, six findings and equal costs.",
        causes=[2],
        findings=[6],
        usual=Ranges(range(3, 8), range(1, 5), **_FIXED_PAYOFFS),
        shift=Ranges((2, 8), range(5, 8), **_FIXED_PAYOFFS),
        equal_costs=True,
    ),
    Tier(
        "books_medium",
        "A new book for each claim: four causes, eight findings, and unequal costs and payoffs.",
        causes=[4],
        findings=[8],
        usual=_USUAL,
        shift=_SHIFT,
    ),
    Tier(
        "books_hard",
        "A new book for each claim: up to eight causes and twelve findings, and four checks of ten to make.",
        causes=range(4, 9),
        findings=range(10, 13),
        usual=_USUAL,
        shift=_SHIFT,
        max_checks=4,
    ),
)
