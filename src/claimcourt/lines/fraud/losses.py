"""What is claimed for under each cover, and the phrases for it, read from the files in loss_phrases/.

An account is one part from `happened` and one from `afterwards`. What a doctor or surveyor has seen is one
part from `observed` and one from `remarks`. The remarks serve every loss of a cover, so they tell nothing.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import tomli

from claimcourt.lines.layout import phrases, share


@dataclass(frozen=True, eq=False)
class Variant:
    """A neighbouring procedure, damage or cause, which an everyday slip would confuse with a loss."""

    name: str
    seen: list[str]


@dataclass(frozen=True, eq=False, kw_only=True)
class Loss:
    """One kind of thing that is claimed for."""

    name: str
    works: list[str]
    """How the intake and the bill name it. Each can follow "the claim is for"."""
    accounts: list[str]
    """How the claimant tells it."""
    seen: list[str]
    """How the doctor or surveyor puts it."""
    related: Variant
    lines: dict[str, int]
    """Its bill, in per cent. The first line is the largest."""
    usual: tuple[int, int] | None
    large: tuple[int, int] | None
    """Its range of amounts on either side of the large-loss mark."""
    exclusion: str
    """An exclusion that it would fall under, in a policy that had one."""
    extras: list[str]
    """Small lines of its bill that no policy pays."""
    days: int = 0
    """In hospital."""
    event: str = ""
    police: bool = False
    """Whether it would be reported to the police."""
    waits: bool = False
    """Whether health policies commonly have a waiting period for it."""


@cache
def losses(cover: str, held_out: bool) -> tuple[Loss, ...]:
    """With the phrases of the `test` split, or with those of the others."""
    path = Path(__file__).with_name("loss_phrases") / f"{cover}.toml"
    sheet = tomli.loads(path.read_text(encoding="utf-8"))

    def seen(observed: list[str]) -> list[str]:
        return phrases([observed, sheet["remarks"]], held_out)

    def compose(parts: dict[str, Any]) -> Loss:
        related, usual, large = parts.pop("related"), parts.pop("usual", None), parts.pop("large", None)
        return Loss(
            works=list(share(parts.pop("works"), held_out)),
            accounts=phrases([parts.pop("happened"), parts.pop("afterwards")], held_out),
            seen=seen(parts.pop("observed")),
            related=Variant(related["name"], seen(related["observed"])),
            usual=usual and tuple(usual),
            large=large and tuple(large),
            **parts,
        )

    return tuple(compose(sheet.get("every_loss", {}) | parts) for parts in sheet["losses"])
