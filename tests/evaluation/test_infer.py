import re
import runpy
import socket
import sys
from pathlib import Path

import pytest

from claimcourt.lines.freight.line import FIXED
from tests.endpoint import EMPTY, Endpoint, Reply, by_turn, error, reasoning_model
from tests.server.running import running

ROOT = Path(__file__).parents[2]
REQUEST = {"action_type": "request_document", "document_name": "bill_of_lading"}
SHARES = {"carrier_liability_pct": 100, "warehouse_liability_pct": 0, "shipper_liability_pct": 0}
SUBMIT = {"action_type": "submit_decision", "decision": {"approved": True, "payout_usd": 1, **SHARES}}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs `python inference.py`, and gives its lines and its exit status, which is a message on failure."""
    monkeypatch.chdir(tmp_path)
    for name in ("API_BASE_URL", "MODEL_NAME", "HF_TOKEN", "API_KEY"):
        monkeypatch.delenv(name, raising=False)

    def run(*arguments, **variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr(sys, "argv", ["inference.py", *arguments])
        with pytest.raises(SystemExit) as exit:
            runpy.run_path(str(ROOT / "inference.py"), run_name="__main__")
        return capsys.readouterr().out.splitlines(), exit.value.code

    return run


def test_the_log_is_as_harnesses_expect_in_process_and_on_a_server(run):
    with Endpoint(by_turn(REQUEST, SUBMIT), key="k") as endpoint, running() as server:
        lines, status = run(API_BASE_URL=endpoint.url, MODEL_NAME="mock", API_KEY="k")
        assert run("--env-url", server) == (lines, 0)
    assert status == 0
    assert lines[:2] == [
        "[START] task=simple_carrier_fault env=damageClaims model=mock",
        "[STEP] step=1 action=request_document reward=0.05 done=false error=null",
    ]
    scores = [float(score) for score in re.findall(r"score=([\d.]+) ---", "\n".join(lines))]
    assert lines[2:5] == [
        f"[STEP] step=2 action=submit_decision reward={scores[0]:.2f} done=true error=null",
        f"[END] success=true steps=2 score={scores[0]:.3f} rewards=0.05,{scores[0]:.2f}",
        f"--- simple_carrier_fault: score={scores[0]:.3f} ---",
    ]
    assert [line.split()[1] for line in lines[:-1:5]] == [f"task={task}" for task in FIXED]
    average = re.fullmatch(r"=== AVERAGE SCORE: (\d\.\d{3}) ===", lines[-1])
    assert float(average[1]) == pytest.approx(sum(scores) / 3, abs=0.001)
    assert {request["temperature"] for request in endpoint.requests} == {0.1}


def test_a_fallback_decision_shows_as_an_error_and_never_succeeds(run):
    with Endpoint(by_turn(EMPTY, REQUEST, "I would approve.")) as endpoint:
        lines, status = run(API_BASE_URL=endpoint.url, MODEL_NAME="mock", HF_TOKEN="k")
    assert status == 0
    assert (
        sum(line.endswith("done=true error=fallback decision after 2 unreadable replies") for line in lines)
        == 3
    )
    assert sum(line.startswith("[END] success=false steps=2") for line in lines) == 3


def test_the_example_file_works_as_windows_saves_it_and_its_key_beats_the_shells(run):
    with Endpoint([SUBMIT], key="for-this-host") as endpoint:
        text = re.sub("API_BASE_URL=.*", f"API_BASE_URL={endpoint.url}", (ROOT / ".env.example").read_text())
        text = text.replace("API_KEY=", 'API_KEY="for-this-host"')
        Path(".env").write_text(text, encoding="utf-8-sig", newline="\r\n")
        assert run(HF_TOKEN="for-the-hub")[1] == 0


@pytest.mark.parametrize("address", ["API_BASE_URL=http://127.0.0.1:1/v1", ""], ids=["another", "none"])
def test_the_files_key_is_not_sent_to_the_shells_host(run, address):
    with Endpoint() as other:
        Path(".env").write_text(f"{address}\nMODEL_NAME=mock\nHF_TOKEN=secret")
        _, status = run(API_BASE_URL=other.url)
    assert "Set HF_TOKEN (or API_KEY) in the environment:" in status
    assert other.served == 0


@pytest.mark.parametrize("line", ["HF_TOKEN=", "", "HF_TOKEN=${HF_TOKEN}"])
def test_the_shells_key_is_not_sent_to_the_files_host(run, line):
    with Endpoint([SUBMIT], key="secret") as endpoint:
        Path(".env").write_text(f"API_BASE_URL={endpoint.url}\nMODEL_NAME=mock\n{line}")
        assert "key" in run(HF_TOKEN="secret")[1]
        assert "secret" not in str(endpoint.headers)
        assert run(API_BASE_URL=endpoint.url)[1] == 0


def test_a_model_that_takes_no_temperature_plays_at_its_own(run):
    with Endpoint(reasoning_model(by_turn(SUBMIT))) as endpoint:
        lines, status = run("--max-tokens", "99", API_BASE_URL=endpoint.url, MODEL_NAME="mock", API_KEY="k")
    assert (status, sum("error=null" in line for line in lines)) == (0, 3)
    assert ["temperature" in request for request in endpoint.requests] == [True] * 2 + [False] * 4


def test_request_adds_fields_and_drops_the_temperature(run):
    with Endpoint([SUBMIT]) as endpoint:
        fields = '{"reasoning_effort": "low", "temperature": null}'
        run("--request", fields, API_BASE_URL=endpoint.url, MODEL_NAME="mock", API_KEY="k")
        for bad in ("[]", "low", '{"top_p": NaN}'):
            assert "--request should be a JSON object" in run("--request", bad)[1]
    assert endpoint.requests[0].keys() == {"model", "messages", "reasoning_effort"}


def test_an_overflow_after_an_unreadable_reply_ends_the_task_with_no_score(run):
    with Endpoint(by_turn(EMPTY, error(400, "prompt is too long"))) as endpoint:
        lines, status = run(API_BASE_URL=endpoint.url, MODEL_NAME="mock", API_KEY="k")
    assert (status, lines[-1]) == (0, "=== AVERAGE SCORE: 0.000 ===")


def test_a_missing_key_is_one_line(run):
    with Endpoint() as endpoint:
        outcome = run(API_BASE_URL=endpoint.url, MODEL_NAME="mock")
    assert outcome == ([], "Error: Set HF_TOKEN (or API_KEY) in the environment or in .env.")


def test_a_refused_key_is_one_line_and_no_score(run):
    with Endpoint(key="right") as endpoint:
        lines, status = run(API_BASE_URL=endpoint.url, MODEL_NAME="mock", HF_TOKEN="hf_wrong")
    assert re.fullmatch(r"Error: The endpoint at \S+ refused the key: .*", status)
    assert "hf_wrong" not in status
    assert lines[1:] == ["[END] success=false steps=0 score=0.000 rewards="]


def test_a_dead_endpoint_is_one_line(run):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{held.getsockname()[1]}/v1"
        _, status = run(API_BASE_URL=url, MODEL_NAME="mock", HF_TOKEN="k")
    assert re.fullmatch(r"Error: The endpoint at \S+ could not be reached: .*", status)


def test_an_endpoint_lost_midway_gives_no_average(run):
    with Endpoint([SUBMIT, REQUEST, Reply(status=503)]) as endpoint:
        lines, status = run(API_BASE_URL=endpoint.url, MODEL_NAME="mock", HF_TOKEN="k")
    assert "answered 503" in status
    assert lines[-1].startswith("[END] success=false steps=1")
