import math
from random import Random
from unittest.mock import patch

import pytest
import torch
from transformers import AutoTokenizer

from claimcourt.agents.local.engine import Engine
from claimcourt.agents.local.quotes import QuotesCodec
from claimcourt.agents.local.rollout import Rollout, play
from claimcourt.evaluation.dealer import Dealer
from claimcourt.evaluation.record import record
from claimcourt.training import trees
from claimcourt.training.recipe import CPU_MODEL, Recipe
from claimcourt.training.run import train
from tests.evaluation.agents import episodes
from tests.models import tiny
from tests.training.test_run import summary

WARRANTY = "examples/warranty/book.toml"


@pytest.fixture(scope="module")
def tokenizer():
    return AutoTokenizer.from_pretrained(CPU_MODEL)


class Crib(Engine):
    """A model that has learned these examples by heart, and fails on any other context."""

    def __init__(self, examples):
        super().__init__(torch.zeros(1))  # only its device is read
        self.known = {
            (tuple(e.ids), tuple(*e.supports.values())): dict(*e.targets.values()) for e in examples
        }

    def log_probs(self, nodes, support, temperature=1.0):
        ((node,), (tokens,)) = nodes, support.tolist()
        target = self.known[tuple(self.tokens[n] for n in self.path(node)), tuple(tokens)]
        return torch.tensor([[math.log(target.get(token) or 1e-300) for token in tokens]]).log_softmax(-1)


@pytest.mark.parametrize(
    "claims",
    [
        {"task": "books_easy"},
        {"task": "books_easy", "detail": "full"},
        {"task": "books_easy", "book": WARRANTY},
        {"task": "books_hard"},
    ],
)
def test_a_model_that_learned_its_examples_would_play_as_the_reference_does(tokenizer, claims, monkeypatch):
    monkeypatch.setattr(trees, "SOFTNESS", 1e-6)
    monkeypatch.setattr(trees, "DETOURS", 0)
    codec, dealer = QuotesCodec(tokenizer), Dealer.of(**{"detail": "brief"} | claims)
    for game in map(dealer.game, range(2)):
        case = game.episode.case
        with patch.object(trees.Sampler, "deal", return_value=(case.findings, case.cause)):
            examples = trees.grow(game, codec, Random(0))
        list(play(Crib(examples), [Rollout(game, codec)], 0))
        kept = record(game)
        assert sum(kept["lost"].values()) < 1e-4 and kept["stated"] == pytest.approx(
            kept["posterior"], abs=0.006
        )
        assert all(note["right"] for note in kept["notes"])
        assert bool(kept["notes"]) == ("detail" not in claims and bool(case.plan.world.seen(case.opened)))


def test_the_model_is_given_the_manual_and_then_only_its_own_quotes(tokenizer):
    codec = QuotesCodec(tokenizer)
    game = Dealer.of(task="books_easy", book=WARRANTY, detail="brief").game(0)
    rollout = Rollout(game, codec)
    for digit in (9, 9):
        rollout.answer(codec.digits[digit])
    assert tokenizer.decode(rollout.ids) == (
        "Manual: payable yes no approve10-5 deny-510 escalate44 share64 A23 seen B162 C263 D621 E144 F742"
        f" A99 {game.notes[0].level}."
    )
    assert [(note.text, note.right) for note in game.notes] == [("quoted 99", False)]


def test_quoting_is_the_recipe_of_unseen_books_unless_grpo_is_asked_for(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    easy, medium = (Recipe(tasks=[task]) for task in ("books_easy", "books_medium"))
    assert (easy.mode, easy.detail, easy.imitation, easy.layers) == ("quotes", "brief", 1, None)
    assert easy.episodes < medium.episodes
    assert Recipe(tasks=["books_easy"], imitation=0.5).mode == "menu"
    with pytest.raises(ValueError, match="imitation alone"):
        Recipe(tasks=["books_easy"], mode="quotes", imitation=0.5)


def test_a_run_learns_from_books_and_is_tested_on_others(tmp_path):
    short = {"episodes": 24, "demonstrations": 2, "eval_episodes": 2, "imitation_rate": 0.02}
    train(Recipe(model=tiny(), tasks=["books_easy"], **short), tmp_path)
    losses = [update["loss"] for update in summary(tmp_path)["updates"]]
    assert sum(losses[-3:]) < 0.95 * sum(losses[:3])
    assert summary(tmp_path)["test_transcripts_seen"] == 0
    assert all(kept["book"]["line"] == "books_easy" for kept in episodes(tmp_path / "after"))
