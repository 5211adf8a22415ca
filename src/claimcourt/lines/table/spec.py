"""The spec of a task folder: which columns show at intake, and which sit behind checks."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Literal
from unicodedata import normalize

from pydantic import BaseModel, ConfigDict, Field

from claimcourt.errors import ClaimcourtError, quoted, unknown
from claimcourt.inputs import read_toml
from claimcourt.lines.actions import Name
from claimcourt.lines.table.store import Layout

SPEC = "spec.toml"
MAX_CHECKS = 26


class Spec(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format: Literal[1]
    amount: str | None = None
    intake: tuple[str, ...] = ()
    checks: dict[Name, Annotated[tuple[str, ...], Field(min_length=1)]] = Field({}, max_length=MAX_CHECKS)

    @property
    def shown(self) -> list[str]:
        return [*self.intake, *(name for names in self.checks.values() for name in names)]

    @property
    def used(self) -> list[str]:
        """The columns shown, and the amount."""
        return list(dict.fromkeys([*self.shown, *filter(None, [self.amount])]))

    @property
    def terms(self) -> str:
        """What a table's digest takes from its spec. A new field counts only once it is set, or every
        stored run would lose its table. The amount changes nothing that an agent sees."""
        chosen = self.model_dump(exclude_defaults=True).keys() - {"amount"}
        return self.model_dump_json(include={"format", "intake", "checks", *chosen})


def read_spec(folder: Path, layout: Layout) -> Spec:
    """The spec, with each column spelt as it is stored."""
    subject = f"The spec {folder / SPEC}"
    typed = read_toml(folder / SPEC, Spec, subject)

    def stored(name: str) -> str:
        if folded(name) == folded(layout.label):
            raise ClaimcourtError(f"{subject} names {quoted(name)}, the label, which no agent may see.")
        return find_column(name, layout.columns, f"column in {folder / SPEC}:")

    spelt = {
        "amount": stored(typed.amount) if typed.amount else None,
        "intake": tuple(map(stored, typed.intake)),
        "checks": {check: tuple(map(stored, names)) for check, names in typed.checks.items()},
    }
    spec = typed.model_copy(update=spelt)
    if not spec.shown:
        raise ClaimcourtError(f"{subject} shows no column; list some under intake.")
    if twice := [name for name, count in Counter(spec.shown).items() if count > 1]:
        raise ClaimcourtError(f"{subject} lists {quoted(twice[0])} twice; put it at intake or in one check.")
    if spec.amount and layout.columns[spec.amount].kind != "number":
        raise ClaimcourtError(f"{subject} takes its amount from {quoted(spec.amount)}, which is not numbers.")
    return spec


def spec_text(intake: Iterable[str], left_out: Mapping[str, str], amount: str | None) -> str:
    string = partial(json.dumps, ensure_ascii=False)
    lines = [
        "# What an agent sees of each claim. Edit this file freely: there is no need to import again.",
        "format = 1",
        "",
        "# The column in which `claimcourt triage` counts the money wrongly approved.",
        f"amount = {string(amount or '')}",
        "",
        "# Shown at once. A column listed neither here nor under a check is never shown.",
        "intake = [",
        *(f"    {string(name)}," for name in intake),
        *(f"    # {string(name)},  # left out: {reason}" for name, reason in left_out.items()),
        "]",
        "",
        "# Shown only to an agent that asks, at the price of a check. Move columns here from intake:",
        '# history = ["Earlier claims", "Policy start"]',
        "[checks]",
    ]
    return "\n".join(lines) + "\n"


def folded(name: str) -> str:
    """A name as it is compared: case and spacing do not count."""
    return " ".join(normalize("NFKC", name).replace("_", " ").casefold().split())


def find_column(name: str, columns: Iterable[str], kind: str = "column") -> str:
    known = {folded(column): column for column in columns}
    if folded(name) not in known:
        raise ClaimcourtError(unknown(kind, name, map(quoted, known.values())))
    return known[folded(name)]
