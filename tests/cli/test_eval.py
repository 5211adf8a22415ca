import json
import subprocess
import sys

import pytest

from claimcourt import __version__
from claimcourt.errors import ClaimcourtError
from tests.cli.commands import claimcourt
from tests.endpoint import APPROVE, SERVER_ERROR, Endpoint


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_eval_of_a_baseline_imports_nothing_heavy():
    command = "-X importtime -m claimcourt eval --agent reference --episodes 10 --out run"
    done = subprocess.run([sys.executable, *command.split()], capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {
        "matplotlib",
        "scipy",
        "sklearn",
        "openai",
        "openenv",
        "torch",
        "polars",
        "fastapi",
    }
    assert "10 attempted, 10 scored, 0 failed" in done.stdout and "floor" in done.stdout


def test_endpoint_options_reach_the_model_and_no_secret_reaches_the_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAIMCOURT_API_KEY", "sk-secret")
    with Endpoint() as endpoint:
        monkeypatch.setenv("CLAIMCOURT_API_HOST", endpoint.url)
        url = endpoint.url.replace("//", "//user:secret@")
        claimcourt(
            f"eval --agent openai:m --base-url {url} --temperature 0 --max-tokens 99 --episodes 2 --out run"
        )
    assert (endpoint.requests[0]["temperature"], endpoint.requests[0]["max_tokens"]) == (0, 99)
    assert not [path for path in (tmp_path / "run").iterdir() if b"secret" in path.read_bytes()]


def test_request_reaches_the_model_and_a_run_resumes_with_no_other():
    with Endpoint() as endpoint:
        command = f"eval --agent openai:m --base-url {endpoint.url} --episodes 2 --out run --request"
        claimcourt(command, '{"reasoning_effort": "low"}')
        with pytest.raises(ClaimcourtError, match="request"):
            claimcourt(command, '{"reasoning_effort": "high"}')
    assert [request["reasoning_effort"] for request in endpoint.requests] == ["low", "low"]


def test_a_run_with_a_failed_episode_fails_until_it_is_complete(tmp_path):
    with Endpoint([APPROVE, SERVER_ERROR, APPROVE]) as endpoint:
        command = f"eval --agent openai:m --base-url {endpoint.url} --retries 0 --episodes 3 --out run"
        done = subprocess.run(
            [sys.executable, "-m", "claimcourt", *command.split()], capture_output=True, text=True
        )
        assert done.returncode == 1 and "incomplete: 1 of 3 episodes failed" in done.stderr
        assert (
            "3 attempted, 2 scored, 1 failed" in done.stdout and (tmp_path / "run" / "report.html").exists()
        )
        assert "3 attempted, 3 scored, 0 failed" in claimcourt(command)


def test_report_rewrites_merges_and_compares(tmp_path):
    for name, options in {
        "all": "blind",
        "1": "blind --shard 1/2",
        "2": "blind --shard 2/2",
        "best": "reference",
    }.items():
        claimcourt(f"eval --episodes 30 --out {name} --agent {options}")
    summary = tmp_path / "all" / "summary.json"
    written = summary.read_text()
    summary.unlink()
    claimcourt("report all")
    claimcourt("report 1 2 --out merged")
    assert summary.read_text() == (tmp_path / "merged" / "summary.json").read_text() == written
    assert "From blind to reference, on the same 30 claims" in claimcourt("report 1 2 best")
    comparison = json.loads((tmp_path / "report" / "comparison.json").read_text())
    assert comparison["differences"]["blind"]["skill"]["value"] == pytest.approx(1)
    for out in ("best", "best/report.html"):
        with pytest.raises(ClaimcourtError, match="a report of its own"):
            claimcourt(f"report all best --out {out}")
    claimcourt("report all best --out best/AGAINST.HTML")
    assert (tmp_path / "best" / "AGAINST.HTML").is_file()


def test_a_folder_without_its_log_keeps_its_summary(tmp_path):
    claimcourt("eval --agent blind --episodes 3 --out run")
    summary = (tmp_path / "run" / "summary.json").read_text()
    (tmp_path / "run" / "episodes.jsonl").unlink()
    with pytest.raises(ClaimcourtError, match="nothing to score"):
        claimcourt("report run")
    with pytest.raises(ClaimcourtError, match="differs in agent"):
        claimcourt("eval --agent rules --episodes 3 --out run")
    assert (tmp_path / "run" / "summary.json").read_text() == summary


def test_report_on_a_folder_of_runs_points_inside_it():
    claimcourt("eval --agent blind --episodes 1 --out trained/after")
    with pytest.raises(ClaimcourtError, match=r"such as trained.after"):
        claimcourt("report trained")


@pytest.mark.parametrize(
    ("options", "sentence"),
    [
        ("--agent nobody", "Unknown agent"),
        ("--task nothing", "Unknown task"),
        ("--task past.csv", "claimcourt import"),
        ("--agent hf:./tinny", "no such folder"),
        ("--episodes 0", "episodes"),
        ("--split dev", "split"),
        ("--shard half", "i/n"),
        ("--shard 3/2", "i/n"),
        ("--shard 5/5 --episodes 2", "none to play"),
        ("--reward grade", "Unknown reward"),
        ("--task freight_docket --fraud-type none", "does not apply"),
        ("--temperature 1", "openai: agents only"),
    ],
)
def test_a_mistake_gets_a_sentence_and_leaves_no_folder(options, sentence, tmp_path):
    with pytest.raises(ClaimcourtError, match=sentence):
        claimcourt(f"eval --agent blind --out run {options}")
    assert not (tmp_path / "run").exists()


def test_report_on_what_is_not_a_run_says_so():
    with pytest.raises(ClaimcourtError, match=r"has no run\.json"):
        claimcourt("report nowhere")


def test_the_version_is_told():
    assert claimcourt("--version") == f"claimcourt {__version__}\n"
