"""A claim's bill, its policy's terms, and the payout that follows from the two."""

from claimcourt.lines.fraud.facts import Facts
from claimcourt.world.sampling import draws

BillLine = tuple[str, int, int]
"""What for, the sum billed, and its benchmark: 0 for an extra that the policy does not pay."""

_MARKUPS = (range(99, 103), range(130, 135), range(205, 250))
"""By grade, the bill as a percentage of its benchmark. Each line strays from it by up to 3 points."""


def bill(facts: Facts, grade: int) -> list[BillLine]:
    """The sums billed add up to the claim whatever the finding, so it is the benchmarks that move."""
    d, loss = draws(facts.key, b"sums"), facts.loss
    total = (
        facts.amount if facts.cover.limits else facts.amount // (800 + d[0] % 500) * 100
    )  # a year's income
    extra = min(total // 7000, 4 + d[1] % 12) * 100 if loss.extras and d[8] % 3 == 0 else 0
    sums = [
        total * share * (90 + d[1 + n] % 21) // 1_000_000 * 100 for n, share in enumerate(loss.lines.values())
    ]
    sums[0] = total - extra - sum(sums[1:])  # the largest line takes what is left
    markup = _MARKUPS[grade][d[9] % len(_MARKUPS[grade])]
    lines = [
        (label, sums[n], round(sums[n] * 2 / (markup - 3 + d[10 + n] % 7)) * 50)
        for n, label in enumerate(loss.lines)
    ]
    return [*lines, (loss.extras[d[20] % len(loss.extras)], extra, 0)] if extra else lines


def terms(facts: Facts) -> tuple[int, int]:
    """The policy's limit, and a deductible that leaves the claim worth making."""
    d, cover = draws(facts.key, b"terms"), facts.cover
    least = facts.amount * cover.headroom
    limits = [limit for limit in cover.limits if limit >= least] or [facts.amount]
    deductible = cover.deductibles[d[1] % len(cover.deductibles)]
    return limits[d[0] % len(limits)], deductible if deductible * 5 < facts.amount else cover.deductibles[0]


def payout(facts: Facts, grade: int) -> int:
    """Each line up to its benchmark, less the deductible, up to the limit."""
    limit, deductible = terms(facts)
    if not facts.cover.limits:
        return limit
    return min(limit, sum([min(billed, fair) for _, billed, fair in bill(facts, grade)]) - deductible)
