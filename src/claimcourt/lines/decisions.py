"""Approve, deny or escalate: the three ways to end a claim, for every line that has them."""

from claimcourt.lines.actions import Prose, Tool
from claimcourt.lines.types import Choice, Settlement
from claimcourt.world.book import Book

DECIDED, UNDECIDED = "Decision recorded.", "No decision was made."


class Decide(Tool):
    decides = True

    reason: Prose = ""


class Approve(Decide):
    """Pay the claim. Confidence is the probability that it is payable."""

    name = "approve_claim"


class Deny(Decide):
    """Refuse the claim. Confidence is the probability that it is not payable."""

    name = "deny_claim"


class Escalate(Decide):
    """Refer the claim to an investigator. Confidence is the probability that it is not payable."""

    name = "escalate_to_human"


TOOLS: dict[str, type[Tool]] = {
    Approve.name: Approve,
    Deny.name: Deny,
    Escalate.name: Escalate,
    "request_investigation": Escalate,
}
MENU = tuple(
    Choice((word,), {"action_type": tool.name}, decision=tool.name)
    for word, tool in (("approve", Approve), ("deny", Deny), ("escalate", Escalate))
)


def settle(book: Book, cause: int, ground_truth: str, call: Tool | None) -> Settlement:
    """By the book's payoffs. No decision gets the worst of them."""
    if call is None:
        worst = min(min(decision.payoff) for decision in book.decisions.values())
        return Settlement(UNDECIDED, None, False, False, worst, [worst] * len(book.causes))
    decision, right = book.decisions[call.name], call.name == ground_truth
    return Settlement(DECIDED, call.name, decision.approves, right, decision.payoff[cause], decision.payoff)
