"""A cover's terms and wordings, read from the files in covers/ and layouts/."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

import tomli

from claimcourt.lines.fraud.claim import Document
from claimcourt.lines.fraud.losses import Loss, losses
from claimcourt.lines.fraud.notation import rupees
from claimcourt.lines.fraud.tools import DOCUMENTS
from claimcourt.lines.layout import Paper, share

Band = tuple[Loss, int, int]
"""A loss, and the least and the most that is claimed for it."""


class Points(NamedTuple):
    """What the panel can say about one finding: when it is clean, and at each level above that."""

    clear: str
    charges: list[str]
    excuses: list[str]


class Remark(NamedTuple):
    """One thing that a policy record can say about cover: in a reader's words, and in the record's."""

    answer: str
    clauses: Sequence[str]


class Folder(NamedTuple):
    """The four documents of a claim, unopened, and the list of them on the intake."""

    unopened: tuple[Document, ...]
    listed: str


@dataclass(frozen=True, eq=False, kw_only=True)
class CoverSheet:
    name: str
    held_out: bool
    prefix: str
    papers: list[str]
    """The `doc_type` of each document."""
    private_record: str = ""
    """DOC-004 of a loss that would not go to the police, where that is another kind of paper."""
    registry: str
    providers: list[str]
    surveyed: bool = False
    """DOC-002 is written by a surveyor whom the insurer sends after notice; otherwise, by the doctor."""
    notice: int
    mark: int
    rounding: int = 100
    oldest: int = 7
    """The most years that a policy has run."""
    limits: Sequence[int] = ()
    """Empty where the benefit is a fixed sum and not a bill."""
    headroom: float = 1.0
    """The least that the limit can be, as a multiple of the claim."""
    deductibles: Sequence[int] = (0,)
    earlier: list[tuple[str, int]]
    """What past claims were for, each with a typical payment."""
    topics: list[str]
    """Those of remarks.toml that suit every loss."""
    exclusions: list[str]
    """Under which none of its losses falls."""
    driven: Sequence[str] = ()
    """The losses at which someone was driving, and needed a licence."""
    words: Mapping[str, str]
    layouts: Mapping[str, Mapping[str, Any]]
    """Its own parts of each paper."""
    _papers: dict[str, Paper] = field(default_factory=dict)

    def paper(self, name: str) -> Paper:
        if name not in self._papers:
            shared = _read("layouts/shared")
            parts = _read(f"layouts/{name.removesuffix('_private')}") | dict(self.layouts.get(name, {}))
            parts |= {key: shared[key] | parts[key] for key in parts if key in shared}
            self._papers[name] = Paper(f"{self.name}/{name}", self._fill(parts), self.held_out)
        return self._papers[name]

    @cached_property
    def losses(self) -> tuple[Loss, ...]:
        return losses(self.name, self.held_out)

    @cached_property
    def usual(self) -> list[Band]:
        """The losses below the large-loss mark. Like `large`, they keep well clear of it."""
        most = self.mark * 9 // 10
        return [(loss, loss.usual[0], min(loss.usual[1], most)) for loss in self.losses if loss.usual]

    @cached_property
    def large(self) -> list[Band]:
        least = self.mark * 12 // 10
        return [(loss, max(loss.large[0], least), loss.large[1]) for loss in self.losses if loss.large]

    @cached_property
    def unrelated(self) -> dict[str, list[Loss]]:
        """For each loss by name, those that nobody could mistake for it."""
        return {
            loss.name: [
                other
                for other in self.losses
                if not {other.name, other.related.name} & {loss.name, loss.related.name}
            ]
            for loss in self.losses
        }

    @cached_property
    def folders(self) -> tuple[Folder, Folder]:
        """With the usual DOC-004, and with the private one."""
        return _folder(self.papers), _folder([*self.papers[:-1], self.private_record])

    @cached_property
    def remarks(self) -> dict[str, list[Remark]]:
        """By topic, then by grade."""
        return {
            topic: [
                Remark(one["answer"], share((grades[0] | one)["clauses"], self.held_out)) for one in grades
            ]
            for topic, grades in _read("covers/remarks").items()
        }

    @cached_property
    def standings(self) -> dict[str, Sequence[str]]:
        standings = self._fill(_read("covers/common")["standings"])
        return {name: share(texts, self.held_out) for name, texts in standings.items()}

    @cached_property
    def panel(self) -> dict[str, Points]:
        return {
            name: Points(**points) for name, points in self._fill(_read("covers/common")["panel"]).items()
        }

    def _fill(self, parts: Any) -> Any:
        """The same texts, however nested, with this cover's words put in."""
        match parts:
            case str() if "$" in parts:
                return Template(parts).substitute(self.words)
            case list():
                return [self._fill(part) for part in parts]
            case dict():
                return {key: self._fill(part) for key, part in parts.items()}
        return parts


@cache
def cover_sheet(cover: str, held_out: bool) -> CoverSheet:
    """With the wordings of the test split, or with all the others."""
    common, own = _read("covers/common"), _read(f"covers/{cover}")
    words = common["words"] | common["registries"][own["registry"]] | own["words"]
    words |= {"notice": str(own["notice"]), "mark": rupees(own["mark"]), "registry": own["registry"]}
    capitals = {word.capitalize(): text[:1].upper() + text[1:] for word, text in words.items()}
    own = own | {"words": capitals | words, "earlier": list(own["earlier"].items())}
    return CoverSheet(name=cover, held_out=held_out, **own)


@cache
def _read(name: str) -> dict[str, Any]:
    return tomli.loads((Path(__file__).parent / f"{name}.toml").read_text(encoding="utf-8"))


def _folder(doc_types: Sequence[str]) -> Folder:
    papers = dict(zip(DOCUMENTS, doc_types, strict=True))
    spoken = {doc_id: "FIR" if kind == "fir" else kind.replace("_", " ") for doc_id, kind in papers.items()}
    return Folder(
        tuple(Document(doc_id=doc_id, doc_type=kind, content=None) for doc_id, kind in papers.items()),
        ", ".join(map(" ".join, spoken.items())),
    )
