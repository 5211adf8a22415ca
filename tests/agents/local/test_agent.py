from random import Random

import pytest
import torch

from claimcourt import ClaimcourtError
from claimcourt.agents import baselines
from claimcourt.agents.conversation import Conversation
from claimcourt.agents.local import sharing
from claimcourt.agents.local.agent import LocalAgent
from claimcourt.agents.local.reader import ROOT, Reader
from claimcourt.agents.local.rollout import Rollout
from claimcourt.agents.registry import load_agent
from tests.games import games
from tests.models import tiny

pytestmark = pytest.mark.usefixtures("fp32")


@pytest.mark.parametrize("architecture", ["llama", "qwen2", "gpt2"])
def test_a_tree_read_in_pieces_gives_the_models_own_logits(architecture, monkeypatch):
    monkeypatch.setattr(sharing, "_CPU", sharing._Sizes(chunk=37, block=11, waste=20))
    agent, dice = LocalAgent.load(tiny(architecture)), Random(0)
    assert agent.shares
    shared, plain, nodes = agent.reader(), Reader(agent.model), [ROOT]
    for _ in range(4):
        for _ in range(8):
            parent, tail = dice.choice(nodes), [dice.randrange(3) for _ in range(dice.randint(1, 15))]
            nodes.append(shared.extend(parent, tail))
            plain.extend(parent, tail)
        with torch.no_grad():
            torch.testing.assert_close(shared.log_probs(nodes[1:], None), plain.log_probs(nodes[1:], None))


@pytest.mark.parametrize(
    ("architecture", "changes"), [("mistral", {"sliding_window": 16}), ("granite", {"logits_scaling": 8.0})]
)
def test_an_architecture_that_cannot_share_says_so_and_still_plays(architecture, changes, caplog):
    agent = LocalAgent.load(tiny(architecture, **changes))
    assert "plain path" in caplog.text
    assert [game.observation.status for game in agent.play(games(range(2), detail="brief"))] == [
        "decided"
    ] * 2


def test_bf16_shares_prefixes_too(monkeypatch):
    monkeypatch.setenv("CLAIMCOURT_DTYPE", "bfloat16")
    agent = LocalAgent.load(tiny())
    assert agent.shares and agent.model.dtype == torch.bfloat16
    assert all(game.done for game in agent.play(games(range(2), detail="brief")))


@pytest.mark.parametrize("task", ["docket", "freight_docket"])
def test_a_game_does_not_depend_on_its_batch(task):
    def played(batch):
        agent = load_agent(f"hf:{tiny()}", concurrency=batch)
        return {game.episode.seed: game.turns for game in agent.play(games(range(5), task_id=task))}

    assert played(1) == played(3)


def spelled(agent, game):
    rollout = Rollout(game, agent.voice)
    while rollout.ask:
        for lesson in agent.voice.spell(game, baselines.reference(game), Random(0)):
            assert rollout.ask.support is None or lesson.token in rollout.ask.support
            rollout.answer(lesson.token)
    return rollout


@pytest.mark.parametrize("mode", ["menu", "free"])
@pytest.mark.parametrize("task", ["docket", "freight_docket"])
def test_the_reference_can_be_spelled_in_tokens(mode, task):
    agent = LocalAgent.load(tiny(), mode)
    for game in games(range(20), task_id=task, detail="brief"):
        spelled(agent, game)
        best = game.episode.case.plan.ending(game.episode.case.findings).reward
        assert game.observation.metadata["scores"]["expected"] == pytest.approx(best, abs=0.002)


def test_free_mode_carries_the_tokens_that_a_server_would_make_of_the_chat():
    agent = LocalAgent.load(tiny(), "free")
    (game,), (twin,) = games(range(1)), games(range(1))
    rollout, conversation = spelled(agent, game), Conversation(twin)
    replies = agent.tokenizer.decode([rollout.ids[place] for place in rollout.chosen])
    for reply in replies.split(agent.tokenizer.eos_token)[:-1]:
        conversation.reply(reply)
    served = agent.tokenizer.apply_chat_template(conversation.messages[:-1], return_dict=False)
    assert rollout.ids[: max(rollout.chosen) + 1] == served[:-1]  # less the newline after the last reply


def test_a_template_with_no_system_role_gets_the_prompt_from_the_user():
    agent = LocalAgent.load(tiny(), "free")
    refusal = "{% if messages[0].role == 'system' %}{{ raise_exception('No system role') }}{% endif %}"
    agent.tokenizer.chat_template = refusal + agent.tokenizer.chat_template
    assert "user\nYou are a claims adjuster" in agent.tokenizer.decode(spelled(agent, games([0])[0]).ids)


def test_a_folder_without_a_model_gets_one_sentence(tmp_path):
    with pytest.raises(ClaimcourtError, match=r"^Cannot load the model .*\.$"):
        load_agent(f"hf:{tmp_path}")
