"""A playbook's folder: its figures, its model and its page. All is JSON, and a digest shows any damage."""

import json
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from claimcourt import saving
from claimcourt.errors import ClaimcourtError
from claimcourt.evaluation.intervals import Metric
from claimcourt.inputs import validated
from claimcourt.playbook.groups import Grouping
from claimcourt.playbook.ranking import Ranking
from claimcourt.playbook.sketch import Branch
from claimcourt.playbook.trial import CheckWorth
from claimcourt.policy.policy import Policy
from claimcourt.tables.certificate import Capacity, Certificate
from claimcourt.tables.output import digest
from claimcourt.tables.past import Past

PLAYBOOK, MODEL, PAGE = "playbook.json", "model.json", "playbook.html"
FORMAT = 1


class Playbook(BaseModel):
    """`playbook.json`. Its figures are of the distinct `test` claims, and its sums are for each claim."""

    format: Literal[1] = 1
    table: str
    rows_digest: str
    fitted_on: int
    unit: str
    """The currency of the amount, if its cells name one."""
    review: float | None
    """The cost of one. None where the costs are points and not money."""
    method: Literal["exact", "approximate", "fixed"]
    """How the checks are chosen: by a plan, or the same on every claim."""
    certificate: Certificate
    limit_chosen: bool
    """False where the certificate's `max_error` is what the plan was found to keep to."""
    cost: Metric
    checks_a_claim: float
    saved: dict[str, Metric]
    """Against `paying_everything`, `reviewing_everything`, `buying_nothing`, `buying_everything` and
    `best_fixed_set`, whose checks are `fixed_set`, unless the playbook is that set."""
    fixed_set: tuple[str, ...]
    checks: list[CheckWorth]
    facts: dict[str, float]
    """How far each fact moved the log-odds, on average."""
    tree: list[Branch]
    capacity: Capacity | None
    groups: list[Grouping]
    notes: list[str]


class Model(BaseModel):
    """`model.json`."""

    format: Literal[1] = 1
    policy: Policy
    past: Past
    ranking: Ranking


def is_playbook(folder: Path) -> bool:
    return any((folder / name).exists() for name in (PLAYBOOK, MODEL))


def read_playbook(folder: str | Path) -> tuple[Playbook, Model]:
    folder = Path(folder)
    (fields, model) = (_fields(folder / name) for name in (PLAYBOOK, MODEL))
    if fields.pop("digest", None) != _digest(fields, model):
        raise ClaimcourtError(
            f"The playbook in {folder} is damaged or was edited; restore it, or fit it again."
        )
    subject = f"The playbook in {folder} cannot be read by this version"
    return validated(Playbook, fields, subject), validated(Model, model, subject)


def check_free(out: Path, rows_digest: str) -> None:
    """Only a playbook of the same import is replaced, since that can be fitted again."""
    if out.is_file():
        raise ClaimcourtError(f"{out} is a file; --out names a folder.")
    if not any((out / name).exists() for name in (PLAYBOOK, MODEL, PAGE)):
        return
    try:
        theirs = _fields(out / PLAYBOOK).get("rows_digest")
    except ClaimcourtError:
        raise ClaimcourtError(
            f"{out} has files of a playbook that cannot be read; choose another --out."
        ) from None
    if theirs != rows_digest:
        raise ClaimcourtError(f"{out} holds a playbook of other claims; choose another --out.")


def write(out: Path, playbook: Playbook, model: Model, page: str) -> None:
    fields, stored = playbook.model_dump(mode="json"), model.model_dump(mode="json")
    files = {
        PLAYBOOK: json.dumps(fields | {"digest": _digest(fields, stored)}, indent=2, ensure_ascii=False),
        MODEL: json.dumps(stored, separators=(",", ":")),
        PAGE: page,
    }
    with saving.locked(out), saving.staged(out, *files) as draft:
        check_free(out, playbook.rows_digest)
        for name, text in files.items():
            (draft / name).write_bytes(f"{text}\n".encode())


def _fields(path: Path) -> dict[str, Any]:
    try:
        fields = json.loads(path.read_bytes())
    except OSError as error:
        raise ClaimcourtError(
            f"{path} cannot be read ({error.strerror}); restore it, or fit again."
        ) from error
    except (ValueError, RecursionError):
        fields = None
    if not (isinstance(fields, dict) and isinstance(fields.get("format"), int)):
        raise ClaimcourtError(f"{path} is damaged; restore it, or fit again.")
    if fields["format"] > FORMAT:
        raise ClaimcourtError(f"{path} has format {fields['format']}, which needs a later claimcourt.")
    return fields


def _digest(*contents: dict[str, Any]) -> str:
    """Of what the files say, so that line endings and indentation do not count."""
    return digest(json.dumps(contents).encode())
