"""The case file as the page lays it out: the intake, then an entry for each turn."""

from collections.abc import Sequence
from typing import NamedTuple, cast

from claimcourt.agents.game import Game, Note
from claimcourt.evaluation.manifest import TABLE
from claimcourt.lines.checks import RunCheck
from claimcourt.web.captions import caption


class Entry(NamedTuple):
    caption: str
    tool: str
    said: str
    """What the player wrote with it."""
    message: str
    cells: Sequence[tuple[str, str]]
    """On a table, the columns that the message tells."""
    notes: Sequence[Note]
    """What a model that reads made of it."""


def entries(game: Game) -> list[Entry]:
    """So an entry's place is the number of its step."""

    def notes(turn: int) -> list[Note]:
        return [note for note in game.notes if note.turn == turn]

    file = [Entry(game.observation.claim_id, "", "", game.intake, _cells(game, None), notes(0))]
    for number, turn in enumerate(game.turns, 1):
        action, call = turn.parsed.action, turn.parsed.call
        texts = [action.reasoning, *(getattr(call, name, "") for name in ("evidence", "question", "reason"))]
        said = "\n".join(filter(None, texts))
        cells = _cells(game, call.check) if isinstance(call, RunCheck) else ()
        file.append(Entry(caption(game, call), call.name, said, turn.message, cells, notes(number)))
    return file


def _cells(game: Game, check: str | None) -> Sequence[tuple[str, str]]:
    if game.episode.line.name != TABLE:
        return ()
    # Here, since tables are an extra.
    from claimcourt.lines.table.case import TableCase
    from claimcourt.web.cells import cells

    case = cast(TableCase, game.episode.case)
    return cells(case, case.spec.intake if check is None else case.spec.checks.get(check, ()))
