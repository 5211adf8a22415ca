"""Telling whether a line has been reworded, which the digest of its book does not show."""

import hashlib
from collections.abc import Iterator

from claimcourt.env.episode import Episode
from claimcourt.evaluation.settings import Claims
from claimcourt.lines.options import Options
from claimcourt.lines.types import Line

SAMPLES = (4, 16, 64, 256)
"""Numbers of claims. A short run reads few, and still shares a sample with any longer one."""


def texts_digests(line: Line, options: Options, claims: Claims) -> dict[int, str]:
    """For each sample, a hash of the instructions and of all that its claims can show."""
    size, options = line.size(options.split), options.model_copy(update={"manual": False})
    planned = len(claims.seeds(size))
    seeds = claims.model_copy(update={"episodes": SAMPLES[-1]}).seeds(None) if size is None else range(size)
    told = line.instructions(options.detail), line.rules(options.detail)
    digest, found, start = hashlib.sha256(ascii(told).encode()), {}, 0
    for count in SAMPLES:
        for seed in seeds[start:count]:
            digest.update(ascii([*_texts(Episode(line, options, seed), count == SAMPLES[0])]).encode())
        found[count], start = digest.hexdigest()[:16], count
        if count >= planned:
            break
    return found


def _texts(episode: Episode, with_repeats: bool) -> Iterator[str]:
    """The intake and every check's result. The case is played directly, so that no step limit applies.

    A check that opens nothing new repeats papers that have been read, and so is made on few claims.
    """
    yield episode.intake
    case = episode.case
    opens = case.plan.world.opens if case.plan and not with_repeats else {}
    for choice in episode.line.menu:
        if choice.check and opens.get(choice.check, -1) & ~case.opened:
            call = episode.read(episode.case.action(choice)).call
            if not episode.line.waits(call.name):
                yield episode.case.play(call, "").message
