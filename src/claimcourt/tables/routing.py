"""New claims: each is approved or goes to a person, and all are written back as they came."""

from pathlib import Path

import polars as pl

from claimcourt.agents.game import Agent, Game
from claimcourt.env.episode import Episode
from claimcourt.errors import ClaimcourtError, quoted
from claimcourt.evaluation.progress import progress
from claimcourt.evaluation.runner import FAILURES_AT_START
from claimcourt.lines.options import Options
from claimcourt.lines.table.line import TableLine
from claimcourt.lines.table.spec import SPEC, folded
from claimcourt.lines.table.store import category
from claimcourt.tables import output
from claimcourt.tables.amounts import beyond, may_be_money
from claimcourt.tables.cells import Reading, read_columns
from claimcourt.tables.sheet import Hints, read_sheet, unique_names

# A spreadsheet would run these, unless they are a plain number or the dash that means "missing".
_FORMULA, _HARMLESS = r"^\s*[=+\-@]|^[\t\r]", r"^\s*[-+][\d.,]*\s*$"
_NEVER = 0.001


class NewClaims:
    """A table of claims, read as the import read the past ones."""

    def __init__(self, path: Path, line: TableLine, hints: Hints) -> None:
        shown, amount, known = line.spec.shown, line.spec.amount, line.layout.columns
        sheet = read_sheet(path, shown, hints)
        theirs = {folded(name): name for name in sheet.cells.columns}
        if missing := [name for name in shown if folded(name) not in theirs]:
            raise ClaimcourtError(
                f"{path} lacks {', '.join(map(quoted, missing))}, which the agent was certified with; "
                f"it has {', '.join(map(quoted, theirs.values()))}."
            )
        # An amount that the agent is not shown still sends a huge claim to a person.
        if amount and folded(amount) not in theirs:
            raise ClaimcourtError(
                f"{path} lacks {quoted(amount)}, by which huge claims are sent to review; "
                f"add it, or change the amount in {line.folder / SPEC}."
            )
        cells = pl.DataFrame({name: sheet.cells[theirs[folded(name)]] for name in line.spec.used})
        usual = [sheet.usual_mark, *(column.style for column in known.values())]
        readings = read_columns(cells, [hints.decimal, hints.dates], usual, known)
        self.cells, self.notes = sheet.cells, sheet.notes
        self.line = line.with_claims(pl.DataFrame({name: r.values for name, r in readings.items()}))
        doubts = (_doubt(r, line.rows[name], name == amount) for name, r in readings.items())
        self.doubts = pl.select(pl.coalesce(doubts)).to_series()

    @property
    def digest(self) -> str:
        """Identifies the claims, whatever their file is called."""
        return output.digest(self.cells.write_csv().encode())

    def route(self, agent: Agent, options: Options, threshold: float | None) -> pl.DataFrame:
        """Each claim's `probability` of being payable, its `decision`, and a `note` on any doubt."""
        doubts: list[str | None] = self.doubts.to_list()
        stated: list[float | None] = [None] * len(doubts)
        seeds = range(len(doubts))
        options = options.model_copy(update={"salt": ""})  # so that a seed is a row
        games = (Game(Episode(self.line, options, seed)) for seed in seeds)
        failures = []
        for game in progress("Routing", agent.play(games), total=len(seeds)):
            seed, outcome = game.episode.seed, game.episode.outcome
            if game.failure:
                failures.append(game.failure)
                doubts[seed] = "the agent could not be reached"
            elif outcome is None or outcome.stated is None:
                doubts[seed] = "the agent did not decide"
            else:
                stated[seed] = outcome.stated
            if len(failures) == min(len(seeds), FAILURES_AT_START) and stated.count(None) == len(stated):
                raise ClaimcourtError(f"The agent failed on the first {len(failures)} claims: {failures[0]}")
        approved = [
            not doubt and p is not None and threshold is not None and p > threshold
            for p, doubt in zip(stated, doubts, strict=True)
        ]
        return pl.DataFrame(
            {
                "probability": pl.Series(stated, dtype=pl.Float64).round(6),
                "decision": ["approve" if approve else "review" for approve in approved],
                "note": pl.Series(doubts, dtype=pl.String),
            }
        )

    def as_csv(self, routed: pl.DataFrame) -> bytes:
        """Every row as it was typed, then its route, in a CSV that a spreadsheet opens safely."""
        columns = [
            *map(_as_text, self.cells),
            routed["probability"],
            routed["decision"],
            _as_text(routed["note"]),
        ]
        names = _as_text(pl.Series(unique_names([*self.cells.columns, *routed.columns])))
        return pl.DataFrame(dict(zip(names, columns, strict=True))).write_csv().encode("utf-8-sig")


def _doubt(reading: Reading, past: pl.Series, is_amount: bool) -> pl.Expr:
    """Why a cell is unlike those of the claims that the certificate rests on, if it is."""
    values, name = reading.values, quoted(past.name)
    doubt = (
        pl.when(reading.unreadable)
        .then(pl.lit(f"{name} is not a {reading.column.kind} like those of past claims"))
        .when(values.is_null() & (past.null_count() == 0))
        .then(pl.lit(f"{name} is empty, as it never was in past claims"))
    )
    if reading.column.kind == "number":
        return doubt.otherwise(beyond(values, past, is_amount or may_be_money(past.name, reading.column)))
    # The share of values seen only once is the chance that an ordinary claim brings a new one.
    if reading.column.kind == "text" and category(past).is_unique().sum() <= _NEVER * len(past):
        unheard = ~category(values).is_in(category(past).unique().implode())
        return doubt.when(unheard).then(pl.lit(f"{name} has a value that no past claim had"))
    return doubt


def _as_text(cells: pl.Series) -> pl.Series:
    runs = cells.str.contains(_FORMULA) & ~cells.str.contains(_HARMLESS)
    return ("'" + cells).zip_with(runs, cells).replace("", None)
