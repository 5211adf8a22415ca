import pytest
import torch
from pytest import approx

from claimcourt.agents.local import notes
from claimcourt.agents.local.agent import LocalAgent
from claimcourt.agents.local.rollout import Rollout, play
from tests.games import games
from tests.models import tiny

pytestmark = pytest.mark.usefixtures("fp32")


@pytest.fixture
def agent():
    return LocalAgent.load(tiny())


def approving(agent, ids, approves, refuses):
    """By a plain forward pass: the share of the first word's token among those of all."""
    tokens = [agent.tokenizer.encode(word)[0] for word in (approves, *refuses)]
    return agent.model(torch.tensor([ids])).logits[0, -1, tokens].softmax(-1)[0].item()


@torch.no_grad()
def test_on_the_menu_it_is_read_where_the_decision_is_made_and_samples_follow_it(agent):
    (rollout,) = play(agent.engine(), [Rollout(games([0], detail="brief")[0], agent.codec)], 0)
    due = approving(agent, rollout.ids[:-3], " approve", [" deny", " escalate"])
    assert rollout.game.probabilities == {"tokens": approx(due, abs=0.002)}
    (game,) = agent.sampling(100).play(games([0], detail="brief"))
    assert game.probabilities["samples"] == approx(due, abs=0.15)


@pytest.mark.parametrize(
    ("mode", "claims", "after"),
    [("notes", {}, 3), ("quotes", {"task_id": "books_easy", "detail": "brief"}, 1)],
)
@torch.no_grad()
def test_so_it_is_after_notes_and_after_quotes(agent, mode, claims, after):
    """`after` counts the decision's token and any digits that follow it."""
    codec = LocalAgent(agent.model, agent.tokenizer, mode).codec
    (rollout,) = play(agent.engine(), [Rollout(games([0], **claims)[0], codec)], 0, notes.true_notes)
    game = rollout.game
    refusals = {f" {choice.words[0]}" for choice in game.episode.line.menu if choice.decision} - {" approve"}
    due = approving(agent, rollout.ids[:-after], " approve", refusals)
    assert game.notes and game.probabilities == {"tokens": approx(due, abs=0.002)}


@pytest.mark.parametrize(
    ("task", "begun", "approves", "refuses"),
    [
        ("docket", '{"action_type": "', "approve_claim", ["deny_claim", "escalate_to_human"]),
        (
            "freight_docket",
            '{"action_type": "submit_decision", "decision": {"approved":',
            " true",
            [" false"],
        ),
    ],
)
def test_in_free_mode_the_tokens_that_begin_a_decision_are_found(agent, task, begun, approves, refuses):
    encode = agent.tokenizer.encode
    codec = LocalAgent(agent.model, agent.tokenizer, "free").codec
    rollout = Rollout(games([0], task_id=task, detail="brief")[0], codec)
    for token in encode(begun):
        rollout.answer(token)
    due = {encode(approves)[0]: True} | {encode(word)[0]: False for word in refuses}
    assert rollout.request.sides.items() >= due.items()
    rollout.answer(encode(approves)[0])
    assert not rollout.request.sides
