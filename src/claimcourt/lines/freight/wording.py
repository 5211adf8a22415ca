"""The layouts and phrases of each freight text, read from its file in `wordings` when first needed."""

from functools import cache
from pathlib import Path
from typing import Any

import tomli

from claimcourt.lines.layout import Paper, share

WORDINGS = Path(__file__).with_name("wordings")


class Wording:
    """Every part is a template. `slots.py` fills it, and `s` is always the shipment."""

    def __init__(self, name: str, held_out: bool) -> None:
        parts = _read(name)
        lists: dict[str, list[str]] = parts.pop("phrases", {})
        self._paper = Paper(name, parts, held_out) if parts else None
        if self._paper is None:  # what a person says, which is phrases alone
            lists |= _read("closings")["phrases"]
        self._phrases = {key: share(texts, held_out) for key, texts in lists.items()}

    def template(self, present: bool, drawn: tuple[int, ...]) -> str:
        """A document's layout, whatever its finding; or an answer: who speaks, the point and an aside."""
        if self._paper:
            return self._paper.layout(drawn[0])
        point = self.phrase("present" if present else "absent", drawn[0])
        aside = self.phrase("aside", drawn[1])
        said = f"{point} {aside}" if drawn[2] % 4 == 0 else f"{aside} {point}"
        return f"{self.phrase('speaker', drawn[3])}: {said} {self.phrase('closing', drawn[4])}".rstrip()

    def phrase(self, name: str, draw: int) -> str:
        parts = self._phrases[name]
        return parts[draw % len(parts)]


wording = cache(Wording)


def _read(name: str) -> dict[str, Any]:
    return tomli.loads((WORDINGS / f"{name}.toml").read_text(encoding="utf-8"))
