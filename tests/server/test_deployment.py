"""The command, OpenEnv's validator, the scripts, the Dockerfile and the nginx recipe."""

import json
import os
import shutil
import signal
import socket as sockets
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
import yaml
from openenv.cli._validation import validate_running_environment
from openenv.core.mcp_client import MCPToolClient
from openenv.validation import Verdict, run_validation
from openenv.validation.graders import Subject
from openenv.validation.graders.runtime import (
    ObservationSchemaGrader,
    RewardWellFormedGrader,
    StateContractGrader,
)
from openenv.validation.parsers.openenv_yaml import OpenEnvYamlParser
from openenv.validation.runtime.collector import collect_runtime_evidence
from openenv.validation.runtime.contracts import RuntimePlan

from claimcourt import __version__
from tests.server.running import APPROVE, CHECK, PLAYS
from tests.server.wires import active, connected, eventually, reset, say, socket, step

ROOT = Path(__file__).parents[2]


@contextmanager
def process(*command, **settings):
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **settings
    ) as child:
        try:
            yield child
        finally:
            child.terminate()


def test_serve_starts_on_loopback_passes_the_images_health_check_and_stops_cleanly():
    with process(sys.executable, "-m", "claimcourt", "serve", "--port", "0", "--max-sessions", "7") as child:
        url = child.stdout.readline().split()[-1]
        assert url.startswith("http://127.0.0.1:")
        assert httpx.get(f"{url}/health", timeout=60).json()["max_sessions"] == 7
        assert "<html" in httpx.get(url, follow_redirects=True, timeout=60).text
        probe = json.loads((ROOT / "Dockerfile").read_text().partition("    CMD ")[2].splitlines()[0])
        subprocess.run([sys.executable, probe[1], probe[2].replace("http://127.0.0.1:8000", url)], check=True)
        child.send_signal(signal.SIGINT)
        assert (child.wait(60), child.stderr.read()) == (0, "")


def test_bare_uvicorn_starts_the_app_that_the_manifest_names():
    app = yaml.safe_load((ROOT / "openenv.yaml").read_text())["app"]
    with process(sys.executable, "-m", "uvicorn", app, "--port", "0", cwd=ROOT) as child:
        url = next(word for line in child.stderr for word in line.split() if word.startswith("http://"))
        with httpx.Client(base_url=url) as http, socket(http) as ws:
            say(ws, "reset")
            assert say(ws, "step", APPROVE)["data"]["done"]


def test_a_port_in_use_is_one_sentence(url):
    command = [sys.executable, "-m", "claimcourt", "serve", "--no-web", "--port", url.rpartition(":")[2]]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.count("\n") == 1
    assert "--port" in result.stderr


@pytest.fixture(scope="module")
def staged(tmp_path_factory):
    folder = tmp_path_factory.mktemp("space") / "a space"
    subprocess.run([ROOT / "scripts/stage-space.sh", folder], check=True)
    return folder


def test_the_staged_space_passes_openenv_validate(staged):
    front = yaml.safe_load((staged / "README.md").read_text().split("---")[1])
    assert (front["sdk"], front["app_port"]) == ("docker", 8000)
    report = run_validation(staged, skip_build=True)
    assert report.verdict is not Verdict.FAIL
    assert (report.results[0].status.value, report.manifest.version) == ("pass", __version__)


def test_the_running_server_passes_openenv_validate(url):
    report = validate_running_environment(url, timeout_s=60)
    assert (report["summary"]["failed_criteria"], report["mode"]) == ([], "simulation")


@pytest.mark.parametrize("task_id", PLAYS)
def test_an_episode_passes_the_graders_that_openenv_runs_on_an_image(url, task_id):
    start = {"episode_id": "probe", "seed": 7, "options": {"task_id": task_id}}
    plan = RuntimePlan(plan_schema_version="1", reset=start, actions=PLAYS[task_id])
    evidence = collect_runtime_evidence(url, plan, episode_timeout_s=60)
    manifest = OpenEnvYamlParser().parse(ROOT)
    subject = Subject(
        ROOT, manifest, image_ref=None, running=None, outputs_dir=ROOT, runtime_evidence=evidence
    )
    for grader in (RewardWellFormedGrader(), ObservationSchemaGrader(), StateContractGrader()):
        result = grader.run(subject)
        assert result.status.value == "pass", result.evidence


@pytest.mark.parametrize(
    ("token", "docker", "openenv", "verdicts"),
    [
        ("sesame", "exit 0", "exit 0", ["PASSED", "PASSED", "PASSED"]),
        ("sesame", "exit 1", "exit 0", ["PASSED", "NOT RUN", "PASSED"]),
        ("", '[ "$1" = info ]', "exit 1", ["FAILED", "FAILED", "FAILED"]),
    ],
)
def test_a_submission_passes_only_if_every_step_ran(start, tmp_path, token, docker, openenv, verdicts):
    for name, body in {"docker": docker, "openenv": openenv}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    result = subprocess.run(
        [ROOT / "scripts/validate-submission.sh", str(start(token="sesame").base_url), ROOT],
        env={"PATH": f"{tmp_path}:{os.environ['PATH']}", "CLAIMCOURT_TOKEN": token},
        capture_output=True,
        text=True,
    )
    assert [line[:8].strip() for line in result.stdout.splitlines()[:3]] == verdicts
    assert (result.returncode == 0) == (set(verdicts) == {"PASSED"})


@pytest.mark.skipif(not shutil.which("nginx"), reason="nginx is not installed")
def test_two_replicas_behind_the_nginx_recipe_act_as_one_server(start, tmp_path):
    replicas = [start(), start()]
    with sockets.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    recipe = (ROOT / "server/nginx.conf").read_text().replace("127.0.0.1:8000", address)
    for port, replica in zip((8001, 8002), replicas, strict=True):
        recipe = recipe.replace(f"127.0.0.1:{port};", f"{replica.base_url.netloc.decode()};")
    folders = "".join(f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (tmp_path / "nginx.conf").write_text(
        f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {folders}\n{recipe} }}"
    )
    with (
        process("nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr") as nginx,
        httpx.Client(base_url=f"http://{address}") as http,
    ):
        eventually(lambda: (tmp_path / "pid").exists() or nginx.poll() is not None)
        assert nginx.poll() is None, nginx.stderr.read()
        ids = [reset(http, seed=seed) for seed in range(30)]
        ids += [
            reset(http, **{name: f"{name}-{n}"}) for name in ("session_id", "episode_id") for n in range(5)
        ]
        assert sum(map(active, replicas)) == 40
        assert min(map(active, replicas)) > 0
        for session_id in ids:
            decoy = CHECK | {"reasoning": '"session_id": "other"', "padding": "x" * 100_000}
            assert http.post("/step", json={"action": decoy, "session_id": session_id}).status_code == 200
            with socket(http, f"/ws?session_id={session_id}") as ws:
                assert say(ws, "step", APPROVE)["data"]["done"]
            assert http.get("/state", params={"session_id": session_id}).json()["step_count"] == 2
            assert step(http, session_id, CHECK).status_code == 409
        for _ in range(6):
            assert not connected(http)("tools/call", name="open_claim")["isError"]
            with MCPToolClient(f"http://{address}").sync() as env:
                claim = env.reset().observation.message
                assert env.call_tool("open_claim")["message"] == claim
