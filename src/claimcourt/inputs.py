"""What a user gave or stored, as a validated model or else as a refusal that begins with `subject`."""

from codecs import BOM_UTF8
from pathlib import Path
from typing import TypeVar

import tomli
from pydantic import BaseModel, ValidationError

from claimcourt.errors import ClaimcourtError, explain

MAX_BYTES = 1_000_000

Model = TypeVar("Model", bound=BaseModel)


def validated(model: type[Model], fields: object, subject: str = "Bad option") -> Model:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise ClaimcourtError(explain(error, subject)) from None


def read_toml(path: Path, model: type[Model], subject: str) -> Model:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ClaimcourtError(f"{subject} is over the limit of {MAX_BYTES:,} bytes.")
        fields = tomli.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ClaimcourtError(f"{subject} cannot be read: {error.strerror}.") from error
    except (UnicodeDecodeError, tomli.TOMLDecodeError, RecursionError) as error:
        raise ClaimcourtError(f"{subject} is not TOML in UTF-8: {error}.") from error
    return validated(model, fields, subject)


def read_stored(path: Path, model: type[Model]) -> Model:
    """A JSON file that claimcourt wrote, and that an editor may have saved since."""
    try:
        return model.model_validate_json(path.read_bytes().removeprefix(BOM_UTF8))
    except ValidationError as error:
        raise ClaimcourtError(explain(error, f"{path} cannot be read by this version")) from None
