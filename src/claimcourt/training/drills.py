"""Drills that teach notes mode to read: answering questions on a paper, and judging a finding from notes.

Each is the very sequence that the model meets in play. Comparisons need no paper, so they are cheap.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from random import Random
from typing import NamedTuple

from claimcourt.agents.game import Game
from claimcourt.agents.local.notes import NotesVoice, words_on, world_of
from claimcourt.lines.types import Case, Question
from claimcourt.training.imitation import Example, distinct_tokens
from claimcourt.world.world import Findings

EXCERPTS = 0.8
"""The share of the drills' time over which excerpts give way to whole papers."""
MEMORY = 0.85
"""How much of a drill's difficulty carries over from one time that it is set to the next."""

_COMPARISON_WEIGHT = 2.0  # a level is one token, and an answer several
_EASY = 0.05  # added to every difficulty, so that what has been learned is still practised
_UNTRIED = 5.0
_DISTRACTORS = 0.25  # the share of its other lines that an excerpt keeps
_NAME = re.compile(r"[A-Z][a-z]{3,}")
_PIECE = re.compile(r"(?<=\n)|(?<=[a-z\d]{2}[.!?] )(?=[A-Z])")  # a line, or a sentence


class Drill(NamedTuple):
    name: str
    """What it practises: one kind of paper, or one finding."""
    examples: list[Example]

    def difficulty(self, loss: float) -> float:
        """Its loss for each hundred tokens that the model must read: what it offers for the time."""
        return 100 * loss / distinct_tokens(self.examples)


class Drills:
    """On the claims of one line. Levels are drawn evenly, so that the rare ones are learned too."""

    def __init__(self, voice: NotesVoice, game: Game) -> None:
        self._voice, self._line, self._options = voice, game.episode.line, game.episode.options
        world = self._world = world_of(game)
        items = dict.fromkeys(q.item for finding in world.positions for q in self._line.questions[finding])
        self._papers = {f"{self._line.name} paper {item or 'intake'}": item for item in items}
        self._findings = {f"{self._line.name} finding {name}": name for name in world.positions}

    def papers(
        self, count: int, progress: float, difficulty: Mapping[str, float], rng: Random
    ) -> Iterator[Drill]:
        for name in _hardest(list(self._papers), count, difficulty, rng):
            item, seed, findings = self._papers[name], rng.getrandbits(53), self._any_findings(rng)
            case = self._line.variant(self._options, seed, findings)
            questions = [Question(item, words) for words in words_on(item, self._line.questions)]
            text = case.text(item)
            if item and rng.random() > progress / EXCERPTS:
                text = self._excerpt(case, seed, questions, rng)
            yield Drill(name, [self._answering(text, question, case) for question in questions])

    def comparisons(self, count: int, difficulty: Mapping[str, float], rng: Random) -> Iterator[Drill]:
        """Each is one claim at every level of a finding, so that only what matters differs."""
        voice, line, world = self._voice, self._line, self._world
        for name in _hardest(list(self._findings), count, difficulty, rng):
            finding, seed, examples = self._findings[name], rng.getrandbits(53), []
            support = voice.levels(line, world, finding)
            varied = world.variations(self._any_findings(rng), [world.positions[finding]])
            for token, findings in zip(support, varied, strict=True):
                ids = voice.comparison(
                    finding, map(line.variant(self._options, seed, findings).answer, line.questions[finding])
                )
                examples.append(Example(ids, {len(ids): support}, {len(ids): {token: _COMPARISON_WEIGHT}}))
            yield Drill(name, examples)

    def _any_findings(self, rng: Random) -> Findings:
        return tuple(rng.randrange(len(levels)) for levels in self._world.levels)

    def _answering(self, text: str, question: Question, case: Case) -> Example:
        prompt, answer = self._voice.question(text, question.words), self._voice.answer(case.answer(question))
        targets = {place: {token: 1.0} for place, token in enumerate(answer, len(prompt))}
        return Example(prompt + answer, dict.fromkeys(targets), targets)

    def _excerpt(self, case: Case, seed: int, questions: Sequence[Question], rng: Random) -> str:
        """The lines that change with the paper's findings or hold an answer, and a few of the rest.

        It is about half of the tokens. A paper with an answer that no finding changes is given whole.
        """
        world, item = self._world, questions[0].item
        shown = [world.positions[name] for name, f in world.book.findings.items() if item in f.items]
        others = [self._line.variant(self._options, seed, f) for f in world.variations(case.findings, shown)]
        if any(len({other.answer(question) for other in others}) == 1 for question in questions):
            return case.text(item)
        texts = [other.text(item) for other in others]
        quoted = {word for question in questions for word in _NAME.findall(case.answer(question))}

        def matters(piece: str) -> bool:
            changes = any(piece.strip() not in text for text in texts)
            return changes or piece.count(" | ") > 1 or not quoted.isdisjoint(_NAME.findall(piece))

        pieces = _PIECE.split(case.text(item))
        return "".join(piece for piece in pieces if matters(piece) or rng.random() < _DISTRACTORS).strip()


def _hardest(names: list[str], count: int, difficulty: Mapping[str, float], rng: Random) -> list[str]:
    """Those with a higher recent loss are drawn more often."""
    return rng.choices(names, [(difficulty.get(name, _UNTRIED) + _EASY) ** 0.5 for name in names], k=count)
