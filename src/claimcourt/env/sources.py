"""The lines that an operator's books, folders and code stand for. A client never gets to name these."""

from pathlib import Path

from claimcourt.env.catalog import SHIPPED, Catalog
from claimcourt.errors import ClaimcourtError, needs_extra, quoted, unknown
from claimcourt.lines.booked import BookedLine
from claimcourt.lines.books.line import BooksLine
from claimcourt.lines.simple import unworded
from claimcourt.lines.table import ROWS
from claimcourt.lines.types import Line
from claimcourt.plugins import import_object
from claimcourt.world.book import read_book


def open_task(task: str, book: str | Path | None = None) -> tuple[Catalog, str]:
    """The catalog and task id of a `--task` and a `--book`."""
    added = added_line(task)
    catalog, task_id = Catalog([added] if added else []), next(iter(added.tasks)) if added else task
    if book is not None and isinstance(line := catalog[task_id], BooksLine):
        catalog = Catalog([line.with_book(read_book(book))])  # a manual can show the book of any line
    elif book is not None:
        theirs = line_of_book(book, catalog)
        if type(theirs) is not type(catalog[task_id]):
            raise ClaimcourtError(f"The book {book} is for {theirs.name} tasks, and {task_id} is not one.")
        catalog = Catalog([theirs])
    return catalog, task_id


def added_line(task: str) -> Line | None:
    """That of `py:module:Line` or of an imported table's folder. None for a shipped task."""
    if task.startswith("py:"):
        line = import_object(task.removeprefix("py:"))
        if not (isinstance(line, type) and issubclass(line, Line)):
            raise ClaimcourtError(f"{task} is not a subclass of claimcourt.lines.types.Line.")
        if missing := sorted(line.__abstractmethods__):
            raise ClaimcourtError(f"{task} must define {', '.join(missing)}.")
        return line()
    folder, shipped = Path(task), Catalog()
    if task in shipped:
        if (folder / ROWS).exists():
            raise ClaimcourtError(
                f"{task} is both a built-in task and a table's folder here; "
                f"rename the folder, or write ./{task} for the table."
            )
        return None
    if not folder.is_dir():
        others = "Or name a folder that `claimcourt import` wrote, or py:module:Line."
        raise ClaimcourtError(f"{unknown('task', task, shipped)} {others}")
    with needs_extra("tables"):
        from claimcourt.lines.table.line import TableLine
    name = folder.resolve().name
    return TableLine(folder, f"{name}_table" if name in shipped else name)


def line_of_book(path: str | Path, catalog: Catalog | None = None) -> BookedLine | BooksLine:
    """One of the catalog's lines, with the numbers of a user's book."""
    book = read_book(path)
    lines = {
        line.name: line
        for line in (catalog or Catalog()).values()
        if isinstance(line, BookedLine | BooksLine)
    }
    if book.line not in lines:
        raise ClaimcourtError(unknown(f"line in {path}", book.line, lines))
    return lines[book.line].with_book(book)


def booked_lines(source: str | None) -> list[BookedLine]:
    """The shipped lines, or the one of `py:module:Line` or of a book, which may be a new line's."""
    if source is None:
        return [line() for line in SHIPPED]
    if source.startswith("py:"):
        line = added_line(source)
        if not isinstance(line, BookedLine):
            raise ClaimcourtError(f"{source} has no book.")
        return [line]
    book, shipped = read_book(source), {line.name: line for line in SHIPPED}
    if (name := book.line) in shipped:
        return [shipped[name]().with_book(book)]
    try:
        return [unworded(Path(source))]
    except ClaimcourtError as error:
        subject = f"The book {source} is of a new line, {quoted(name)}, and not of {' or '.join(shipped)}"
        raise ClaimcourtError(f"{subject}. {error}") from None
