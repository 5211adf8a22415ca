"""The tasks on offer. Whoever builds the catalog chooses what is loaded; a reset only names a task."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path

from claimcourt.errors import ClaimcourtError, needs_extra, unknown
from claimcourt.lines.booked import BookedLine
from claimcourt.lines.fraud.line import FraudLine
from claimcourt.lines.freight.line import FreightLine
from claimcourt.lines.types import Line
from claimcourt.plugins import import_object
from claimcourt.world.book import read_book

SHIPPED: tuple[type[BookedLine], ...] = (FraudLine, FreightLine)


class Catalog(Mapping[str, Line]):
    """From a task id to its line: the shipped lines, then `lines`, whose tasks replace any of the same id."""

    def __init__(self, lines: Iterable[Line] = ()) -> None:
        self._lines = {task_id: line for line in (*_shipped(), *lines) for task_id in line.tasks}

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
    return tuple(line() for line in SHIPPED)


def line_of_book(path: str | Path) -> BookedLine:
    """A shipped line with the numbers of a user's book."""
    book = read_book(path)
    lines = {line.name: line for line in SHIPPED}
    if book.line not in lines:
        raise ClaimcourtError(unknown(f"line in {path}", book.line, lines))
    return lines[book.line](book)


def booked_lines(source: str | None) -> list[BookedLine]:
    """The shipped lines, or the one of a book file or of `py:module:Line`."""
    if source is None:
        return [line() for line in SHIPPED]
    line = _added_line(source) if source.startswith("py:") else line_of_book(source)
    if not isinstance(line, BookedLine):
        raise ClaimcourtError(f"{source} has no book.")
    return [line]


def open_task(task: str, book: str | Path | None = None) -> tuple[Catalog, str]:
    """The catalog and task id that an operator's `--task` and `--book` stand for. Never for a client's.

    A task is a shipped id, the folder of an imported table, or `py:module:Line` for a line of your own.
    """
    own: list[Line] = [] if book is None else [line_of_book(book)]
    if added := _added_line(task):
        own.append(added)
        task = next(iter(added.tasks))
    catalog = Catalog(own)
    if book is not None and catalog.line(task) is not own[0]:
        raise ClaimcourtError(f"The book {book} is for {own[0].name} tasks, and {task} is not one.")
    catalog.line(task)
    return catalog, task


def _added_line(task: str) -> Line | None:
    if task.startswith("py:"):
        line = import_object(task.removeprefix("py:"))
        if not (isinstance(line, type) and issubclass(line, Line)):
            raise ClaimcourtError(f"{task} is not a subclass of claimcourt.lines.types.Line.")
        return line()
    if task in Catalog() or not Path(task).is_dir():
        return None
    with needs_extra("tables"):
        from claimcourt.lines.table.line import TableLine
    return TableLine(Path(task))
