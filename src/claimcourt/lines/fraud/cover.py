"""A cover's losses, terms and wordings, read from the files in covers/."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

import tomli

from claimcourt.lines.fraud.claim import Document
from claimcourt.lines.fraud.notation import rupees
from claimcourt.lines.fraud.tools import DOCUMENTS


@dataclass(frozen=True, eq=False)
class Loss:
    """One kind of thing that is claimed for."""

    work: str
    accounts: list[str]
    """How the claimant tells it."""
    seen: list[str]
    """How the doctor or surveyor puts it."""
    lines: dict[str, int]
    """Its bill, in per cent. The first line is the largest."""
    usual: tuple[int, int] | None = None
    large: tuple[int, int] | None = None
    days: int = 0
    event: str = ""


class Points(NamedTuple):
    """What the panel can say about one finding."""

    charge: str
    excuse: str
    clear: str


@dataclass(frozen=True, eq=False)
class CoverSheet:
    prefix: str
    registry: str
    providers: list[str]
    notice: int
    mark: int
    deductibles: list[int]
    earlier: list[tuple[str, int]]
    """What past claims were for, each with a typical payment."""
    unopened: tuple[Document, ...]
    usual: list[tuple[Loss, int, int]]
    large: list[tuple[Loss, int, int]]
    """The losses on either side of the large-loss mark, each with its range of amounts."""
    wordings: Mapping[str, list[str]]
    panel: Mapping[str, Points]
    in_force: str
    lapsed: str
    rounding: int = 10
    oldest: int = 7
    """The most years that a policy has run."""
    limits: tuple[int, ...] = ()
    """Empty where the benefit is a fixed sum and not a bill."""
    headroom: float = 1.0
    """The least that the limit can be, as a multiple of the claim."""
    excluded: str = ""
    """The line of a bill that the policy does not pay."""


@cache
def cover_sheet(cover: str, test: bool) -> CoverSheet:
    """With the wordings of the test split, or with all the others."""
    common, own = _read("common"), dict(_read(cover))
    registry = common["registries"][own["registry"]]
    papers = dict(zip(DOCUMENTS, own.pop("papers"), strict=True))
    words = common["words"] | own.pop("words")
    words |= {
        "notice": own["notice"],
        "mark": rupees(own["mark"]),
        "registry": own["registry"],
        "Registry": registry["name"],
        "papers": ", ".join(f"{doc_id} {_spoken(kind)}" for doc_id, kind in papers.items()),
    }

    def fill(text: str) -> str:
        return Template(text).substitute(words)

    def share(wordings: list[str]) -> list[str]:
        cut = 2 * len(wordings) // 3
        return [fill(text) for text in (wordings[cut:] if test else wordings[:cut])]

    every_loss = own.pop("every_loss", {})
    losses = [
        Loss(**every_loss | loss | {"accounts": share(loss["accounts"]), "seen": share(loss["seen"])})
        for loss in own.pop("losses")
    ]
    wordings = common["wordings"] | own.pop("wordings")
    own["earlier"] = list(own["earlier"].items())
    return CoverSheet(
        **own,
        unopened=tuple(Document(doc_id=i, doc_type=kind, content=None) for i, kind in papers.items()),
        usual=[(loss, *loss.usual) for loss in losses if loss.usual],
        large=[(loss, *loss.large) for loss in losses if loss.large],
        wordings={name: share(texts) for name, texts in wordings.items()},
        panel={
            name: Points(**{part: fill(text) for part, text in points.items()})
            for name, points in common["panel"].items()
        },
        in_force=registry["in_force"],
        lapsed=registry["lapsed"],
    )


@cache
def _read(name: str) -> dict[str, Any]:
    return tomli.loads((Path(__file__).with_name("covers") / f"{name}.toml").read_text(encoding="utf-8"))


def _spoken(doc_type: str) -> str:
    return "FIR" if doc_type == "fir" else doc_type.replace("_", " ")
