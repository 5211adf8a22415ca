"""The `hf:` agent."""

import sys
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

import torch

from claimcourt.agents.game import Game
from claimcourt.agents.local import model as models
from claimcourt.agents.local.adapter_info import Mode, Prompt, read_adapter_info
from claimcourt.agents.local.codec import Codec, MenuCodec
from claimcourt.agents.local.engine import Engine
from claimcourt.agents.local.engine_factory import EngineFactory
from claimcourt.agents.local.free import FreeCodec
from claimcourt.agents.local.memory import Attempt, within_memory
from claimcourt.agents.local.notes import NotesCodec, NoteTaker, takes_notes
from claimcourt.agents.local.provenance import Provenance
from claimcourt.agents.local.quotes import QuotesCodec
from claimcourt.agents.local.rollout import Rollout, play
from claimcourt.agents.local.template import without_thinking
from claimcourt.agents.probabilities import SAMPLES, TOKENS
from claimcourt.errors import ClaimcourtError
from claimcourt.lines.options import Detail
from claimcourt.lines.types import Line

KEPT_TOKENS = 8192
"""What one batch has read serves the next, up to this size. In `brief` that soon covers most claims."""

_CODECS = {"menu": MenuCodec, "notes": NotesCodec, "quotes": QuotesCodec, "free": FreeCodec}


class LocalAgent:
    """Decodes greedily, so that a model is judged the same way before and after training."""

    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        mode: Mode = "menu",
        batch: int | None = None,
        provenance: Provenance | None = None,
    ) -> None:
        if mode == "free" and not (provenance and provenance.learned_while_thinking):
            tokenizer = without_thinking(tokenizer)
        self.model, self.tokenizer, self.mode, self._batch = model, tokenizer, mode, batch
        self._provenance, self._samples = provenance, 0
        self.codec: Codec = _CODECS[mode](tokenizer, cache(self._trained))
        self.engines = EngineFactory(model)
        self.shares = self.engines.shares
        self._most_games = sys.maxsize

    @classmethod
    @within_memory()
    def load(cls, name: str, mode: Mode | None = None, batch: int | None = None) -> "LocalAgent":
        info = read_adapter_info(Path(name))
        model, tokenizer = models.load(name, qlora=bool(info and info.qlora))
        provenance = Provenance(Path(name), info) if info else None
        return cls(model, tokenizer, mode or (info.mode if info else "menu"), batch, provenance)

    def sampling(self, samples: int) -> "LocalAgent":
        """Have it also draw each decision so many times, at temperature 1."""
        if samples and self.mode == "free":
            raise ClaimcourtError("In free mode, serve the model and sample it as an openai: agent.")
        self._samples = samples
        return self

    def _sampled(self, game: Game) -> Game:
        """One token settles a decision on the menu, so it is drawn again with no further pass."""
        if self._samples and TOKENS in game.probabilities:
            rng, chance = Random(game.observation.claim_id), game.probabilities[TOKENS]
            game.probabilities[SAMPLES] = fmean(rng.random() < chance for _ in range(self._samples))
        return game

    def with_provenance(self, provenance: Provenance) -> "LocalAgent":
        return LocalAgent(self.model, self.tokenizer, self.mode, self._batch, provenance)

    def _trained(self, line: Line) -> Prompt | None:
        provenance = self._provenance
        return provenance.prompt(line, self.codec) if provenance and provenance.mode == self.mode else None

    def can_play(self, line: Line) -> bool:
        """False where the menu that it was trained on has none of the line's decisions."""
        try:
            self._trained(line)
        except ClaimcourtError:
            return False
        return True

    def note_taker(self) -> NoteTaker | None:
        """A fresh one, in notes mode."""
        return NoteTaker(self.codec, self.engine) if isinstance(self.codec, NotesCodec) else None

    def engine(self) -> Engine:
        """A fresh one. What it has read is stale as soon as the weights change."""
        return self.engines()

    def capacity(self, line: Line, detail: Detail) -> int:
        """How many episodes at once keep the processor busy. An engine sees to it that their tokens fit."""
        short = self.mode != "free" and (detail == "brief" or (self.mode == "notes" and line.questions))
        device = self.model.device
        room = torch.cuda.get_device_properties(device).total_memory // 20e9 if device.type == "cuda" else 1
        return (128 if short else 8) * max(1, int(room))

    @torch.no_grad()
    def play(self, games: Iterable[Game]) -> Iterator[Game]:
        self.model.eval()
        games, engine = iter(games), self.engine()
        for first in games:
            if len(engine.tokens) > KEPT_TOKENS:
                engine = self.engine()
            if self._provenance:
                self._provenance.warn_if_strange(first.episode)
            size = self._batch or 2 * self.capacity(first.episode.line, first.episode.options.detail)
            if self.mode == "notes" and takes_notes(first) and not self._batch:
                size //= 8  # reading fills a pass with few games, and none is stored until it ends
            size = min(size, self._most_games)
            rollouts = [Rollout(game, self.codec) for game in (first, *islice(games, size - 1))]
            while batch := [rollout for rollout in rollouts if rollout.request][: self._most_games]:
                with within_memory(), Attempt(last=len(batch) == 1) as attempt:
                    yield from (
                        self._sampled(rollout.game) for rollout in play(engine, batch, 0, self.note_taker())
                    )
                if attempt.failed:  # the games go on from where they are, fewer at a time
                    self._most_games, engine = len(batch) // 2, self.engine()
