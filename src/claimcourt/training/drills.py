"""Drills that teach notes mode to read: answering questions on a paper, and judging a finding from notes.

Each is the very sequence that the model meets in play. Comparisons need no paper, so they are cheap.
"""

from collections.abc import Mapping
from random import Random
from typing import NamedTuple

from claimcourt.agents.game import Game
from claimcourt.agents.local.notes import NotesCodec, words_on, world_of
from claimcourt.lines.types import Case, Question
from claimcourt.training.excerpts import excerpt
from claimcourt.training.imitation import Example, distinct_tokens
from claimcourt.world.world import Findings

WHOLE = 0.1, 0.6
"""The share of papers that are read whole, at the start of the drills and at their end."""
MEMORY = 0.93
"""How much of a drill's difficulty carries over from one time that it is set to the next."""

_COMPARISON_WEIGHT = 3.0  # a level is one token, and an answer several
_EASY = 0.02  # added to every loss, so that what has been learned is still practised
_UNTRIED = 10.0


class Drill(NamedTuple):
    name: str
    """What it practises: one question, or one finding."""
    examples: list[Example]
    tokens: int

    def difficulty(self, loss: float) -> float:
        """Its loss for each hundred tokens that the model must read: what it offers for the time."""
        return 100 * (loss + _EASY) / self.tokens


class Drills:
    """On the claims of one line.

    At `progress` 0 all levels count alike, so that the rare ones are learned. By 1 each counts as often as it
    occurs, or a reader in doubt would raise false alarms.
    """

    def __init__(self, codec: NotesCodec, game: Game) -> None:
        self._codec, self._line, self._options = codec, game.episode.line, game.episode.options
        world = self._world = world_of(game)
        line = self._line
        self._subjects: dict[str, Question | str] = {
            f"{line.name} {question.item or 'intake'}: {question.words}": question
            for finding in world.positions
            for question in line.questions[finding]
        }
        self._subjects |= {f"{line.name} finding {name}": name for name in world.positions}

    def draw(self, tokens: int, progress: float, difficulty: Mapping[str, float], rng: Random) -> list[Drill]:
        """Until they hold this many tokens, which each subject shares in proportion to its recent loss."""
        names, drills = list(self._subjects), []
        weights = [difficulty.get(name, _UNTRIED) for name in names]
        while tokens > 0:
            (name,) = rng.choices(names, weights)
            if isinstance(subject := self._subjects[name], Question):
                whole = rng.random() < WHOLE[0] + progress * (WHOLE[1] - WHOLE[0])
                examples = self.reading(subject, whole, progress, rng)
            else:
                examples = self.comparing(subject, progress, rng)
            drills.append(Drill(name, examples, distinct_tokens(examples)))
            tokens -= drills[-1].tokens
        return drills

    def reading(self, question: Question, whole: bool, progress: float, rng: Random) -> list[Example]:
        """The question's paper, or an excerpt for it, with every question that the text answers."""
        item = question.item
        case = self._line.variant(self._options, rng.getrandbits(53), self._any_findings(progress, rng))
        text, asked = case.text(item), [Question(item, w) for w in words_on(item, self._line.questions)]
        if not whole:
            text, asked = excerpt(text, {one: case.quote(one) for one in asked}, question, rng)
        return [self._answering(text, one, case) for one in asked]

    def comparing(self, finding: str, progress: float, rng: Random) -> list[Example]:
        """One claim at every level of a finding, so that only what matters differs."""
        codec, line, world = self._codec, self._line, self._world
        support, position = codec.levels(line, world, finding), world.positions[finding]
        seed = rng.getrandbits(53)
        varied, examples = world.variations(self._any_findings(progress, rng), [position]), []
        for token, findings, share in zip(support, varied, self._shares(position, progress), strict=True):
            case = line.variant(self._options, seed, findings)
            ids = codec.comparison(finding, map(case.answer, line.questions[finding]))
            examples.append(
                Example(ids, {len(ids): support}, {len(ids): {token: _COMPARISON_WEIGHT * share}})
            )
        return examples

    def _shares(self, position: int, progress: float) -> list[float]:
        """Of each level of one finding."""
        world = self._world
        weights = [
            sum(world.weights([(position, n)])) ** progress for n in range(len(world.levels[position]))
        ]
        return [weight / sum(weights) for weight in weights]

    def _any_findings(self, progress: float, rng: Random) -> Findings:
        shares = (self._shares(position, progress) for position in self._world.positions.values())
        return tuple(rng.choices(range(len(each)), each)[0] for each in shares)

    def _answering(self, text: str, question: Question, case: Case) -> Example:
        prompt, answer = self._codec.question(text, question.words), self._codec.answer(case.answer(question))
        targets = {place: {token: 1.0} for place, token in enumerate(answer, len(prompt))}
        return Example(prompt + answer, dict.fromkeys(targets), targets)
