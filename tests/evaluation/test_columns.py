"""What a report makes of repeated claims, notes, flags and a table's costs."""

import json
import re

import pytest
from pytest import approx
from scipy import stats

from claimcourt.agents.game import Note
from claimcourt.evaluation.compare import open_runs
from claimcourt.evaluation.metrics import summarise
from claimcourt.evaluation.report import tables
from tests.evaluation.agents import certain, episodes, run
from tests.evaluation.test_incomplete import losing
from tests.evaluation.test_report import Page, by_score, deciding
from tests.tables.tables import claims, imported


@pytest.mark.parametrize("dropped", [(), ("repeats", "notes", "flags")], ids=["now", "0.2"])
def test_a_tables_repeated_rows_count_once(dropped, tmp_path):
    _, line = imported(tmp_path, claims(60) * 8)
    run(deciding(by_score), out := tmp_path / "run", task=line.folder, episodes=None)
    played = [episode | {"repeats": episode["claim_id"]} for episode in episodes(out)]
    lines = (json.dumps({key: e[key] for key in e if key not in dropped}) for e in played)
    (out / "episodes.jsonl").write_text("\n".join(lines))
    summary, scores = summarise(open_runs([out])[0]), {e["claim_id"]: e["score"] for e in played}
    reward = summary.metrics["reward"]
    assert len(played) == 8 * len(scores) and f"copies of {len(scores)} distinct" in summary.notes[0]
    interval = stats.ttest_1samp(list(scores.values()), 0).confidence_interval()
    assert (reward.low, reward.high) == approx(interval, abs=1e-4)


def test_misreadings_are_counted_by_finding(tmp_path):
    def noting(game):
        if not game.turns:
            game.notes.append(Note(0, "late_notice", "9 days", "slip", game.episode.seed % 4 > 0))
            game.notes.extend([Note(0, "large_claim", "small", "clean", True)] * (game.episode.seed < 10))
        return certain(game)

    summary = run(noting, tmp_path)
    text = Page(tmp_path / "report.html").text
    assert re.search(r"What it misread.*late notice401025.0%.*large claim1000.0%", text, re.S)
    assert "late_notice" not in summary.metrics


def test_an_agent_with_no_notes_has_its_unsupported_flags_counted(tmp_path):
    def hasty(game):
        flag = next((choice for choice in game.menu() if choice.flag == "procedure_mismatch"), None)
        return (flag, None) if flag else (next(choice for choice in game.menu() if choice.decision), 0.6)

    run(hasty, tmp_path / "hasty")
    run("reference", tmp_path / "reference")
    text = Page(tmp_path / "hasty" / "report.html").text
    assert re.search(r"Flags that did not hold.*procedure mismatch4040100.0%", text, re.S)
    rows = tables.mistakes(open_runs([tmp_path / "reference"])[0], "unsupported")
    assert rows and not any(row.mistakes for row in rows)


@pytest.mark.parametrize("failed", [set(), {3, 4}])
def test_a_tables_losses_add_up_from_a_perfect_score_to_its_own(failed, tmp_path):
    def pick(game):
        checks = [choice for choice in game.menu() if choice.check]
        return (checks[0], None) if checks and not game.turns else deciding(by_score)(game)

    _, line = imported(tmp_path, claims(400))
    (line.folder / "spec.toml").write_text('format = 1\nintake = ["Town"]\n[checks]\nscore = ["Score"]\n')
    summary = losing(failed, out := tmp_path / "run", pick, task=line.folder)
    bars = {
        bar.amount.term.title: bar.amount.value
        for bar in tables.waterfall(*open_runs([out]), summary.metrics).bars
    }
    played = episodes(out)
    referred = sum(episode["decision"] == "escalate_to_human" for episode in played) / len(played)
    assert bars["Perfect"] == 1
    assert bars["Referring"] == approx(-0.5 * referred) and bars["Checks"] == approx(-0.015)
    assert bars["custom"] == approx(summary.metrics["reward"].value) and ("Failing" in bars) == bool(failed)
    assert "Paying wrongly" in Page(out / "report.html").text
