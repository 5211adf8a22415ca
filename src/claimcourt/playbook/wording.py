"""A playbook's figures in words, for the page and the terminal alike."""

from math import floor, log10

from claimcourt.evaluation.intervals import Metric
from claimcourt.playbook.folder import Playbook

RIVALS = {
    "paying_everything": "paying all",
    "reviewing_everything": "reviewing all",
    "buying_nothing": "buying no check",
    "buying_everything": "buying every check",
    "best_fixed_set": "the best fixed set",
}


def figure(value: float) -> str:
    """To three figures or the whole unit, whichever is finer."""
    places = min(4, max(0, 2 - floor(log10(abs(value))))) if value else 0
    return f"{round(value, places) + 0.0:,.{places}f}"


def percent(value: float) -> str:
    return f"{value:.1%}" if 0 < value < 0.1 or 0.99 < value < 1 else f"{value:.0%}"


def interval(metric: Metric, is_share: bool = False) -> str:
    written = percent if is_share else figure
    if metric.low is None or metric.high is None:
        return "too few claims for an interval"
    return f"{written(metric.low)} to {written(metric.high)}"


def with_interval(metric: Metric, is_share: bool = False) -> str:
    return f"{(percent if is_share else figure)(metric.value)} ({interval(metric, is_share)})"


def unit(playbook: Playbook) -> str:
    """What its costs are counted in."""
    return (playbook.unit or "money") if playbook.review else "points"


def method(playbook: Playbook) -> str:
    if not playbook.checks:
        return "The table has no checks to buy, so each claim is decided as it arrives."
    if playbook.method != "fixed":
        return (
            f"It chooses the checks claim by claim, and buys {playbook.checks_a_claim:.1f} of the "
            f"{len(playbook.checks)} on average."
        )
    if not playbook.fixed_set:
        return "No check is worth its price, so it buys none."
    return f"It buys {', '.join(playbook.fixed_set)} on every claim: choosing claim by claim did no better."


def uncertified(playbook: Playbook) -> str:
    claims, limit = playbook.certificate.claims, playbook.certificate.max_error
    if playbook.limit_chosen:
        return f"The {claims:,} test claims cannot certify an error of {100 * limit:g}% among approvals."
    return f"The {claims:,} test claims do not prove that approving any costs less than reviewing it."
