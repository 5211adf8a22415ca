"""The note beside an adapter that says how to play it. Reading it needs no torch."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from claimcourt.inputs import read_stored
from claimcourt.lines.options import Detail
from claimcourt.lines.types import Question

Mode = Literal["menu", "notes", "quotes", "free"]

ADAPTER_INFO = "claimcourt.json"


class Prompt(BaseModel):
    """How the claims of one book or table were put to a model in training."""

    line: str
    digest: str
    edition: int
    text: str
    menu: tuple[tuple[str, ...], ...]
    """The words of each entry."""
    questions: dict[str, tuple[Question, ...]] = {}
    """What notes mode asks for each finding."""


class AdapterInfo(BaseModel):
    format: Literal[1, 2] = 2
    detail: Detail
    mode: Mode
    qlora: bool = False
    tasks: tuple[str, ...] = ()
    """Those of its last training run, as they were named there."""
    tables: tuple[str, ...] = ()
    """The digests of the imported tables that it was fitted on, in this run or an earlier one."""
    prompts: tuple[Prompt, ...] = ()
    """The latest first. Format 1 has none."""


def read_adapter_info(folder: Path) -> AdapterInfo | None:
    return read_stored(folder / ADAPTER_INFO, AdapterInfo) if (folder / ADAPTER_INFO).is_file() else None
