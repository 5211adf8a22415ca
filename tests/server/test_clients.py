import asyncio
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from claimcourt import Action, ClaimcourtError
from claimcourt.agents.registry import load_agent
from claimcourt.agents.remote_session import RemoteSession
from claimcourt.client import Client
from claimcourt.env.catalog import Catalog
from claimcourt.errors import EpisodeOver, MalformedAction
from claimcourt.evaluation.runner import evaluate
from claimcourt.evaluation.settings import Settings
from claimcourt.lines.fraud.line import FraudLine
from claimcourt.lines.options import Options
from claimcourt.server.offer import offered
from tests.server.running import APPROVE, PLAYS, in_process, running
from tests.server.wires import active, eventually
from tests.tables.tables import claims, imported


@pytest.fixture(scope="module")
def url():
    with running(token="sesame") as url:
        yield url


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setenv("CLAIMCOURT_TOKEN", "sesame")


@pytest.mark.parametrize("task_id", PLAYS)
def test_the_typed_client_gives_what_the_library_gives(url, task_id):
    async def play():
        async with Client(url) as env:
            first = await env.reset(task_id=task_id, seed=7)
            return [first] + [await env.step(Action(**action)) for action in PLAYS[task_id]]

    with Client(url) as env:
        results = [env.reset(task_id=task_id, seed=7), *map(env.step, PLAYS[task_id])]
        assert env.state().score == results[-1].metadata["score"]
    assert [result.observation for result in results] == in_process(task_id, 7)
    assert asyncio.run(play()) == results


@pytest.mark.parametrize("task_id", PLAYS)
def test_an_evaluation_on_a_server_equals_one_in_process(url, tmp_path, task_id):
    settings = Settings(agent="reference", task=task_id, episodes=30)
    here = evaluate(load_agent("reference"), settings, tmp_path / "here")
    assert evaluate(load_agent("reference"), settings, tmp_path / "there", env_url=url) == here
    assert (tmp_path / "there/episodes.jsonl").read_text() == (tmp_path / "here/episodes.jsonl").read_text()
    with pytest.raises(ClaimcourtError, match="No answer"):
        evaluate(load_agent("reference"), settings, tmp_path / "nowhere", env_url=stopped_server())


def test_an_imported_table_is_served_under_its_name_and_never_by_its_path(tmp_path):
    folder = str(imported(tmp_path, claims())[1].folder)
    settings = Settings(agent="random", task=folder, episodes=20)
    with running(offered(tasks=[folder]), offer_test=True) as url:
        there = evaluate(load_agent("random"), settings, tmp_path / "there", env_url=url)
        with pytest.raises(ClaimcourtError, match="Unknown task"):
            RemoteSession(url).reset(Options(task_id=folder))
    assert there == evaluate(load_agent("random"), settings, tmp_path / "here")


def test_the_example_in_the_docs_runs(url, capsys):
    page = (Path(__file__).parents[2] / "docs/server.md").read_text()
    exec(page.partition("```python")[2].partition("```")[0].replace("http://127.0.0.1:8000", url), {})
    assert in_process("docket", 7)[2].message in capsys.readouterr().out


def stopped_server():
    with running() as url:
        return url


def test_a_seat_raises_what_the_library_raises(url):
    session = RemoteSession(f" {url.removeprefix('http://')}/ ")
    with pytest.raises(ClaimcourtError, match="Unknown task"):
        session.reset(Options(task_id="none"))
    session.reset(Options())
    with pytest.raises(MalformedAction):
        session.step({"action_type": "approve_claim"})
    session.step(APPROVE)
    with pytest.raises(EpisodeOver):
        session.step(APPROVE)


def test_a_seat_left_early_frees_its_slot():
    with running() as url:
        session = RemoteSession(url)
        session.reset(Options())
        session.close()
        assert httpx.get(f"{url}/health").json()["active_sessions"] == 0


def test_ctrl_c_of_an_evaluation_frees_its_sessions(start, tmp_path):
    http = start(Catalog([FraudLine(advocates=lambda side, papers: "Well.")]))  # whose panel takes a session
    (tmp_path / "slow.py").write_text(
        "import time\ndef act(seen): time.sleep(600 * seen.step_number); "
        "return {'action_type': 'convene_debate_panel'}"
    )
    command = ["eval", f"--agent=py:{tmp_path}/slow.py:act", "--concurrency=5", f"--out={tmp_path}/run"]
    with subprocess.Popen(
        [sys.executable, "-m", "claimcourt", *command, f"--env-url={http.base_url}"]
    ) as run:
        try:
            eventually(lambda: active(http) == 5)
        finally:
            run.send_signal(signal.SIGINT)
    assert (run.returncode, active(http)) == (130, 0)


def test_a_server_that_dies_is_a_connection_error_that_shows_no_password():
    with running() as url:
        session = RemoteSession(url.replace("://", "://user:secret@"))
        session.reset(Options())
    with pytest.raises(ConnectionError, match="claimcourt serve") as error:
        session.step(APPROVE)
    assert "secret" not in str(error.value)
    session.close()


def test_a_refused_token_and_a_wrong_address_name_their_cause(url, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ClaimcourtError, match="CLAIMCOURT_TOKEN"):
        patch.setenv("CLAIMCOURT_TOKEN", "wrong")
        RemoteSession(url).reset(Options())
    with pytest.raises(ClaimcourtError, match="Not Found"):
        RemoteSession(f"{url}/docs").reset(Options())
    for address in ("", "ftp://localhost", "http://localhost:port"):
        with pytest.raises(ClaimcourtError, match="not an address"):
            RemoteSession(address)


def test_the_client_without_its_extra_says_what_to_install():
    code = "import sys; sys.modules['openenv'] = None; import claimcourt.client"
    assert ".[openenv]" in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr


def test_neither_a_seat_nor_the_server_imports_openenv():
    modules = "claimcourt.agents.remote_session, claimcourt.server.app"
    code = f"import sys, {modules}; sys.exit('openenv' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
