"""Reading a settings file that a user wrote."""

from pathlib import Path
from typing import TypeVar

import tomli
from pydantic import BaseModel, ValidationError

from claimcourt.errors import ClaimcourtError, explain

MAX_BYTES = 1_000_000

Model = TypeVar("Model", bound=BaseModel)


def read_toml(path: Path, model: type[Model], subject: str) -> Model:
    """`subject` begins the sentence that says what is wrong with the file."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ClaimcourtError(f"{subject} is over the limit of {MAX_BYTES:,} bytes.")
        return model.model_validate(tomli.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise ClaimcourtError(f"{subject} cannot be read: {error.strerror}.") from error
    except (UnicodeDecodeError, tomli.TOMLDecodeError, RecursionError) as error:
        raise ClaimcourtError(f"{subject} is not TOML in UTF-8: {error}.") from error
    except ValidationError as error:
        raise ClaimcourtError(explain(error, subject)) from error
