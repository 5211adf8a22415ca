"""`verifiers` cannot be installed beside `openenv`, so this runs only in an environment of its own."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from claimcourt import Env
from tests.endpoint import APPROVE, Endpoint, Reply, by_turn
from tests.integrations.examples import examples

pytest.importorskip("verifiers")

CHECK = {"action_type": "verify_identity"}


def traces(folder, model):
    """Runs the page's own example on two claims."""
    (folder / "claims.py").write_text(examples("verifiers")[0])
    command = examples("verifiers", "sh")[1].replace("episodes 200", "episodes 2")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with Endpoint(model) as endpoint:
        assert "http://127.0.0.1:8080/v1" in command and "--no-push" in command
        command = command.replace("http://127.0.0.1:8080/v1", endpoint.url) + " --no-rich"
        subprocess.run(
            command, shell=True, check=True, cwd=folder, env=os.environ | {"PATH": path}, timeout=300
        )
    assert "docket" not in json.dumps(endpoint.requests)
    assert not any(request.get("tools") for request in endpoint.requests)
    (log,) = folder.glob("outputs/*/traces.jsonl")
    return [trace for row in log.read_bytes().splitlines() for trace in json.loads(row)["traces"]]


def test_the_reward_is_the_episodes_score(tmp_path):
    played = traces(tmp_path, by_turn("Let me think.", CHECK, APPROVE))
    assert len(played) == 2
    for trace in played:
        env = Env()
        env.reset(seed=trace["task"]["data"]["seed"], split="test")
        env.step(CHECK)
        assert trace["rewards"]["score"]["score"] == pytest.approx(env.step(APPROVE).metadata["score"])
        assert trace["metrics"]["invalid_rate"] == 1


@pytest.mark.parametrize(
    "reply", ["", Reply(json.dumps(APPROVE), finish_reason="length")], ids=["empty", "cut"]
)
def test_an_empty_or_cut_off_reply_scores_worst(tmp_path, reply):
    assert [trace["rewards"]["score"]["score"] for trace in traces(tmp_path, [reply])] == [-1.5, -1.5]
