import json
import signal
import subprocess
import sys
import time

import pytest

from claimcourt.agents.endpoint import EndpointAgent
from claimcourt.agents.python import PythonAgent
from claimcourt.agents.registry import load_agent
from claimcourt.errors import ClaimcourtError
from claimcourt.evaluation.compare import open_runs
from claimcourt.evaluation.runner import Settings, evaluate
from claimcourt.evaluation.store import as_line
from claimcourt.lines.fraud.line import FraudLine
from examples.loans.line import WORDINGS
from tests.endpoint import APPROVE, CUT_OFF, EMPTY, RATE_LIMITED, SERVER_ERROR, Endpoint
from tests.evaluation.agents import Dropout, episodes, run, values
from tests.server.running import running
from tests.server.wires import eventually
from tests.tables.tables import claims, imported

FILES = ("episodes.jsonl", "summary.json", "report.html")


def contents(folder):
    return [(folder / name).read_bytes() for name in FILES]


def model(endpoint, **options):
    return EndpointAgent("mock", base_url=endpoint.url, **{"concurrency": 1, "retries": 0, **options})


def test_a_run_writes_its_episodes_summary_and_settings(tmp_path):
    run("reference", tmp_path, episodes=5, seed=7)
    summary, manifest = (json.loads((tmp_path / name).read_text()) for name in ("summary.json", "run.json"))
    assert [episode["seed"] for episode in episodes(tmp_path)] == [7_000_000 + i for i in range(5)]
    assert (summary["format"], manifest["format"]) == (2, 2)
    assert (summary["agent"], summary["seed"]) == (
        manifest["settings"]["agent"],
        manifest["settings"]["seed"],
    )
    assert summary["episodes"] == {"attempted": 5, "scored": 5, "failed": 0}
    assert summary["metrics"]["reward"]["low"] is not None
    assert all(
        m["low"] <= m["value"] <= m["high"] for m in summary["metrics"].values() if m["low"] is not None
    )
    assert manifest["digest"] == FraudLine().digest and "claimcourt" in manifest["versions"]


def test_after_kill_9_a_resumed_run_equals_an_unbroken_one(tmp_path):
    settings = Settings(agent="random", episodes=1000, detail="brief", reward="evaluation")
    evaluate(load_agent("random"), settings, tmp_path / "unbroken")
    options = (
        f"eval --agent random --episodes 1000 --detail brief --reward evaluation --out {tmp_path}/killed"
    )
    log = tmp_path / "killed" / "episodes.jsonl"
    with subprocess.Popen([sys.executable, "-m", "claimcourt", *options.split()]) as process:
        while process.poll() is None and not (log.exists() and log.stat().st_size):
            time.sleep(0.002)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    evaluate(load_agent("random"), settings, tmp_path / "killed")
    assert contents(tmp_path / "killed") == contents(tmp_path / "unbroken")


@pytest.mark.parametrize("kept", [0, 0.01, 0.5, 0.9999, 1])
def test_a_log_cut_at_any_byte_resumes_and_plays_only_what_is_missing(kept, tmp_path):
    run(Dropout(lambda game: False), tmp_path, episodes=12)
    whole, played = contents(tmp_path), []
    left = whole[0][: int(kept * len(whole[0]))]
    (tmp_path / "episodes.jsonl").write_bytes(left)
    run(Dropout(played.append), tmp_path, episodes=12)
    assert contents(tmp_path) == whole
    assert len(played) == 12 - left.count(b"\n")


@pytest.mark.parametrize(
    "change", [{"seed": 1}, {"episodes": 6}, {"detail": "full"}, {"weights": "retrained"}, {"salt": "x"}]
)
def test_other_settings_on_the_same_folder_are_refused_before_the_agent_loads(change, tmp_path):
    run("blind", tmp_path, episodes=5)
    before, settings = contents(tmp_path), {"agent": "blind", "detail": "brief", "episodes": 5, **change}
    with pytest.raises(ClaimcourtError, match=f"differs in {next(iter(change))}"):
        evaluate(pytest.fail, Settings(**settings), tmp_path)
    assert contents(tmp_path) == before


def test_a_book_counts_by_its_content(tmp_path):
    book = tmp_path / "book.toml"
    book.write_text(FraudLine.shipped_book.read_text() + "\n# ours\n")
    run("blind", tmp_path / "run", episodes=2)
    run("blind", tmp_path / "run", episodes=2, book=book)
    book.write_text(book.read_text().replace("cost = 0.0", "cost = 0.00", 1))
    with pytest.raises(ClaimcourtError, match="differs in book or table"):
        run("blind", tmp_path / "run", episodes=2, book=book)


def test_a_file_that_is_not_a_runs_is_left_alone(tmp_path):
    (tmp_path / "episodes.jsonl").write_text("mine")
    with pytest.raises(ClaimcourtError, match="not a run's"):
        run("blind", tmp_path)
    assert (tmp_path / "episodes.jsonl").read_text() == "mine"


def test_two_runs_cannot_write_to_one_folder_at_once(tmp_path):
    def start_another(game):
        with pytest.raises(ClaimcourtError, match="Another run"):
            run(Dropout(pytest.fail), tmp_path, episodes=1)

    assert run(Dropout(start_another), tmp_path, episodes=1).episodes.scored == 1


def test_a_damaged_line_is_named_and_nothing_is_lost(tmp_path):
    run("blind", tmp_path, episodes=3)
    log = tmp_path / "episodes.jsonl"
    first, second, third = log.read_bytes().splitlines(keepends=True)
    log.write_bytes(damaged := first + second[:50] + b"\n" + third)
    with pytest.raises(ClaimcourtError, match="Line 2 of"):
        run("blind", tmp_path, episodes=3)
    assert log.read_bytes() == damaged


def test_an_episode_of_another_kind_of_task_is_named_and_not_scored(tmp_path):
    run("random", tmp_path / "other", task="split_liability", episodes=1)
    run("blind", tmp_path / "run", episodes=1)
    (tmp_path / "other" / "episodes.jsonl").replace(tmp_path / "run" / "episodes.jsonl")
    with pytest.raises(ClaimcourtError, match="Line 1 of"):
        open_runs([tmp_path / "run"])


def test_a_folder_saved_by_an_editor_loses_no_episode(tmp_path):
    whole = run("blind", tmp_path, episodes=4)
    log, manifest = tmp_path / "episodes.jsonl", tmp_path / "run.json"
    kept = episodes(tmp_path)
    manifest.write_text(manifest.read_text(), encoding="utf-8-sig")
    (tmp_path / "failures.jsonl").write_text("\n")
    log.write_bytes(b"\r\n".join(log.read_bytes().splitlines()[1:]))
    assert len(open_runs([tmp_path])[0]) == 3
    assert run("blind", tmp_path, episodes=4) == whole
    assert episodes(tmp_path) == kept


@pytest.mark.parametrize(
    "order", [[0, 1, 2, 3], [0, 1, 3, 2], [3, 0, 1, 2], [0, 1, 2, 3, 1], [0, 1, 1, 2, 3]]
)
def test_a_log_is_put_in_seed_order_and_left_alone_where_it_is_so(order, tmp_path):
    run("blind", tmp_path, episodes=4)
    log, whole = tmp_path / "episodes.jsonl", contents(tmp_path)
    lines = whole[0].splitlines(keepends=True)
    log.write_bytes(b"".join(lines[row] for row in order))
    inode = log.stat().st_ino
    run("blind", tmp_path, episodes=4)
    assert contents(tmp_path) == whole
    assert (log.stat().st_ino == inode) == (order[:4] == [0, 1, 2, 3])


@pytest.mark.parametrize("said", ["plain", "\N{INDIAN RUPEE SIGN}5\N{LINE SEPARATOR}", "half of \ud83d"])
def test_a_line_of_the_log_is_ascii_whatever_was_said(said):
    line = as_line({"reason": said})
    assert line.isascii() and json.loads(line) == {"reason": said}


def test_retries_and_tokens_are_counted(tmp_path):
    with Endpoint([RATE_LIMITED, SERVER_ERROR, APPROVE]) as endpoint:
        summary = run(model(endpoint, retries=2), tmp_path, episodes=3)
    assert summary.episodes.scored == 3
    assert summary.usage == {"retries": 2, "prompt_tokens": 300, "completion_tokens": 30}


def test_failed_episodes_are_shown_and_tried_again_on_resume(tmp_path):
    with Endpoint([APPROVE, RATE_LIMITED, SERVER_ERROR, SERVER_ERROR, APPROVE]) as endpoint:
        broken = run(model(endpoint), tmp_path / "broken", episodes=5)
        assert broken.episodes.model_dump() == {"attempted": 5, "scored": 2, "failed": 3}
        assert "3 of 5 episodes failed" in (tmp_path / "broken" / "report.html").read_text()
        assert "429" in broken.notes[0]
        resumed = run(model(endpoint), tmp_path / "broken", episodes=5)
        assert endpoint.served == 8
        assert resumed == run(model(endpoint), tmp_path / "unbroken", episodes=5)


@pytest.mark.parametrize("reply", [EMPTY, CUT_OFF, "I would approve."])
def test_unreadable_replies_are_scored_worst_and_not_failed(reply, tmp_path):
    with Endpoint([reply]) as endpoint:
        summary = run(model(endpoint), tmp_path, episodes=3)
    found = values(summary)
    assert (summary.episodes.scored, found["invalid_rate"], found["reward"]) == (3, 1, -1.5)
    assert "could not be read: 9." in summary.notes[0]
    assert ("token limit" in summary.notes[0]) == (reply is CUT_OFF)


@pytest.mark.parametrize("concurrency", [1, 8])
def test_ten_failures_from_the_start_stop_the_run_with_the_cause(concurrency, tmp_path):
    with Endpoint([SERVER_ERROR]) as endpoint, pytest.raises(ClaimcourtError, match=r"in a row.*500"):
        run(model(endpoint, concurrency=concurrency), tmp_path, episodes=400)
    assert 10 <= endpoint.served < 100
    assert json.loads((tmp_path / "summary.json").read_text())["metrics"] == {}
    # Nothing was scored, so the folder is free for the corrected command.
    assert run("blind", tmp_path, episodes=2).episodes.model_dump() == {
        "attempted": 2,
        "scored": 2,
        "failed": 0,
    }


def test_ten_failures_after_a_success_do_not(tmp_path):
    with Endpoint([APPROVE, *[SERVER_ERROR] * 12, APPROVE]) as endpoint:
        assert run(model(endpoint), tmp_path, episodes=15).episodes.failed == 12


def test_a_short_run_in_which_all_fail_is_an_error(tmp_path):
    with Endpoint([SERVER_ERROR]) as endpoint, pytest.raises(ClaimcourtError, match="Every episode failed"):
        run(model(endpoint), tmp_path, episodes=2)


def test_playing_on_a_server_gives_the_same_run(tmp_path):
    settings = Settings(agent="random", episodes=12)
    evaluate(load_agent("random"), settings, tmp_path / "here")
    with running() as url:
        evaluate(load_agent("random"), settings, tmp_path / "there", env_url=url)
    assert contents(tmp_path / "there") == contents(tmp_path / "here")
    with pytest.raises(ClaimcourtError, match="runs there"):
        evaluate(pytest.fail, settings, tmp_path / "gone", env_url=url)
    assert not (tmp_path / "gone").exists()


def test_on_a_table_the_run_stops_at_the_splits_size_and_says_so(tmp_path):
    _, line = imported(tmp_path, claims(100))
    size = line.size("test")
    summary = run("random", tmp_path / "run", task=line.folder, episodes=1000, seed=3)
    assert (
        len({episode["claim_id"] for episode in episodes(tmp_path / "run")})
        == summary.episodes.scored
        == size
    )
    assert f"only {size} claims" in summary.notes[0]
    assert "brier" in summary.metrics and not summary.metrics.keys() & {"regret", "skill", "posterior_gap"}


def test_settings_load_no_agent_at_another_host_than_they_record(monkeypatch):
    with Endpoint() as ours, Endpoint() as default:
        monkeypatch.setenv("OPENAI_BASE_URL", default.url)
        settings = Settings.of("openai:mock", ours.url)
        assert ours.url.startswith(settings.load_agent(ours.url).origin)
        assert default.url.startswith(Settings.of("openai:mock").load_agent().origin)
        for elsewhere in (settings, Settings(agent="openai:mock")):
            with pytest.raises(ClaimcourtError, match="same --base-url"):
                elsewhere.load_agent()


def test_a_policy_whose_code_has_changed_gets_no_old_results(tmp_path):
    def policy(observation):
        return APPROVE

    class Changed:
        def __call__(self, observation):
            return {"action_type": "deny_claim", "confidence": 0.5}

    first = run(PythonAgent(policy), tmp_path / "run", episodes=2)
    assert run(PythonAgent(policy), tmp_path / "run", episodes=2) == first
    for changed in (Changed, Changed()):
        with pytest.raises(ClaimcourtError, match="differs in the agent's code"):
            run(PythonAgent(changed), tmp_path / "run", episodes=2)
    run(PythonAgent(Changed), tmp_path / "other", episodes=2)
    assert len(open_runs([tmp_path / "run", tmp_path / "other"])) == 2


def test_a_reworded_line_gets_no_old_results(tmp_path, monkeypatch):
    task = "py:examples.loans.line:Loans"
    run("reference", tmp_path, task=task)
    before = contents(tmp_path)
    monkeypatch.setitem(WORDINGS, "arrears", (["Paid up."], ["Behind."]))
    with pytest.raises(ClaimcourtError, match="texts have changed"):
        run("reference", tmp_path, task=task)
    assert contents(tmp_path) == before


def test_a_slow_agent_shows_progress_within_an_episode(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    shown = []

    def slow(observation):
        if observation.step_number < 2:
            return {"action_type": "verify_identity"}
        eventually(lambda: shown.append(capsys.readouterr().err) or "2 replies" in shown[-1])
        return APPROVE

    evaluate(PythonAgent(slow), Settings(agent="slow", episodes=1), tmp_path)
    assert "0/1" in shown[-1] and "1 in play, 2 replies so far" in shown[-1]
