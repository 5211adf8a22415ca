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
MAX_MONEY = 1e15


class Money(BaseModel):
    """With these prices, a wrong payment costs the claim's amount."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    review: Annotated[float, Field(gt=0, lt=MAX_MONEY)]
    checks: dict[Name, Annotated[float, Field(ge=0, lt=MAX_MONEY)]] = {}
    default_amount: Annotated[float, Field(gt=0, lt=MAX_MONEY)] | None = None
    """For a claim with no amount. Without it, such a claim counts as an average one."""


class Spec(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format: Literal[1, 2]
    """Format 2 added `money`."""
    amount: str | None = None
    intake: tuple[str, ...] = ()
    checks: dict[Name, Annotated[tuple[str, ...], Field(min_length=1)]] = Field({}, max_length=MAX_CHECKS)
    money: Money | None = None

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
        stored run would lose its table. The amount changes no score unless there is `money`."""
        chosen = self.model_dump(exclude_defaults=True).keys() - (set() if self.money else {"amount"})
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
    if spec.money:
        _check_money(spec, spec.money, subject)
    return spec


def _check_money(spec: Spec, money: Money, subject: str) -> None:
    if strays := [check for check in money.checks if check not in spec.checks]:
        raise ClaimcourtError(f"{subject} prices {quoted(strays[0])}, which is not under [checks].")
    if free := [check for check in spec.checks if check not in money.checks]:
        raise ClaimcourtError(f"{subject} has no price for the check {free[0]}; add it under [money.checks].")
    if not (spec.amount or money.default_amount):
        raise ClaimcourtError(
            f"{subject} asks for money, so it needs an amount column, or a default_amount under [money]."
        )
    if spec.amount and spec.amount not in spec.intake:
        raise ClaimcourtError(
            f"{subject} prices each claim by {quoted(spec.amount)}, so list that under intake. If it is not "
            'known when a claim arrives, set amount = "" and give a default_amount under [money].'
        )


def spec_text(intake: Iterable[str], left_out: Mapping[str, str], amount: str | None) -> str:
    string = partial(json.dumps, ensure_ascii=False)
    lines = [
        "# What an agent sees of each claim. Edit this file freely: there is no need to import again.",
        "format = 2",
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
        "",
        "# To count in money, say what a person's review and each check cost, in the amount's currency:",
        "# [money]",
        "# review = 5000",
        "# checks = { history = 200 }",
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
