"""The environment as Python users hold it."""

import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from claimcourt.env.catalog import Catalog
from claimcourt.env.episode import Episode
from claimcourt.env.gaming import History, Runs
from claimcourt.env.sources import line_of_book
from claimcourt.errors import ClaimcourtError, EpisodeOver, unknown
from claimcourt.inputs import validated
from claimcourt.lines.actions import Action
from claimcourt.lines.fraud.case import FraudCase
from claimcourt.lines.fraud.claim import Claim
from claimcourt.lines.fraud.options import FraudFilters
from claimcourt.lines.observation import Observation
from claimcourt.lines.options import Options


# Every option of `reset`, over every transport: those that all lines take, then each line's own.
class ResetOptions(FraudFilters, Options, title="Options"):
    pass


_OPTIONS = ResetOptions.model_fields
_SEED_BITS = 53  # all that a JSON number holds exactly


class Env:
    """Deals claims and plays one episode at a time.

    `book` is a file with your own rates, and `catalog` offers any other lines. Environments that
    share `runs` share the confidence history of each `run_id`.
    """

    def __init__(
        self, catalog: Catalog | None = None, *, book: str | Path | None = None, runs: Runs | None = None
    ) -> None:
        self.catalog = catalog or Catalog()
        if book is not None:
            self.catalog = Catalog([*self.catalog.values(), line_of_book(book, self.catalog)])
        self.episode: Episode | None = None
        self._runs = Runs() if runs is None else runs
        self._history = History()

    def reset(self, /, **options: Any) -> Observation:
        """Start an episode. The options are the fields of `ResetOptions`."""
        return self.start(read_options(options)).observation

    def start(self, options: Options) -> Episode:
        seed = secrets.randbits(_SEED_BITS) if options.seed is None else options.seed
        history = self._history if options.run_id is None else self._runs.history(options.run_id)
        self.episode = Episode(self.catalog.line(options.task_id), options, seed, history)
        return self.episode

    def step(self, action: Action | Mapping[str, Any]) -> Observation:
        if self.episode is None:
            raise EpisodeOver("No episode has started; reset first.")
        return self.episode.step(action)


def read_options(options: Mapping[str, Any]) -> Options:
    """Validate the options of a reset. None leaves an option at its default."""
    chosen = {name: value for name, value in options.items() if value is not None}
    if not chosen.keys() <= _OPTIONS.keys():
        raise ClaimcourtError(unknown("option", min(chosen.keys() - _OPTIONS), _OPTIONS))
    return validated(ResetOptions, chosen)


def generate_claim(seed: int | None = None, **options: Any) -> Claim:
    """The fraud claim that `reset` deals for the same arguments, with its truth and every paper open."""
    case = Env().start(read_options({"seed": seed, **options})).case
    if not isinstance(case, FraudCase):
        raise ClaimcourtError("generate_claim makes fraud claims; use Env().reset for other tasks.")
    return case.claim
