"""Notes mode: the model reads each paper on its own, writes short notes, and judges a finding from them.

Three kinds of sequence pass through the one model:

    a paper, then a question     ->  a few words, such as a date
    a finding, then its notes    ->  its level
    the moves and levels so far  ->  the next move

No paper is read twice and none stays in the context of the moves, so an episode's cost is linear.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import torch

from claimcourt.agents.game import Game, Note
from claimcourt.agents.local.codec import MenuCodec, TokenRequest, assign_tokens
from claimcourt.agents.local.engine import ROOT, Engine, padded
from claimcourt.lines.options import Detail
from claimcourt.lines.types import Line, Question
from claimcourt.world.world import World

MAX_NOTE_TOKENS = 24
_TOKENS_AT_ONCE = 12_000  # of papers whose keys and values are held together


def takes_notes(game: Game) -> bool:
    episode = game.episode
    return bool(episode.line.questions and episode.case.plan and episode.options.detail == "full")


def world_of(game: Game) -> World:
    plan = game.episode.case.plan
    assert plan, "notes are taken only on the claims of a book"
    return plan.world


class NotesCodec(MenuCodec):
    """A menu whose context holds no paper: only the moves, and each finding that the model read as amiss.

    On claims with nothing to ask of them, such as those in `brief`, it is a plain menu.
    """

    def __init__(self, tokenizer: Any, *arguments: Any) -> None:
        super().__init__(tokenizer, *arguments)
        self._end = self._encode("\n")[-1]
        self._names = lru_cache(None)(self._name_findings)

    def instructions(self, line: Line, detail: Detail) -> str:
        return super().instructions(line, "brief" if line.questions else detail)

    def questions(self, game: Game) -> Mapping[str, Sequence[Question]]:
        """In the words that the model learned."""
        line = game.episode.line
        trained = self._trained(line)
        return {
            finding: trained.questions.get(finding, asked) if trained else asked
            for finding, asked in line.questions.items()
        }

    def _shown(self, game: Game) -> TokenRequest:
        if not takes_notes(game):
            return super()._shown(game)
        world, read = world_of(game), {note.finding for note in game.notes}
        names = list(world.positions)
        return TokenRequest(
            [], None, [names[i] for i in world.seen(game.episode.case.opened) if names[i] not in read]
        )

    def recall(self, game: Game, notes: Iterable[Note]) -> list[int]:
        world = world_of(game)
        tokens = self._names(game.episode.line, world)
        amiss = [note for note in notes if note.level != world.levels[world.positions[note.finding]][0]]
        return [tokens[word] for note in amiss for word in (note.finding, note.level)]

    def question(self, text: str, words: str) -> list[int]:
        return [*self._tokenizer.encode(text), *self._encode(f"\n\n{words}:")]

    def answer(self, text: str) -> list[int]:
        return [*self._encode(f" {text}"), self._end]

    def comparison(self, finding: str, answers: Iterable[str]) -> list[int]:
        return self._opening(f"{finding.replace('_', ' ')}: {'; '.join(answers)};")

    def levels(self, line: Line, world: World, finding: str) -> list[int]:
        """The token of each level of a finding."""
        return [self._names(line, world)[level] for level in world.levels[world.positions[finding]]]

    def _name_findings(self, line: Line, world: World) -> dict[str, int]:
        words = [*(level for levels in world.levels for level in levels), *world.positions]
        return assign_tokens(self._tokenizer, words, taken=self._words(line).values())

    def write(self, engine: Engine, prompts: Sequence[list[int]]) -> list[str]:
        """The model's likeliest line after each prompt."""
        written: list[list[int]] = [[] for _ in prompts]
        nodes = {place: engine.extend(ROOT, prompt) for place, prompt in enumerate(prompts)}
        while nodes:
            tokens = engine.log_probs(list(nodes.values()), None).argmax(-1).tolist()
            for (place, node), token in zip(list(nodes.items()), tokens, strict=True):
                written[place].append(token)
                if len(written[place]) == MAX_NOTE_TOKENS or "\n" in self._tokenizer.decode([token]):
                    del nodes[place]
                else:
                    nodes[place] = engine.extend(node, [token])
        return [self._tokenizer.decode(tokens).partition("\n")[0].strip() for tokens in written]


class NoteTaker:
    """Reads for many games at once. It remembers its answers, so it must not outlive the model's weights."""

    def __init__(self, codec: NotesCodec, new_engine: Callable[[], Engine]) -> None:
        self._codec, self._new_engine = codec, new_engine
        self._answers: dict[str, dict[str, str]] = {}

    @torch.no_grad()
    def __call__(self, wanted: Sequence[tuple[Game, str]]) -> list[Note]:
        """The model's note on each of these findings, which its game has seen."""
        codec = self._codec
        asked: list[list[tuple[str, str]]] = []
        unread: dict[str, list[str]] = {}
        for game, finding in wanted:
            known = codec.questions(game)
            asked.append([])
            for item, words in known[finding]:
                text = game.episode.case.text(item)
                asked[-1].append((text, words))
                if text not in self._answers and text not in unread:
                    unread[text] = words_on(item, known)
        self._read(unread)
        answers = [[self._answers[text][words] for text, words in questions] for questions in asked]
        engine = self._new_engine()
        nodes = [engine.extend(ROOT, codec.comparison(w[1], a)) for w, a in zip(wanted, answers, strict=True)]
        support = [codec.levels(game.episode.line, world_of(game), finding) for game, finding in wanted]
        levels = engine.log_probs(nodes, padded(support, engine.model.device)).argmax(-1).tolist()
        texts = ["; ".join(f"{words}: {self._answers[text][words]}" for text, words in one) for one in asked]
        return [note(*pair, text, level) for pair, text, level in zip(wanted, texts, levels, strict=True)]

    def _read(self, papers: Mapping[str, Sequence[str]]) -> None:
        """Answer these questions on each text. All that will ever be asked of one is asked in one reading."""
        unread = sorted(papers)
        while unread:
            batch, prompts, tokens = [], [], 0
            while unread and tokens < _TOKENS_AT_ONCE:
                text = unread.pop()
                batch += [(text, words) for words in papers[text]]
                prompts += [self._codec.question(text, words) for words in papers[text]]
                tokens += len(prompts[-1])
            answers = self._codec.write(self._new_engine(), prompts)
            for (text, words), answer in zip(batch, answers, strict=True):
                self._answers.setdefault(text, {})[words] = answer


def words_on(item: str | None, questions: Mapping[str, Sequence[Question]]) -> list[str]:
    """Those of every question about one item, or about the intake."""
    return list(dict.fromkeys(one.words for asked in questions.values() for one in asked if one.item == item))


def note(game: Game, finding: str, text: str, level: int) -> Note:
    world = world_of(game)
    position = world.positions[finding]
    right = level == game.episode.case.findings[position]
    return Note(len(game.turns), finding, text, world.levels[position][level], right)


def true_notes(wanted: Sequence[tuple[Game, str]]) -> list[Note]:
    """Those of a reader who makes no mistake, for demonstrations."""
    return [
        note(game, finding, "", game.episode.case.findings[world_of(game).positions[finding]])
        for game, finding in wanted
    ]
