"""A book as an insurer would write it: a table, prose, or counts of past claims."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

import tomli

from claimcourt.lines.books.brief import number, parts, percents
from claimcourt.lines.decisions import Approve, Deny, Escalate
from claimcourt.world.book import Book

FORMS = ("table", "prose", "counts")

_LEVELS = {"slip": "slight", "gross": "serious"}
_DECISIONS = {Approve.name: "Approving", Deny.name: "Denying", Escalate.name: "Escalating"}
_ABSENT = ("There is no sign of {}.", "We found no trace of {}.", "Nothing points to {}.")
_PRESENT = ("We found {}.", "The file shows {}.", "There is a record of {}.")
_RATES = ("We find {fact} on {rates}.", "Expect {fact} on {rates}.", "Our files show {fact} on {rates}.")
_GRADED = "A matter that is graded, in brackets, is at one of its grades or is not there at all."
_IN_PARTS = (
    "One part of a matter shows nothing alone. The matter is seen once all its parts have been checked."
)


@dataclass(frozen=True)
class Wording:
    business: str | None
    """None for a user's book."""
    claim: str
    form: str
    facts: Mapping[str, str]
    """What each finding is, as a noun phrase."""
    grades: Mapping[str, Mapping[str, str]]
    """What each level of each graded finding is called, but for the clean one."""
    titles: Mapping[str, str]
    """Of each check."""
    phrasing: int = 0

    @classmethod
    def draw(cls, book: Book, rng: Random) -> "Wording":
        words = _words()
        name, business = rng.choice(list(words["businesses"].items()))
        plain, graded = (rng.sample(facts, len(facts)) for facts in (business["facts"], words["graded"]))
        drawn = {
            name: (graded if isinstance(finding.rates, dict) else plain).pop()
            for name, finding in book.findings.items()
        }
        enquiries = rng.sample(words["enquiries"], len(words["enquiries"]))
        return cls(
            business=name,
            claim=f"A new claim has come in, for {rng.choice(business['claims'])}.",
            form=rng.choice(FORMS),
            facts={name: fact for name, (fact, _) in drawn.items()},
            grades=grades(book, _LEVELS),
            titles={check: drawn[check][1] if check in drawn else enquiries.pop() for check in book.checks},
            phrasing=rng.randrange(len(_PRESENT)),
        )

    def sentence(self, finding: str, level: str) -> str:
        templates = _PRESENT if level in self.grades.get(finding, ["present"]) else _ABSENT
        return templates[self.phrasing].format(self.fact(finding, level))

    def manual(self, book: Book) -> str:
        rates = {"table": self._table, "prose": self._prose, "counts": self._counts}[self.form]
        title = f"{self.business.capitalize()} claims manual" if self.business else "Claims manual"
        sections = (
            [title, _payable(book), *rates(book), *[_GRADED] * bool(self.grades)],
            ["Checks", *self._checks(book)],
            ["Payoffs", *self._payoffs(book)],
        )
        return "\n\n".join(map("\n".join, sections))

    def fact(self, finding: str, level: str) -> str:
        grade = self.grades.get(finding, {}).get(level)
        return self.facts[finding] + (f" ({grade})" if grade else "")

    def _rows(self, book: Book) -> Iterator[tuple[str, Sequence[float]]]:
        for name, finding in book.findings.items():
            for level, rates in list(finding.levels.items())[1:]:
                yield self.fact(name, level), rates

    def _table(self, book: Book) -> Iterator[str]:
        yield "The first row divides all claims by cause. Each other row is a share of that cause's claims."
        yield _row("cause", *book.causes)
        yield _row("share of all claims", *percents(cause.prior for cause in book.causes.values()))
        yield from (_row(fact, *percents(rates)) for fact, rates in self._rows(book))

    def _prose(self, book: Book) -> Iterator[str]:
        shares = percents(cause.prior for cause in book.causes.values())
        yield f"Of all claims, {_listed([f'{s} are {c}' for s, c in zip(shares, book.causes, strict=True)])}."
        for fact, rates in self._rows(book):
            each = [f"{rate} of {c} claims" for rate, c in zip(percents(rates), book.causes, strict=True)]
            yield _RATES[self.phrasing].format(fact=fact, rates=_listed(each))

    def _counts(self, book: Book) -> Iterator[str]:
        total = 1000 * (2 + self.phrasing)  # so that every count of a drawn book is whole
        counts = [total * cause.prior for cause in book.causes.values()]
        yield f"We reviewed {total} closed claims. Take their proportions as exact for new ones."
        yield _row("cause", *book.causes)
        yield _row("claims reviewed", *map(number, counts))
        for fact, rates in self._rows(book):
            yield _row(f"with {fact}", *(number(n * rate) for n, rate in zip(counts, rates, strict=True)))

    def _checks(self, book: Book) -> Iterator[str]:
        if book.max_checks is not None:
            yield f"You may make at most {book.max_checks} checks on one claim."
        if self.form != "prose":
            yield _row("check", "what it is", "what it looks for", "cost")
        in_parts = False
        for name, check in book.checks.items():
            shown = parts(book, name)
            in_parts |= any(part for _, part in shown)
            facts = [
                self.facts[f] + (f" (part {part} of {len(book.findings[f].items)})" if part else "")
                for f, part in shown
            ]
            # Not with commas: a fact may have an "and" of its own, and a part is of one fact alone.
            sought = "; also ".join(facts) or "nothing that this manual lists"
            title, cost = self.titles[name], number(check.cost)
            if self.form == "prose":
                yield f"Check {name}, the {title}, costs {cost} and looks for {sought}."
            else:
                yield _row(name, title, sought, cost)
        if in_parts:
            yield _IN_PARTS

    def _payoffs(self, book: Book) -> Iterator[str]:
        if self.form != "prose":
            yield _row("decision", *book.causes)
        for name, decision in book.decisions.items():
            payoffs = [number(payoff, "+") for payoff in decision.payoff]
            if self.form != "prose":
                yield _row(_DECISIONS[name].lower(), *payoffs)
            elif len(set(payoffs)) == 1:
                yield f"{_DECISIONS[name]} pays {payoffs[0]} whatever the cause."
            else:
                each = [f"{payoff} if it is {c}" for payoff, c in zip(payoffs, book.causes, strict=True)]
                yield f"{_DECISIONS[name]} a claim pays {_listed(each)}."


def grades(book: Book, names: Mapping[str, str]) -> dict[str, dict[str, str]]:
    """For a `Wording`. A level that has no other name in `names` keeps its own."""
    return {
        name: {level: names.get(level, level) for level in finding.rates}
        for name, finding in book.findings.items()
        if isinstance(finding.rates, dict)
    }


def _payable(book: Book) -> str:
    payable, others = (
        [name for name, c in book.causes.items() if c.payable == side] for side in (True, False)
    )
    return (
        f"Every claim has one cause. It is payable if it is {_listed(payable, 'or')}, "
        f"and not if it is {_listed(others, 'or')}."
    )


def _row(*cells: str) -> str:
    return " | ".join(cells)


def _listed(things: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(things[:-1]), *things[-1:]]))


@cache
def _words() -> dict[str, Any]:
    return tomli.loads(Path(__file__).with_name("businesses.toml").read_text(encoding="utf-8"))
