import json

import pytest
from inspect_ai import eval as inspect_eval
from inspect_ai.model import ModelOutput, ModelUsage, get_model

from claimcourt.agents.python import PythonAgent
from claimcourt.evaluation.runner import Settings, evaluate
from claimcourt.integrations.inspect import claims
from tests.endpoint import Endpoint
from tests.integrations.examples import examples

CHECK = json.dumps({"action_type": "verify_identity"})


def reply(message):
    """Checks, then approves; but on some claims it says nothing of use."""
    if "Large" in message or "valid JSON" in message:
        return "Hmm."
    return CHECK if "amount" in message else '{"action_type": "approve_claim", "confidence": "70%"}'


def run(tmp_path, answer, stop_reason="stop", reward=None, status="success", **limits):
    def output(messages, *_):
        said = ModelOutput.from_content("mock", answer(messages[-1].text), stop_reason)
        return said.model_copy(update={"usage": ModelUsage()})  # or the mock would fetch a tokenizer

    model = get_model("mockllm/model", custom_outputs=output)
    task = claims(episodes=8, detail="brief", reward=reward)
    (log,) = inspect_eval(task, model, log_dir=str(tmp_path / "logs"), display="none", **limits)
    assert log.status == status
    return log, log.results and {score.name: score.metrics["mean"].value for score in log.results.scores}


def test_inspect_and_eval_give_the_same_figures(tmp_path):
    log, means = run(tmp_path, reply)
    agent = PythonAgent(lambda observation: reply(observation.message))
    summary = evaluate(agent, Settings(agent="same", episodes=8, detail="brief"), tmp_path / "run")
    assert means.keys() == {"reward", "regret", "posterior_gap", "brier", "accuracy", "invalid_rate"}
    assert means == pytest.approx({name: summary.metrics[name].value for name in means})
    assert 0 < means["invalid_rate"] < 1
    assert not any("docket" in message.text for sample in log.samples for message in sample.messages)


def test_a_sample_stopped_by_a_limit_is_scored_as_undecided(tmp_path):
    _, means = run(tmp_path, lambda message: CHECK, message_limit=5)
    assert means["reward"] < -1.5


def test_a_cut_off_reply_is_not_played(tmp_path):
    _, means = run(tmp_path, lambda message: '{"action_type": "deny_claim", "confidence": 0.5}', "max_tokens")
    assert means["reward"] == -1.5


def odds(outcome):
    return -9 if outcome.stated is None else outcome.stated / (1 - outcome.stated)


def test_a_reward_of_your_own_scores_the_samples_and_its_fault_stops_them(tmp_path):
    def denying(chance):
        return lambda message: json.dumps({"action_type": "deny_claim", "probability_payable": chance})

    assert run(tmp_path, denying(0.75), reward=odds)[1]["reward"] == 3
    log, _ = run(tmp_path, denying(1), reward=odds, status="error")
    assert "raised ZeroDivisionError" in log.error.message


def test_the_manuals_example_finds_the_task_by_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Endpoint() as endpoint:
        monkeypatch.setenv("LOCAL_BASE_URL", endpoint.url)
        monkeypatch.setenv("LOCAL_API_KEY", "none")
        exec(examples("Inspect")[0], names := {})
    assert (names["log"].status, names["log"].results.completed_samples, endpoint.served) == ("success", 8, 8)
