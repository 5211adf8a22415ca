"""What an agent is told about its job. The numbers come from the book, so a user's book is told truly."""

from claimcourt.lines.decisions import Approve, Deny, Escalate
from claimcourt.lines.fraud.slices import NOT_COVERED, RING
from claimcourt.lines.fraud.tools import DOCUMENTS, PANEL_COST, UNSUPPORTED_FLAG
from claimcourt.lines.types import ILLEGAL_ACTION
from claimcourt.world.book import Book
from claimcourt.world.confidence import NUMBERS

BRIEF = "Check the insurance claim, flag what is wrong, decide, and say how sure you are."
IDS = (
    f"Every claim has the documents {', '.join(f'{doc_id} ({item})' for doc_id, item in DOCUMENTS.items())}, "
    "and linked claims that need no id. The intake and each check give a short sentence for each finding."
)
"""What a brief intake leaves out."""

MEANINGS = {
    "late_report": ("intake", "reported after the notice period"),
    "high_amount": ("intake", "above the large-loss mark"),
    "third_party_payee": ("DOC-001", "the account is not the claimant's"),
    "procedure_mismatch": ("DOC-002", "other treatment, damage or cause of death than claimed"),
    "inflated_charges": ("DOC-003", "a figure 40% or more above its benchmark"),
    "date_mismatch": ("DOC-004", "another date of loss"),
    "recent_policy": ("policy history", "cover first began within 30 days of the loss"),
    "repeat_claims": ("historical data", "two or more claims in the 3 years before"),
    "identity_mismatch": ("identity", "the registry shows another person or birth date"),
    "unregistered_provider": ("provider", "no registration in force under its name and number"),
    "shared_broker": ("linked claims", "three or more claims have one broker"),
    "evasive_reply": ("information", "the claimant does not give what was asked"),
}
"""For each flag, where it is read and what it means in a book whose findings are absent or present."""
GRADED_MEANINGS = MEANINGS | {
    "third_party_payee": (
        "DOC-001",
        "the account is a relative's (same surname: slip) or a stranger's (gross)",
    ),
    "procedure_mismatch": (
        "DOC-002",
        "related (slip) or quite other (gross) treatment, damage or cause of death",
    ),
    "inflated_charges": (
        "DOC-003",
        "the total is a quarter or more above its benchmark (slip), or double (gross)",
    ),
    "date_mismatch": ("DOC-004", "the date of loss is a day or two out (slip), or weeks (gross)"),
    "identity_mismatch": ("identity", "an error in the birth date (slip), or another person (gross)"),
    "unregistered_provider": (
        "provider",
        "a renewal or return is overdue (slip), or the number is unknown or another firm's (gross)",
    ),
    "cover_gap": (
        "policy history",
        "a late premium, pending licence or waived clause (slip), or no cover for this loss (gross)",
    ),
}


def meanings(book: Book) -> dict[str, tuple[str, str]]:
    return MEANINGS if book.format == 1 else GRADED_MEANINGS


def flag_guide(meanings: dict[str, tuple[str, str]]) -> str:
    rows = (f"{flag} ({where}): {meaning}" for flag, (where, meaning) in meanings.items())
    return "\n".join(["Flags, and where to read them against the intake:", *rows])


_FULL = """\
You are a claims adjuster at an Indian insurer. Investigate the claim, decide, and say how sure you are. \
Every red flag also occurs on honest claims, and a fraud may show none.

Score = payoff - (your probability - the truth)^2 - costs. Payoffs:
{payoffs}
A check costs {costs}, the panel {panel:g}, an illegal action {illegal:g}. A flag is free, but costs \
{unsupported:g} unless what you have seen supports it.{ungrounded} Never deciding scores worst.

Confidence is the probability that the claim is payable when you approve, and that it is not payable when \
you deny or escalate: a number from 0 to 1, or {labels}.

{flags}"""


def full(book: Book) -> str:
    costs = sorted(check.cost for check in book.checks.values())
    ungrounded = [
        f" {name} with no supported flag costs {decision.ungrounded:g}."
        for name, decision in book.decisions.items()
        if decision.ungrounded
    ]
    return _FULL.format(
        payoffs="\n".join(f"{tool.name}: {_payoffs(book, tool.name)}" for tool in (Approve, Deny, Escalate)),
        costs=f"{costs[0]:g}" if costs[0] == costs[-1] else f"{costs[0]:g} to {costs[-1]:g}",
        flags=flag_guide(meanings(book)),
        panel=PANEL_COST,
        illegal=ILLEGAL_ACTION,
        unsupported=UNSUPPORTED_FLAG,
        ungrounded="".join(ungrounded),
        labels=", ".join(f"{label} ({number:g})" for label, number in NUMBERS.items()),
    )


def _payoffs(book: Book, decision: str) -> str:
    """By kind of claim, or cause by cause where the causes of a kind pay differently."""
    kinds: dict[str, dict[str, float]] = {}
    for (name, cause), payoff in zip(book.causes.items(), book.decisions[decision].payoff, strict=True):
        kind = (
            "payable" if cause.payable else {RING: "ring", NOT_COVERED: "not covered"}.get(name, "lone fraud")
        )
        kinds.setdefault(kind, {})[name] = payoff
    cells: dict[str, float] = {}
    for kind, payoffs in kinds.items():
        cells |= {kind: max(payoffs.values())} if len(set(payoffs.values())) == 1 else payoffs
    return ", ".join(f"{name} {payoff:+g}" for name, payoff in cells.items())
