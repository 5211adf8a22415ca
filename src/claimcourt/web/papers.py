"""Read the plain text that an agent is shown as papers made of fields, tables and paragraphs."""

import re
from itertools import groupby
from typing import Literal, NamedTuple

Kind = Literal["fields", "table", "prose"]

_FIELD = re.compile(r"((?:(?!\. [A-Z])[^:]){1,48}): (.+)")  # a label is never more than one sentence
_TITLE = re.compile(r"(?:\[?(DOC-\d+)\]? )?((?=.*[A-Z]).{1,90}[^.:])")


class Block(NamedTuple):
    kind: Kind
    rows: list[list[str]]
    """A label and a value; a table's cells, its heading first; or one paragraph."""


class PaperLayout(NamedTuple):
    reference: str
    title: str
    blocks: list[Block]


def paper_layouts(message: str) -> list[PaperLayout]:
    """A blank line starts a new paper. No word of the message is dropped."""
    return [_paper(text.strip().splitlines()) for text in message.split("\n\n") if text.strip()]


def _paper(lines: list[str]) -> PaperLayout:
    title = _TITLE.fullmatch(lines[0]) if len(lines) > 1 and _read(lines[0])[0] == "prose" else None
    blocks = [
        Block(kind, [cells for _, cells in rows])
        # Two tables may touch, and then differ in width.
        for (kind, _), rows in groupby(map(_read, lines[bool(title) :]), lambda line: (line[0], len(line[1])))
    ]
    return PaperLayout(title[1] or "", title[2], blocks) if title else PaperLayout("", "", blocks)


def _read(line: str) -> tuple[Kind, list[str]]:
    if " | " in line:
        return "table", line.split(" | ")
    if field := _FIELD.fullmatch(line):
        return "fields", list(field.groups())
    return "prose", [line]
