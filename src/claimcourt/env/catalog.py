"""The tasks on offer. Whoever builds the catalog chooses what is loaded; a reset only names a task."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache

from claimcourt.errors import ClaimcourtError, quoted, unknown
from claimcourt.lines.booked import BookedLine
from claimcourt.lines.books.line import BooksLine
from claimcourt.lines.books.tiers import TIERS
from claimcourt.lines.fraud.line import FraudLine
from claimcourt.lines.freight.line import FreightLine
from claimcourt.lines.types import Line

SHIPPED: tuple[type[BookedLine], ...] = (FraudLine, FreightLine)


class Catalog(Mapping[str, Line]):
    """From a task id to its line: the shipped lines, then `lines`.

    A line replaces an earlier one of its own name, as one with a user's book does, and never another.
    """

    def __init__(self, lines: Iterable[Line] = ()) -> None:
        self._lines: dict[str, Line] = {}
        for line in (*_shipped(), *lines):
            for task_id in line.tasks:
                if (holder := self._lines.get(task_id, line)).name != line.name:
                    raise ClaimcourtError(
                        f"{quoted(task_id)} is a task of the {holder.name} line; "
                        f"give that of the {line.name} line another id."
                    )
                self._lines[task_id] = line

    def __getitem__(self, task_id: str) -> Line:
        return self._lines[task_id]

    def __iter__(self) -> Iterator[str]:
        return iter(self._lines)

    def __len__(self) -> int:
        return len(self._lines)

    def line(self, task_id: str) -> Line:
        line = self._lines.get(task_id)
        if line is None:
            raise ClaimcourtError(unknown("task", task_id, self._lines))
        return line


@cache
def _shipped() -> tuple[Line, ...]:
    return (*(line() for line in SHIPPED), *map(BooksLine, TIERS))
