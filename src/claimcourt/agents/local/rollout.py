"""Playing games in lockstep, one forward pass for every game's next token."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from random import Random

import torch

from claimcourt.agents.game import Game, Note
from claimcourt.agents.local.codec import Codec, TokenRequest
from claimcourt.agents.local.engine import ROOT, Engine, padded
from claimcourt.agents.probabilities import TOKENS

TakeNotes = Callable[[Sequence[tuple[Game, str]]], list[Note]]
"""From games, each with a finding that it has seen, to a note on each."""


@dataclass(eq=False)
class Rollout:
    """One game as the model read and wrote it."""

    game: Game
    codec: Codec
    rng: Random = field(default_factory=Random)
    ids: list[int] = field(default_factory=list)
    chosen: dict[int, Sequence[int] | None] = field(default_factory=dict)
    """The positions in `ids` that the model chose, each with its support."""
    log_probs: list[float] = field(default_factory=list)
    request: TokenRequest | None = None
    """None once the game is over."""

    def __post_init__(self) -> None:
        self._script = self.codec.script(self.game)
        self.receive(next(self._script, None))

    def answer(self, token: int) -> None:
        assert self.request is not None
        self.chosen[len(self.ids)] = self.request.support
        self.ids.append(token)
        self.game.completion_tokens += 1
        self.send(token)

    def send(self, answer: int) -> None:
        try:
            self.receive(self._script.send(answer))
        except StopIteration:
            self.request = None

    def receive(self, request: TokenRequest | None) -> None:
        self.request = request
        if request:
            self.ids.extend(request.context)
            self.game.prompt_tokens += len(request.context)


def read_papers(rollouts: Iterable[Rollout], take_notes: TakeNotes | None) -> None:
    """Have notes taken on whatever these games have just been shown, and put them in their contexts."""
    waiting = {rollout: rollout.request for rollout in rollouts if rollout.request and rollout.request.unread}
    if waiting:
        assert take_notes, "only a codec that has a note taker leaves findings unread"
        notes = iter(
            take_notes([(r.game, finding) for r, request in waiting.items() for finding in request.unread])
        )
        for rollout, request in waiting.items():
            taken = list(islice(notes, len(request.unread)))
            rollout.game.notes += taken
            rollout.receive(request._replace(context=rollout.codec.recall(rollout.game, taken), unread=()))


def play(
    engine: Engine,
    rollouts: Sequence[Rollout],
    temperature: float,
    take_notes: TakeNotes | None = None,
    truncate: Callable[[torch.Tensor], torch.Tensor] = lambda log_probs: log_probs,
) -> Iterator[Rollout]:
    """Yield each rollout as its game ends. Temperature 0 takes the likeliest token.

    `truncate` may rule tokens out of each row of log-probabilities, as top-k sampling does.
    """
    cursors = dict.fromkeys(rollouts, (ROOT, 0))
    while cursors:
        read_papers(cursors, take_notes)
        for rollout, (node, read) in cursors.items():
            cursors[rollout] = engine.extend(node, rollout.ids[read:]), len(rollout.ids)
        support = padded(
            [rollout.request.support for rollout in cursors if rollout.request], engine.model.device
        )
        log_probs = engine.log_probs([node for node, _ in cursors.values()], support, temperature or 1.0)
        picks = sample(truncate(log_probs.detach()), support, list(cursors), temperature)
        for row, (rollout, (token, log_prob)) in enumerate(zip(list(cursors), picks, strict=True)):
            if rollout.request and rollout.request.weighs:
                rollout.send(round(100 * log_probs[row, 0].exp().item()))
            else:
                if not temperature and rollout.request and token in rollout.request.sides:
                    _weigh_sides(rollout.game, rollout.request, log_probs[row])
                rollout.log_probs.append(log_prob)
                rollout.answer(token)
            if rollout.request is None:
                del cursors[rollout]
                yield rollout


def _weigh_sides(game: Game, request: TokenRequest, log_probs: torch.Tensor) -> None:
    """The log odds are rounded, since their last digits depend on what the game is batched with."""
    places = [request.support.index(token) if request.support else token for token in request.sides]
    chosen, approves = log_probs[places].cpu().double(), torch.tensor(list(request.sides.values()))
    odds = chosen[approves].logsumexp(0) - chosen[~approves].logsumexp(0)
    game.probabilities[TOKENS] = odds.round(decimals=2).sigmoid().item()


@torch.no_grad()
def sample(
    log_probs: torch.Tensor, support: torch.Tensor | None, rollouts: Sequence[Rollout], temperature: float
) -> list[tuple[int, float]]:
    """Each rollout has its own generator, so its game does not depend on what it is batched with."""
    if temperature:
        edges = log_probs.exp().cumsum(-1)
        uniforms = edges.new_tensor([[1 - rollout.rng.random()] for rollout in rollouts])
        picks = torch.searchsorted(edges, uniforms * edges[:, -1:])
    else:
        picks = log_probs.argmax(-1, keepdim=True)
    tokens = picks if support is None else support.gather(1, picks)
    return list(zip(tokens[:, 0].tolist(), log_probs.gather(1, picks)[:, 0].tolist(), strict=True))
