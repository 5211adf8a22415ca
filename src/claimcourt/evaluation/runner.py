"""Playing a run: each episode goes to disk as it ends, and a second call takes up where the first left."""

import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from claimcourt import saving
from claimcourt.agents.game import Agent, Game
from claimcourt.agents.identity import Identity
from claimcourt.errors import ClaimcourtError
from claimcourt.evaluation import store
from claimcourt.evaluation.dealer import Dealer
from claimcourt.evaluation.manifest import Manifest
from claimcourt.evaluation.metrics import Summary, summarise
from claimcourt.evaluation.origin import origin_of
from claimcourt.evaluation.progress import playing
from claimcourt.evaluation.record import failure, record, replays
from claimcourt.evaluation.report import write_runs
from claimcourt.evaluation.run import read_run
from claimcourt.evaluation.settings import Settings as Settings

FAILURES_AT_START = 10
FAILURES_IN_A_ROW = 500
"""Later on, when one outage of a second can fail every request in flight."""
REPLAYED = 200


def evaluate(
    agent: Agent | Callable[[], Agent],
    settings: Settings,
    out: str | Path,
    *,
    env_url: str | None = None,
    concurrency: int | None = None,
) -> Summary:
    """Play what `out` still lacks, then write its summary and report.

    `agent` may be a function that loads one. It is called only once the settings have been accepted.
    `concurrency` is the most episodes that the server of `env_url` is sent at once.
    """
    out = Path(out)
    dealer = Dealer(settings, env_url)
    manifest = Manifest.of(settings.with_weights(out), dealer.episode(dealer.seeds[0]))
    index, count = settings.shard
    seeds = dealer.seeds[index - 1 :: count]
    if not seeds:
        raise ClaimcourtError(f"Shard {index}/{count} of {manifest.planned} episodes has none to play.")
    store.check_free(out, manifest)
    player = agent if hasattr(agent, "play") else agent()
    name = settings.located(out)
    manifest = manifest.model_copy(update={"identity": Identity.of(name, player), "origin": origin_of(name)})
    with store.reserved(out, manifest) as manifest:
        scored, lost = store.offsets(out), {line["seed"] for line in store.failures([out])}
        # Untried seeds go first, so that a few which always fail cannot hold up the rest.
        todo = sorted((seed for seed in seeds if seed not in scored), key=lost.__contains__)
        if scored:
            _check_texts(dealer, out, manifest)
            print(f"Keeping the {len(scored):,} episodes in {out}; {len(todo):,} to play.", file=sys.stderr)
        store.write_manifest(out, manifest)
        in_play: set[Game] = set()
        try:
            games = dealer.confirmed(player.play(_deal(dealer, todo, in_play)), concurrency)
            cause = _play(_of_one_model(games, manifest, out), in_play, todo, len(seeds), out)
        except ConnectionError as error:  # the server of `env_url`
            cause = str(error)
        manifest = store.read_manifest(out)
        run = read_run([out], manifest, store.records_saved(out, manifest))
        summary = summarise(run)
        saving.write(out / store.SUMMARY, summary.model_dump_json(indent=2))
        write_runs([run], out / store.REPORT)
    if cause:
        raise ClaimcourtError(f"{cause.rstrip('.')}. The same command resumes the run.")
    if not len(run):
        raise ClaimcourtError(f"Every episode failed: {next(iter(run.failed.values()))}")
    return summary


def _check_texts(dealer: Dealer, out: Path, manifest: Manifest) -> None:
    """The manifest's hash covers the checks on the menu, and format 1 has none. This covers what was seen."""
    for stored in islice(store.records([out], manifest), REPLAYED):
        if not replays(stored, dealer.episode(stored["seed"])):
            raise ClaimcourtError(
                f"The task's texts have changed since the run in {out}; choose another --out."
            )


def _deal(dealer: Dealer, seeds: Sequence[int], in_play: set[Game]) -> Iterator[Game]:
    for game in map(dealer.deferred, seeds):
        in_play.add(game)
        yield game


def _of_one_model(games: Iterator[Game], manifest: Manifest, out: Path) -> Iterator[Game]:
    """An endpoint names its model only in play. That goes on record before the first of its episodes does."""
    for game in games:
        if (identity := manifest.identity.after(game)) is not manifest.identity:
            manifest = manifest.model_copy(update={"identity": identity})
            store.write_manifest(out, manifest)
        yield game


def _play(
    games: Iterator[Game], in_play: set[Game], todo: Sequence[int], total: int, out: Path
) -> str | None:
    """Log each game as it ends. Gives the cause where failures stopped the run."""
    # The first to start and not the first to end: failures come back sooner than whole episodes.
    openers, streak = set(todo[:FAILURES_AT_START]), 0
    with (
        store.appending(out / store.EPISODES) as episodes,
        store.appending(out / store.FAILURES) as failures,
        playing(in_play, total=total, initial=total - len(todo)) as bar,
    ):
        for ended, game in enumerate(games, 1):
            seed, reason = game.episode.seed, game.failure
            in_play.discard(game)
            bar.update()
            if reason is None:
                if not game.done:
                    game.abandon()
                episodes.write(store.as_line(record(game)))
                episodes.flush()
                streak = 0
                continue
            failures.write(store.as_line(failure(game)))
            failures.flush()
            openers.discard(seed)
            streak += 1
            from_the_start = streak == ended >= FAILURES_AT_START and not openers
            if from_the_start or streak >= FAILURES_IN_A_ROW:
                return f"Stopped after {streak} episodes failed in a row: {reason}"
    return None
