"""A claim's bill, its policy's terms, and the payout that follows from the two."""

from claimcourt.lines.fraud.facts import Facts
from claimcourt.world.sampling import draws

BillLine = tuple[str, int, int]
"""What for, the sum billed, and its benchmark."""


def bill(facts: Facts, inflated: bool) -> list[BillLine]:
    """The sums billed add up to the claim whatever the finding, so it is the benchmarks that move.

    A fair line is 0.92 to 1.12 times its benchmark. An inflated bill has two lines at 1.5 to 2.2.
    """
    d, cover = draws(facts.key, b"sums"), facts.cover
    total = facts.amount if cover.limits else facts.amount // (800 + d[0] % 500) * 100  # a year's income
    excluded = 600 + d[1] % 40 * 50 if cover.excluded else 0
    labels, shares = zip(*facts.loss.lines.items(), strict=True)
    rest = [
        total * share * (90 + d[2 + place] % 21) // 500_000 * 50 for place, share in enumerate(shares[1:])
    ]
    dear = (0, 1 + d[8] % len(rest)) if inflated else ()
    lines = []
    for place, billed in enumerate((total - excluded - sum(rest), *rest)):
        percent = 150 + d[10 + place] % 71 if place in dear else 92 + d[10 + place] % 21
        lines.append((labels[place], billed, billed * 2 // percent * 50))
    return [*lines, (cover.excluded, excluded, excluded)] if excluded else lines


def terms(facts: Facts) -> tuple[int, int]:
    """The policy's limit and its deductible."""
    d, cover = draws(facts.key, b"terms"), facts.cover
    least = facts.amount * cover.headroom
    limits = [limit for limit in cover.limits if limit >= least] or [facts.amount]
    return limits[d[0] % len(limits)], cover.deductibles[d[1] % len(cover.deductibles)]


def payout(facts: Facts, inflated: bool) -> int:
    """Each covered line up to its benchmark, less the deductible, up to the limit."""
    limit, deductible = terms(facts)
    if not facts.cover.limits:
        return limit - deductible
    allowed = sum(min(sums) for label, *sums in bill(facts, inflated) if label != facts.cover.excluded)
    return min(limit, allowed - deductible)
