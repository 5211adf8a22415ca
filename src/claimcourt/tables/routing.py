"""New claims in the hands of a run's agent: each is approved or goes to a person."""

import polars as pl

from claimcourt.agents.game import Agent, Game
from claimcourt.env.episode import Episode
from claimcourt.errors import ClaimcourtError
from claimcourt.evaluation.progress import progress
from claimcourt.evaluation.runner import FAILURES_AT_START
from claimcourt.lines.options import Options
from claimcourt.lines.table.line import TableLine


def route(
    line: TableLine, doubts: list[str | None], agent: Agent, options: Options, threshold: float | None
) -> pl.DataFrame:
    """Each `test` claim's `probability` of being payable, its `decision`, and a `note` on any doubt."""
    stated: list[float | None] = [None] * len(doubts)
    seeds = range(len(doubts))
    options = options.model_copy(update={"salt": ""})  # so that a seed is a row
    games = (Game(Episode(line, options, seed)) for seed in seeds)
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
