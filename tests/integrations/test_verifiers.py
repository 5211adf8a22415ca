"""`verifiers` cannot be installed beside claimcourt's `openai`, so `make test` gives it an environment."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from claimcourt import Env
from claimcourt.evaluation.dealer import Dealer
from tests.endpoint import APPROVE, Endpoint, Reply, by_turn
from tests.integrations.examples import examples

ROOT = Path(__file__).parents[2]
BIN = ROOT / ".venv/verifiers/bin"
CHECK = {"action_type": "verify_identity"}
MODELS = {
    "decides": by_turn("Let me think.", CHECK, APPROVE),
    "empty": by_turn(""),
    "cut off": by_turn(Reply(json.dumps(APPROVE), finish_reason="length")),
}


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    """Runs the page's own example, once, with each of MODELS on a claim of its own."""
    assert (BIN / "vf-eval").exists(), "Run `make .venv/.has-verifiers` first."
    folder, dealer = tmp_path_factory.mktemp("verifiers"), Dealer.of(episodes=len(MODELS))
    names = dict(zip(dealer.seeds, MODELS, strict=True))
    by_intake = {dealer.game(seed).intake: MODELS[name] for seed, name in names.items()}
    (folder / "claims.py").write_text(examples("verifiers")[0])
    command = examples("verifiers", "sh")[1].replace("episodes 200", f"episodes {len(MODELS)}")
    assert "http://127.0.0.1:8080/v1" in command and "--no-push" in command
    with Endpoint(lambda body: by_intake[body["messages"][1]["content"]](body)) as endpoint:
        command = command.replace("http://127.0.0.1:8080/v1", endpoint.url) + " --no-rich"
        environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
        subprocess.run(command, shell=True, check=True, cwd=folder, env=environment, timeout=300)
    assert "docket" not in json.dumps(endpoint.requests)
    assert not any(request.get("tools") for request in endpoint.requests)
    (log,) = folder.glob("outputs/*/traces.jsonl")
    played = [trace for row in log.read_bytes().splitlines() for trace in json.loads(row)["traces"]]
    return {names[trace["task"]["data"]["seed"]]: trace for trace in played}


def dealt(trace):
    env = Env()
    env.reset(seed=trace["task"]["data"]["seed"], split="test")
    return env


def test_the_environment_holds_what_the_page_says_to_install():
    packages = examples("verifiers", "sh")[0].splitlines()[0].removeprefix("pip install ")
    assert f"pip install --quiet {packages}\n" in (ROOT / "Makefile").read_text()


def test_the_reward_is_the_episodes_score(traces):
    trace = traces["decides"]
    env = dealt(trace)
    env.step(CHECK)
    assert trace["rewards"]["score"]["score"] == pytest.approx(env.step(APPROVE).metadata["score"])
    assert trace["metrics"]["invalid_rate"] == 1


@pytest.mark.parametrize("model", ["empty", "cut off"])
def test_an_empty_or_cut_off_reply_scores_worst(traces, model):
    worst = dealt(traces[model]).episode.abandon().metadata["score"]
    assert traces[model]["rewards"]["score"]["score"] == worst
