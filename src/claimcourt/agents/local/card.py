"""The note beside an adapter that says how to play it. Reading it needs no torch."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from claimcourt.errors import ClaimcourtError, explain
from claimcourt.lines.options import Detail

Mode = Literal["menu", "free"]

CARD = "claimcourt.json"


class Card(BaseModel):
    format: Literal[1] = 1
    detail: Detail
    mode: Mode
    qlora: bool = False
    tables: tuple[str, ...] = ()
    """The digests of the imported tables that it was fitted on, in this run or an earlier one."""


def read_card(folder: Path) -> Card | None:
    path = folder / CARD
    try:
        return Card.model_validate_json(path.read_bytes()) if path.is_file() else None
    except ValidationError as error:
        raise ClaimcourtError(explain(error, f"{path} cannot be read by this version")) from error
