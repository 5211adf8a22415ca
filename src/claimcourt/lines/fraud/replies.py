"""What a claimant says when asked for the original papers, and for the name of someone to speak to."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import tomli

from claimcourt.lines.layout import share

ANSWERS = ("given", "withheld")
"""What became of the papers and the name, in a forthcoming reply and in an evasive one."""


def reply(held_out: bool, evasive: bool, d: Sequence[int], slots: Mapping[str, object]) -> str:
    """`d` holds draws, and `slots` has city, contact, stranger, number, phone and pages."""
    openings, on_papers, on_name = _parts(held_out, evasive)
    papers, name = on_papers[d[0] % len(on_papers)], on_name[d[1] % len(on_name)]
    text = f"{papers} {name}" if d[2] & 1 else f"{name} {papers}"
    if d[3] % 4:
        text = f"{openings[d[4] % len(openings)]} {text}"
    return text.format_map(slots)


@cache
def _parts(held_out: bool, evasive: bool) -> list[Sequence[str]]:
    sheet = tomli.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    lists = sheet["openings"], sheet["papers"][ANSWERS[evasive]], sheet["name"][ANSWERS[evasive]]
    return [share(parts, held_out) for parts in lists]
