"""A CSV file or a workbook, as named columns of text."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path

import fastexcel
import polars as pl
from bs4 import UnicodeDammit

from claimcourt.errors import ClaimcourtError, quoted, unknown
from claimcourt.lines.table.spec import folded
from claimcourt.lines.table.store import Mark, Order
from claimcourt.tables.cells import tidy

MAX_BYTES = 2_000_000_000
MAX_COLUMNS = 1_000

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # xlsx, xlsb and ods are zip files; xls is OLE
_ENCODINGS = ["utf-8", "windows-1252"]  # tried in this order, where there is no byte-order mark
_SEPARATORS = ",;\t|"
_HEAD = 50  # the header is among so many rows
_BATCH = 4_000

Row = Sequence[str | None]


@dataclass(frozen=True)
class Hints:
    """What a file cannot always say about itself."""

    sheet: str | None = None
    encoding: str | None = None
    decimal: Mark | None = None
    dates: Order | None = None

    def __post_init__(self) -> None:
        try:
            b"text".decode(self.encoding or "utf-8", "replace")
        except (LookupError, UnicodeError):
            raise ClaimcourtError(
                f"Unknown encoding {quoted(self.encoding)}; name one like cp1251."
            ) from None


@dataclass(frozen=True)
class Sheet:
    cells: pl.DataFrame
    """As they were typed, without empty rows."""
    lines: pl.Series
    """Each row's number, as a spreadsheet shows it."""
    usual_mark: Mark | None = "point"
    """The decimal mark that goes with this kind of file, if one does."""
    notes: tuple[str, ...] = ()


def read_sheet(path: Path, wanted: Collection[str], hints: Hints) -> Sheet:
    """Read the table whose header has the `wanted` columns, or comes closest."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ClaimcourtError(f"{path} is over the limit of {MAX_BYTES:,} bytes.")
        data = path.read_bytes()
    except OSError as error:
        raise ClaimcourtError(f"{path} cannot be read: {error.strerror}.") from error
    if not data:
        raise ClaimcourtError(f"{path} is empty.")
    read = _read_workbook if data.startswith(_WORKBOOKS) else _read_text
    sheet = read(path, data, set(map(folded, wanted)), hints)
    if sheet.cells.is_empty():
        raise ClaimcourtError(f"{path} has no rows below its header.")
    return sheet


def unique_names(names: Iterable[str]) -> list[str]:
    """The names, with a number after each that repeats an earlier one."""
    taken: dict[str, str] = {}
    for name in names:
        free, count = name, 1
        while folded(free) in taken:
            count += 1
            free = f"{name} ({count})"
        taken[folded(free)] = free
    return list(taken.values())


def _read_workbook(path: Path, data: bytes, wanted: set[str], hints: Hints) -> Sheet:
    try:
        book = fastexcel.read_excel(data)
        if hints.sheet is not None and hints.sheet not in book.sheet_names:
            raise ClaimcourtError(unknown("sheet", hints.sheet, map(quoted, book.sheet_names)))
        grids = {
            name: book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for name in book.sheet_names
            if hints.sheet in (None, name)
        }
    except fastexcel.FastExcelError as error:
        raise ClaimcourtError(
            f"{path} cannot be opened as a workbook: it is damaged, locked, or another kind of archive."
        ) from error
    heads = {name: grid.head(_HEAD).rows() for name, grid in grids.items()}
    (name, *rivals), header = _find_header(path, heads, wanted)
    if rivals:
        listed = ", ".join(map(quoted, [name, *rivals]))
        raise ClaimcourtError(f"{path} has a table on each of the sheets {listed}; choose one with --sheet.")
    return Sheet(*_body(grids[name], header), notes=(f"Read the sheet {quoted(name)}.",) * (len(grids) > 1))


def _read_text(path: Path, data: bytes, wanted: set[str], hints: Hints) -> Sheet:
    text, notes = _as_utf8(data, hints.encoding)

    def rows(separator: str, strict: bool) -> Iterator[list[str]]:
        # Polars is faster, but reads neither title rows, nor a space before a quote, nor 32" in a cell.
        lines = io.TextIOWrapper(io.BytesIO(text), encoding="utf-8-sig", newline="")
        return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)

    heads: dict[str, list[Row]] = {separator: [] for separator in _SEPARATORS}
    for separator, head in heads.items():
        with suppress(csv.Error):  # under the right separator, the whole read below reports it
            head.extend(islice(rows(separator, strict=False), _HEAD))
    (separator, *_), header = _find_header(path, heads, wanted)
    grid = _grid(path, rows(separator, strict=True), min(len(heads[separator][header]), MAX_COLUMNS))
    return Sheet(*_body(grid, header), "point" if separator == "," else None, notes)


def _as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, tuple[str, ...]]:
    """The text, and a note where its letters may be wrong."""
    if encoding:
        text = data.decode(encoding, "replace")
        lost = text.count("\ufffd")
        note = f"Characters that are not {encoding}, and were read as \ufffd: {lost:,}."
        return text.encode(errors="replace"), (note,) * bool(lost)
    guess = UnicodeDammit(data, user_encodings=_ENCODINGS)
    encoding = guess.original_encoding or "utf-8"
    note = f"Read as {encoding} text; if letters come out wrong, name another --encoding."
    return (guess.unicode_markup or "").encode(), (note,) * (not encoding.startswith("utf"))


def _find_header(path: Path, heads: Mapping[str, Sequence[Row]], wanted: set[str]) -> tuple[list[str], int]:
    """Of several readings of a file, those that fit best, widest first, and the first's header row."""
    found = {}
    for key, head in heads.items():
        names = [{folded(cell) for cell in row if cell} - {""} for row in head]
        widest = max(map(len, names), default=0)
        # A title, or a filter's `Outcome: all`, may hold a wanted name but is not as wide as the table.
        scores = [
            (len(row & wanted), -index, len(row)) for index, row in enumerate(names) if 2 * len(row) > widest
        ]
        if scores:
            found[key] = max(scores)
    if not found:
        raise ClaimcourtError(f"{path} has no header in its first {_HEAD} rows.")
    best, *others = sorted(found, key=lambda key: (-found[key][0], -found[key][2]))
    matches, index, width = found[best]
    if width > MAX_COLUMNS:
        raise ClaimcourtError(f"{path} has more than the limit of {MAX_COLUMNS:,} columns.")
    rivals = [key for key in others if found[key][0] == matches > 0 and 2 * found[key][2] > width]
    return [best, *rivals], -index


def _grid(path: Path, rows: Iterator[list[str]], width: int) -> pl.DataFrame:
    parts: list[pl.DataFrame] = []
    count = 0
    while True:
        batch = []
        try:
            for row in islice(rows, _BATCH):
                if len(row) > width and "".join(row[width:]).strip():
                    raise csv.Error(f"it has {len(row)} cells and the header has {width}")
                batch.append(row[:width])
        except csv.Error as error:
            raise ClaimcourtError(
                f"{path}, row {count + len(batch) + 1}, cannot be read ({error}); "
                "look for an unclosed quote, or a separator inside a cell that has no quotes."
            ) from error
        if not batch:
            return pl.concat(parts, rechunk=True)
        count += len(batch)
        batch[0] += [""] * (width - len(batch[0]))
        parts.append(
            pl.DataFrame({str(i): cells for i, cells in enumerate(zip_longest(*batch, fillvalue=""))})
        )


def _body(grid: pl.DataFrame, header: int) -> tuple[pl.DataFrame, pl.Series]:
    """The rows below the header, less empty rows, empty nameless columns and repeats of the header."""
    grid = grid.fill_null("")
    typed, body = grid.row(header, named=True), grid.slice(header + 1)
    blank = body.select(pl.all().str.strip_chars() == "")
    repeats = body.select(pl.all_horizontal(pl.col(key) == name for key, name in typed.items())).to_series()
    keep = ~blank.select(pl.all_horizontal(pl.all())).to_series() & ~repeats
    names = {
        key: name or f"column {place}"
        for place, (key, name) in enumerate(zip(typed, tidy(pl.Series(typed.values())), strict=True), 1)
        if name or not blank[key].all()
    }
    cells = body.select(*names).filter(keep)
    # Polars would take a name such as * or ^a$ for a pattern.
    cells.columns = unique_names(re.sub(r"^(\*|\^.*\$)$", r"(\1)", name) for name in names.values())
    return cells, keep.arg_true() + header + 2
