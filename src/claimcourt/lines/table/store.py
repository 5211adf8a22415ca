"""The rows of a task folder: one Parquet file, which also says how its columns were read."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import polars as pl
from pydantic import BaseModel, ConfigDict, ValidationError

from claimcourt.errors import ClaimcourtError
from claimcourt.lines.table import ROWS as ROWS

_KEY = "claimcourt"

# Our own columns begin with a space, which none of the user's can.
PAYABLE, TEST, CLAIM = " payable", " test", " claim"
"""The label; the side of the split; and a shuffled number that a row shares with its duplicates."""

Kind = Literal["number", "date", "text"]
Mark = Literal["point", "comma"]
Order = Literal["day", "month"]


class Column(BaseModel):
    model_config = ConfigDict(frozen=True)

    kind: Kind = "text"
    unit: str = ""
    """The currency or percent sign on its numbers."""
    style: Mark | Order | None = None
    """Its decimal mark, or what comes first in its dates, where that mattered."""


class Layout(BaseModel):
    model_config = ConfigDict(frozen=True)

    format: Literal[1, 2] = 2
    """In format 1, a row index may have given the copies of a claim different numbers."""
    label: str
    columns: dict[str, Column]
    """All but the label, which is stored only as `PAYABLE`."""
    first_spec: str = ""
    """The spec as the import wrote it, by which to tell whether it has been edited."""


def category(text: pl.Series) -> pl.Series:
    """Text as it is compared: case, a final full stop and a code's .0, as pandas writes it, do not count."""
    return text.str.to_lowercase().str.strip_chars_end(".").str.replace(r"^(\d+)\.0$", "${1}")


def write_rows(path: Path, rows: pl.DataFrame, layout: Layout) -> None:
    rows.write_parquet(path, metadata={_KEY: layout.model_dump_json()})


def read_layout(folder: Path) -> Layout:
    try:
        return Layout.model_validate_json(pl.read_parquet_metadata((folder / ROWS).read_bytes())[_KEY])
    except (OSError, KeyError, ValidationError, pl.exceptions.PolarsError) as error:
        raise ClaimcourtError(
            f"{folder} holds no {ROWS} that this version of `claimcourt import` wrote."
        ) from error


def read_rows(folder: Path, columns: Iterable[str]) -> pl.DataFrame:
    wanted = [*columns, PAYABLE, TEST, CLAIM]
    with (folder / ROWS).open("rb") as file:
        return pl.read_parquet(file, columns=wanted)
