"""A book as a compact manual, one row of numbers a line."""

from collections.abc import Iterable, Iterator

from claimcourt.lines import decisions
from claimcourt.world.book import Book

LEGEND = """\
Each row of the manual has one number for each cause, in the same order:
- "payable" says which causes are payable, and "share" how common each is.
- "approve", "deny" and "escalate" give each decision's payoff.
- A row that begins with a letter is a finding: how often it is present, or how often it is at each named \
level and not clean. If the row ends with a cost, the check of the same letter shows that finding. "seen" \
marks one that the claim already shows.
- "check" rows give any other check's letter, what it shows and its cost. A finding in parts, such as B1 and \
B2, is seen only once all of its parts have been shown.
- "limit", where there is one, is the most checks that you may make."""

_WORDS = {choice.decision: choice.words[0] for choice in decisions.MENU}


def manual(book: Book) -> str:
    """What is the same in many books comes first, so that a model reads it once for all of them."""
    return "\n".join(" ".join(row) for row in _rows(book))


def sentence(finding: str, level: str) -> str:
    return f"{finding} {level}."


def _rows(book: Book) -> Iterator[list[str]]:
    if book.max_checks is not None:
        yield ["limit", str(book.max_checks)]
    yield ["payable", *("yes" if cause.payable else "no" for cause in book.causes.values())]
    for name, decision in book.decisions.items():
        yield [_WORDS[name], *(number(payoff, "+") for payoff in decision.payoff)]
    yield ["share", *percents(cause.prior for cause in book.causes.values())]
    for name, finding in book.findings.items():
        row = [name]
        for level, rates in list(finding.levels.items())[1:]:
            row += [level] * isinstance(finding.rates, dict) + percents(rates)
        if name in book.checks:
            row += ["cost", number(book.checks[name].cost)]
        yield row if finding.items else [*row, "seen"]
    for name, check in book.checks.items():
        if name not in book.findings:
            shown = [f"{finding}{part or ''}" for finding, part in parts(book, name)]
            yield ["check", name, "shows", *(shown or ["nothing"]), "cost", number(check.cost)]


def parts(book: Book, check: str) -> list[tuple[str, int]]:
    """The findings that a check shows, each with the part of it: 0 for the whole, or else counted from 1."""
    opens = set(book.checks[check].opens)
    shown: list[tuple[str, int]] = []
    for name, finding in book.findings.items():
        opened = [(name, part) for part, item in enumerate(finding.items, 1) if item in opens]
        shown += [(name, 0)] if opened and len(opened) == len(finding.items) else opened
    return shown


def percents(shares: Iterable[float]) -> list[str]:
    return [f"{number(100 * share)}%" for share in shares]


def number(value: float, sign: str = "") -> str:
    return f"{value:{sign}.10f}".rstrip("0").rstrip(".")
