from random import Random
from unittest.mock import patch

import pytest
import torch
from transformers import AutoTokenizer

from claimcourt import ClaimcourtError
from claimcourt.agents import baselines
from claimcourt.agents.conversation import Conversation
from claimcourt.agents.local import free
from claimcourt.agents.local.agent import LocalAgent
from claimcourt.agents.local.rollout import Rollout
from claimcourt.agents.local.sharing import SharedEngine
from claimcourt.agents.registry import load_agent
from tests.games import games
from tests.models import built, count_tokens, tiny

pytestmark = pytest.mark.usefixtures("fp32")


@pytest.mark.parametrize(
    ("architecture", "mode"),
    [("qwen3_5_text", "menu"), ("lfm2", "free"), ("gemma3_text", "menu"), ("gemma2", "menu")],
)
def test_play_reads_no_token_twice(architecture, mode, monkeypatch):
    monkeypatch.setattr(free, "MAX_REPLY_TOKENS", 4)
    tokenizer = AutoTokenizer.from_pretrained(tiny())
    agent = LocalAgent(built(architecture, vocab_size=len(tokenizer)), tokenizer, mode)
    read = count_tokens(agent.model)
    played = list(agent.play(games(range(2), detail="brief")))
    assert 0 < max(read.values()) <= sum(game.prompt_tokens + game.completion_tokens for game in played)


def test_games_go_on_fewer_at_a_time_when_memory_runs_out():
    def turns(agent):
        return {game.episode.seed: game.turns for game in agent.play(games(range(6), detail="brief"))}

    agent, calls = LocalAgent.load(tiny()), []
    roomy = turns(agent)
    original = SharedEngine.log_probs

    def crowded(engine, nodes, *arguments):
        calls.append(len(nodes))
        if len(calls) > 2 and len(nodes) > 2:
            raise RuntimeError("MPS backend out of memory (MPS allocated: 9.00 GiB)")
        return original(engine, nodes, *arguments)

    with patch.object(SharedEngine, "log_probs", crowded):
        assert turns(agent) == roomy
    assert calls[0] == 6 and calls[-1] == 1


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
    rollout = Rollout(game, agent.codec)
    while rollout.request:
        for label in agent.codec.spell(game, baselines.reference(game), Random(0)):
            assert rollout.request.support is None or label.token in rollout.request.support
            rollout.answer(label.token)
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
