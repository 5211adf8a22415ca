"""A claim with a book of its own reads and scores the same through every adapter."""

import json

import pytest
from inspect_ai import eval as inspect_eval
from inspect_ai.model import ModelOutput, ModelUsage, get_model

from claimcourt import Env
from claimcourt.agents.registry import load_agent
from claimcourt.evaluation.dealer import Dealer
from claimcourt.evaluation.export import DEMONSTRATIONS, export
from claimcourt.integrations.gymnasium import TextEnv
from claimcourt.integrations.inspect import claims
from claimcourt.integrations.trl import grpo_environment

CHECKS = {"books_easy": "B", "books_medium": "H", "books_hard": "T"}
DENY = {"action_type": "deny_claim", "probability_payable": 0.3}
pytestmark = pytest.mark.parametrize("task", CHECKS)


def actions(task):
    return [{"action_type": "run_check", "parameters": {"check": CHECKS[task]}}, DENY]


def plain(task, seed, **options):
    """The intake, what the check showed, and the score."""
    env = Env()
    intake = env.reset(task_id=task, seed=seed, **options)
    shown, end = map(env.step, actions(task))
    return intake.message, shown.message, end.metadata["score"]


def test_gymnasium(task):
    env = TextEnv(task=task)
    prompt, info = env.reset(seed=1)
    intake, shown, score = plain(task, info["seed"], reward="expected")
    first, last = (env.step(json.dumps(action)) for action in actions(task))
    assert prompt.endswith(intake) and first[0] == shown
    assert first[1] + last[1] == pytest.approx(score) == last[-1]["reward"]


def test_trl(task):
    dataset, factory = grpo_environment(task=task, episodes=2)
    court = factory()
    for row in dataset:
        told = court.reset(**row), court.run_check(check=CHECKS[task])
        court.deny_claim(probability_payable=0.3)
        assert (*told, court.get_reward()) == plain(task, row["seed"], reward="expected")


def test_inspect(task, tmp_path):
    def output(messages, *_):
        said = ModelOutput.from_content("mock", json.dumps(actions(task)[len(messages) > 2]))
        return said.model_copy(update={"usage": ModelUsage()})  # or the mock would fetch a tokenizer

    model = get_model("mockllm/model", custom_outputs=output)
    (log,) = inspect_eval(claims(task=task, episodes=1), model, log_dir=str(tmp_path), display="none")
    (sample,) = log.samples
    told = sample.messages[1].text, sample.messages[3].text, sample.scores["verdict"].value["reward"]
    assert told == plain(task, sample.id, split="test")


def test_an_export_deals_and_plays_again_from_its_rows(task, tmp_path):
    export(load_agent("reference"), Dealer.of(task=task, episodes=2), tmp_path)
    rows = list(map(json.loads, (tmp_path / DEMONSTRATIONS).read_text().splitlines()))
    assert len({row["messages"][1]["content"] for row in rows}) == 2
    for row in rows:
        env, said = Env(), [message["content"] for message in row["messages"]]
        assert env.reset(seed=row["seed"], **row["options"]).message == said[1]
        *_, end = (env.step(json.loads(action)) for action in said[2::2])
        assert end.metadata["posterior"] == row["posterior"]
