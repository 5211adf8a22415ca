import json

import pytest

from claimcourt import Env
from claimcourt.agents.conversation import Conversation
from claimcourt.agents.python import PythonAgent
from claimcourt.agents.registry import load_agent
from claimcourt.errors import ClaimcourtError
from claimcourt.evaluation.dealer import Dealer
from claimcourt.evaluation.export import CLAIMS, DEMONSTRATIONS, export
from tests.cli.commands import claimcourt


def rows(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


@pytest.mark.parametrize("task", ["docket", "freight_docket"])
@pytest.mark.parametrize("native_tools", [False, True])
def test_a_model_that_repeats_a_demonstration_sees_the_same_chat_and_scores_as_the_reference(
    tmp_path, task, native_tools
):
    dealer = Dealer.of(task=task, episodes=20, split="train", reward="expected")
    export(load_agent("reference"), dealer, tmp_path, native_tools=native_tools)
    best = load_agent("reference").play(map(dealer.game, dealer.seeds))
    for row, reference in zip(rows(tmp_path / DEMONSTRATIONS), best, strict=True):
        chat = Conversation(dealer.game(row["seed"]), native_tools=native_tools)
        for message in row["messages"]:
            if message["role"] == "assistant":
                chat.reply(message["content"], message.get("tool_calls", ()))
        assert [(m["role"], m["content"]) for m in chat.messages[:-1]] == [
            (m["role"], m["content"]) for m in row["messages"]
        ]
        assert chat.game.unreadable == 0
        score = chat.game.observation.metadata["score"]
        assert score == pytest.approx(reference.observation.metadata["score"], abs=1e-4)


def test_the_command_exports_training_claims_that_can_be_dealt_again(tmp_path):
    assert "Wrote 5 claims" in claimcourt("export --episodes 5 --manual --out", tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {CLAIMS, DEMONSTRATIONS}
    for row in rows(tmp_path / CLAIMS):
        env = Env()
        assert env.reset(seed=row["seed"], **row["options"]).message == row["prompt"][1]["content"]
        truth = env.step({"action_type": "deny_claim", "confidence": 0.5}).metadata["ground_truth"]
        assert (row["ground_truth"], row["options"]["split"]) == (truth, "train")


def test_no_file_is_overwritten_or_left_half_written(tmp_path):
    def offline(observation):
        raise ConnectionError("the provider is down")

    dealer = Dealer.of(episodes=2)
    with pytest.raises(ClaimcourtError, match="Nothing was exported"):
        export(PythonAgent(offline), dealer, tmp_path)
    assert not list(tmp_path.iterdir())
    (tmp_path / CLAIMS).write_text("mine")
    with pytest.raises(ClaimcourtError, match="already exists"):
        export(load_agent("reference"), dealer, tmp_path)
    assert (tmp_path / CLAIMS).read_text() == "mine"


def test_an_undecided_episode_is_no_demonstration(tmp_path):
    export(PythonAgent(lambda observation: "no idea"), Dealer.of(episodes=2), tmp_path)
    assert (len(rows(tmp_path / CLAIMS)), rows(tmp_path / DEMONSTRATIONS)) == (2, [])
