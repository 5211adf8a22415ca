"""What every line with a book shares: loading it, planning its splits, and its manual."""

from functools import cached_property
from inspect import signature
from math import fsum
from pathlib import Path
from typing import ClassVar

from claimcourt.errors import ClaimcourtError
from claimcourt.lines.options import Split
from claimcourt.lines.types import Line
from claimcourt.world.book import Book, read_book
from claimcourt.world.figures import Figures, figures
from claimcourt.world.plan import Plan
from claimcourt.world.world import World


class BookedLine(Line):
    edition = 2
    shipped_book: ClassVar[Path]

    def __init__(self, book: Book | None = None) -> None:
        self._plans: dict[bool, Plan] = {}
        self._manuals: dict[Split, str] = {}
        if book is not None:
            self._fits(book)
            self.book = book

    @cached_property
    def book(self) -> Book:
        return read_book(self.shipped_book)

    @property
    def digest(self) -> str:
        return self.book.digest

    def with_book(self, book: Book) -> "BookedLine":
        """This line with a user's numbers."""
        if not signature(type(self)).parameters:
            raise ClaimcourtError(f"{type(self).__name__} takes no other book: its __init__ has no `book`.")
        return type(self)(book)

    def world(self, book: Book) -> World:
        return World(book)

    def plan(self, split: Split) -> Plan:
        shifted = split == "shift"
        if shifted not in self._plans:
            self._plans[shifted] = Plan(self.world(self._shifted() if shifted else self.book))
        return self._plans[shifted]

    def _shifted(self) -> Book:
        """A book with priors of its own, that kept the shipped `shift.priors`, shifts by the same ratios.

        Taken as they stand, those would turn a book with 3% fraud into one with 48%.
        """
        book, shipped = self.book, read_book(self.pattern(self.book))
        own, usual = ([cause.prior for cause in each.causes.values()] for each in (book, shipped))
        if own == usual or not book.shift.priors or book.shift.priors != shipped.shift.priors:
            return book.shifted()
        moved = [prior * to / start for prior, to, start in zip(own, book.shift.priors, usual, strict=True)]
        shift = book.shift.model_copy(update={"priors": tuple(weight / fsum(moved) for weight in moved)})
        return book.model_copy(update={"shift": shift}).shifted()

    def figures(self, split: Split) -> Figures:
        return figures(self.plan(split))

    def manual(self, split: Split) -> str:
        if split not in self._manuals:
            self._manuals[split] = self.write_manual(self.plan(split).world.book)
        return self._manuals[split]

    def write_manual(self, book: Book) -> str:
        payable = ", ".join(name for name, cause in book.causes.items() if cause.payable)
        rows = {"share of all claims": tuple(cause.prior for cause in book.causes.values())}
        for name, finding in book.findings.items():
            rates = finding.rates
            rows |= (
                {f"{name} ({level})": rates[level] for level in rates}
                if isinstance(rates, dict)
                else {name: rates}
            )
        table = [f"{name} | {' | '.join(f'{100 * rate:g}%' for rate in row)}" for name, row in rows.items()]
        heading = (
            "CLAIMS MANUAL. How often each finding is present under each cause. Given the cause, "
            f"findings are independent. Payable causes: {payable}."
        )
        return "\n".join([heading, f"cause | {' | '.join(book.causes)}", *table])

    def pattern(self, book: Book) -> Path:
        """The shipped book whose names a user's book must have."""
        return self.shipped_book

    def _fits(self, book: Book) -> None:
        """A user's book may change any number, but the documents are written for the shipped names."""
        ours, theirs = _outline(read_book(self.pattern(book))), _outline(book)
        if missing := [part for part in ours if part not in theirs]:
            raise ClaimcourtError(f"A {self.name} book needs {missing[0]}; only its numbers may change.")
        if added := [part for part in theirs if part not in ours]:
            raise ClaimcourtError(f"A {self.name} book cannot add {added[0]}; only its numbers may change.")


def _outline(book: Book) -> list[str]:
    return [
        f"max_checks = {book.max_checks}" if book.max_checks is not None else "no max_checks",
        *(f"the cause {name} with payable = {str(c.payable).lower()}" for name, c in book.causes.items()),
        *(f"the finding {name} with items = {sorted(f.items)}" for name, f in book.findings.items()),
        *(f"the finding {name} with the levels {list(f.levels)}" for name, f in book.findings.items()),
        *(f"the check {name} with opens = {sorted(c.opens)}" for name, c in book.checks.items()),
        *(
            f"the decision {name} with approves = {str(d.approves).lower()}"
            for name, d in book.decisions.items()
        ),
    ]
