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
from claimcourt.agents.local.background import Background
from claimcourt.agents.local.card import Mode, Prompt, read_card
from claimcourt.agents.local.free import FreeVoice
from claimcourt.agents.local.memory import Attempt, within_memory
from claimcourt.agents.local.notes import NotesVoice, NoteTaker, takes_notes
from claimcourt.agents.local.quotes import QuotesVoice
from claimcourt.agents.local.reader import Reader
from claimcourt.agents.local.readers import Readers
from claimcourt.agents.local.rollout import Rollout, play
from claimcourt.agents.local.template import without_thinking
from claimcourt.agents.local.voices import MenuVoice, Voice
from claimcourt.agents.probabilities import SAMPLES, TOKENS
from claimcourt.errors import ClaimcourtError
from claimcourt.lines.options import Detail
from claimcourt.lines.types import Line

KEPT_TOKENS = 8192
"""What one batch has read serves the next, up to this size. In `brief` that soon covers most claims."""

_VOICES = {"menu": MenuVoice, "notes": NotesVoice, "quotes": QuotesVoice, "free": FreeVoice}


class LocalAgent:
    """Decodes greedily, so that a model is judged the same way before and after training."""

    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        mode: Mode = "menu",
        batch: int | None = None,
        background: Background | None = None,
    ) -> None:
        if mode == "free" and not (background and background.learned_while_thinking):
            tokenizer = without_thinking(tokenizer)
        self.model, self.tokenizer, self.mode, self._batch = model, tokenizer, mode, batch
        self._background, self._samples = background, 0
        self.voice: Voice = _VOICES[mode](tokenizer, cache(self._trained))
        self.readers = Readers(model)
        self.shares = self.readers.shares
        self._most_games = sys.maxsize

    @classmethod
    @within_memory()
    def load(cls, name: str, mode: Mode | None = None, batch: int | None = None) -> "LocalAgent":
        card = read_card(Path(name))
        model, tokenizer = models.load(name, qlora=bool(card and card.qlora))
        background = Background(Path(name), card) if card else None
        return cls(model, tokenizer, mode or (card.mode if card else "menu"), batch, background)

    def sampling(self, samples: int) -> "LocalAgent":
        """Have it also draw each decision so many times, at temperature 1."""
        if samples and self.mode == "free":
            raise ClaimcourtError("In free mode, serve the model and sample it as an openai: agent.")
        self._samples = samples
        return self

    def _sampled(self, game: Game) -> Game:
        """One token settles a decision on the menu, so it is drawn again with no further pass."""
        if self._samples and TOKENS in game.probabilities:
            dice, chance = Random(game.observation.claim_id), game.probabilities[TOKENS]
            game.probabilities[SAMPLES] = fmean(dice.random() < chance for _ in range(self._samples))
        return game

    def with_background(self, background: Background) -> "LocalAgent":
        return LocalAgent(self.model, self.tokenizer, self.mode, self._batch, background)

    def _trained(self, line: Line) -> Prompt | None:
        background = self._background
        return background.prompt(line, self.voice) if background and background.mode == self.mode else None

    def note_taker(self) -> NoteTaker | None:
        """A fresh one, in notes mode."""
        return NoteTaker(self.voice, self.reader) if isinstance(self.voice, NotesVoice) else None

    def reader(self) -> Reader:
        """A fresh one. What it has read is stale as soon as the weights change."""
        return self.readers()

    def capacity(self, line: Line, detail: Detail) -> int:
        """How many episodes at once keep the processor busy. A reader sees to it that their tokens fit."""
        short = self.mode != "free" and (detail == "brief" or (self.mode == "notes" and line.questions))
        device = self.model.device
        room = torch.cuda.get_device_properties(device).total_memory // 20e9 if device.type == "cuda" else 1
        return (128 if short else 8) * max(1, int(room))

    @torch.no_grad()
    def play(self, games: Iterable[Game]) -> Iterator[Game]:
        self.model.eval()
        games, reader = iter(games), self.reader()
        for first in games:
            if len(reader.tokens) > KEPT_TOKENS:
                reader = self.reader()
            if self._background:
                self._background.warn_if_strange(first.episode)
            size = self._batch or 2 * self.capacity(first.episode.line, first.episode.options.detail)
            if self.mode == "notes" and takes_notes(first) and not self._batch:
                size //= 8  # reading fills a pass with few games, and none is stored until it ends
            size = min(size, self._most_games)
            rollouts = [Rollout(game, self.voice) for game in (first, *islice(games, size - 1))]
            while batch := [rollout for rollout in rollouts if rollout.ask][: self._most_games]:
                with within_memory(), Attempt(last=len(batch) == 1) as attempt:
                    yield from (
                        self._sampled(rollout.game) for rollout in play(reader, batch, 0, self.note_taker())
                    )
                if attempt.failed:  # the games go on from where they are, fewer at a time
                    self._most_games, reader = len(batch) // 2, self.reader()
