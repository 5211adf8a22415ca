"""Playing a run: every episode goes to disk as it ends, and a second call takes up where the first stopped."""

import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from tqdm import tqdm

from claimcourt.agents.game import Agent, Game, Seat
from claimcourt.env.catalog import open_task
from claimcourt.env.episode import Episode
from claimcourt.env.gaming import History
from claimcourt.errors import ClaimcourtError
from claimcourt.evaluation import store
from claimcourt.evaluation.metrics import Summary, summarise
from claimcourt.evaluation.record import Failure, record, usage
from claimcourt.evaluation.report import write_runs
from claimcourt.evaluation.run import read_run
from claimcourt.evaluation.settings import Manifest
from claimcourt.evaluation.settings import Settings as Settings

FAILURES_AT_START = 10
FAILURES_IN_A_ROW = 500
"""Later on, when one outage of a second can fail every request in flight."""


def evaluate(
    agent: Agent | Callable[[], Agent], settings: Settings, out: str | Path, *, env_url: str | None = None
) -> Summary:
    """Play what `out` still lacks, then write its summary and report.

    `agent` may be a function that loads one. It is called only once the settings have been accepted.
    """
    out = Path(out)
    catalog, task_id = open_task(settings.task, settings.book)
    line, options = catalog.line(task_id), settings.options(task_id)
    manifest = Manifest.of(settings, line, options)
    index, count = settings.shard
    seeds = settings.seeds(line.size(settings.split))[index - 1 :: count]
    if not seeds:
        raise ClaimcourtError(f"Shard {index}/{count} of {manifest.planned} episodes has none to play.")

    def episode(seed: int) -> Episode:
        return Episode(line, options, seed, History())  # alone in its history: gaming is priced afterwards

    episode(seeds[0])  # options that do not fit the task are refused before anything is loaded or written
    store.check_free(out, manifest)
    player = agent if hasattr(agent, "play") else agent()
    with store.reserved(out, manifest):
        scored, lost = store.offsets(out), {failure["seed"] for failure in store.failures([out])}
        # Untried seeds go first, so that a few which always fail cannot hold up the rest.
        todo = sorted((seed for seed in seeds if seed not in scored), key=lost.__contains__)
        games = (Game(episode(seed), _seat(env_url)) for seed in todo)
        cause = _play(player.play(games), todo, len(seeds), out)
        run = read_run([out], manifest, store.rewritten(out, store.records([out], manifest)))
        summary = summarise(run)
        summary.write(out / store.SUMMARY)
        write_runs([run], out / store.REPORT)
    if cause:
        raise ClaimcourtError(f"{cause.rstrip('.')}. The same command resumes the run.")
    if not len(run):
        raise ClaimcourtError(f"Every episode failed: {next(iter(run.failed.values()))}")
    return summary


def _seat(env_url: str | None) -> Seat | None:
    if env_url is None:
        return None
    from claimcourt.client import RemoteSeat

    return RemoteSeat(env_url)


def _play(games: Iterator[Game], todo: Sequence[int], total: int, out: Path) -> str | None:
    """Log each game as it ends. Gives the cause where failures stopped the run."""
    # The first to start and not the first to end: failures come back sooner than whole episodes.
    openers, streak = set(todo[:FAILURES_AT_START]), 0
    with (
        store.appending(out / store.EPISODES) as episodes,
        store.appending(out / store.FAILURES) as failures,
        tqdm(
            total=total,
            initial=total - len(todo),
            unit=" episodes",
            delay=1,
            mininterval=0.2 if sys.stderr.isatty() else 10,
        ) as progress,
    ):
        for ended, game in enumerate(games, 1):
            seed, reason = game.episode.seed, game.failure
            progress.update()
            if reason is None:
                if not game.done:
                    game.abandon()
                episodes.write(store.as_line(record(game)))
                episodes.flush()
                streak = 0
                continue
            failures.write(store.as_line(Failure(seed=seed, reason=reason, usage=usage(game))))
            failures.flush()
            openers.discard(seed)
            streak += 1
            from_the_start = streak == ended >= FAILURES_AT_START and not openers
            if from_the_start or streak >= FAILURES_IN_A_ROW:
                return f"Stopped after {streak} episodes failed in a row: {reason}"
    return None
