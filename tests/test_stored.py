"""What users stored with a release opens, whole, in every later one.

Each folder of `stored` was written by the release of its name, and is never regenerated. Runs of one edition
may be resumed and compared across releases only because these tests hold them to the same claims and scores.
"""

import json
import shutil
from pathlib import Path

import pytest

from claimcourt import Env, apply_playbook
from claimcourt.agents.game import Game
from claimcourt.agents.parser import parse_call
from claimcourt.errors import ClaimcourtError
from claimcourt.evaluation.rescore import rescore
from claimcourt.evaluation.runner import evaluate
from claimcourt.evaluation.store import read_manifest
from claimcourt.lines.table.line import TableLine
from tests.evaluation.agents import Dropout, episodes, values

STORED = Path(__file__).with_name("stored")
RUNS = sorted(path.parent.relative_to(STORED).as_posix() for path in STORED.rglob("run.json"))
BOOKS = sorted(STORED.glob("*/*.toml"))
# Named, and not worked out from the lines, so that no edition rises or stays by accident. Whoever raises
# one adds its runs, exports and adapters here. They must then still open, but need not deal the same claims.
PAST_EDITIONS = ["0.1.0/fraud", "0.1.0/fraud-shift", "0.1.0/freight", "0.1.0/freight-fixed", "0.1.0/own-book"]
CURRENT = [run for run in RUNS if run not in PAST_EDITIONS and "/trained" not in run]
FIXED = [run for run in PAST_EDITIONS if run.endswith("-fixed")]
"""Written claims, which no edition deals otherwise."""
EXPORTS = [folder for folder in ("0.3.0/export", "0.3.0/export-tools") if folder not in PAST_EDITIONS]


@pytest.fixture
def run(request, tmp_path, monkeypatch):
    """The folder of a stored run, in a copy of all that its release stored."""
    release, _, folder = request.param.partition("/")
    monkeypatch.chdir(shutil.copytree(STORED / release, tmp_path / release))
    return Path(folder)


def assert_as_stored(summary, stored):
    """A later release may add metrics."""
    assert summary.episodes.scored == stored["episodes"]["scored"]
    then, now = {name: metric["value"] for name, metric in stored["metrics"].items()}, values(summary)
    assert {name: now.get(name) for name in then} == pytest.approx(then)


def stored_summary(folder):
    return json.loads((folder / "summary.json").read_text())


def transcripts(folder):
    return [
        [episode["claim_id"], episode["intake"], *(turn["message"] for turn in episode["turns"])]
        for episode in episodes(folder)
    ]


def play_again(run):
    settings = read_manifest(run).settings
    return evaluate(settings.load_agent, settings, "again")


@pytest.mark.parametrize("run", RUNS, indirect=True)
def test_a_run_scores_as_it_did(run):
    stored = stored_summary(run)
    summary, page = rescore([run])
    assert_as_stored(summary, stored)
    assert page.is_file()


@pytest.mark.parametrize("run", [run for run in RUNS if run.endswith("/after")], indirect=True)
def test_a_training_runs_two_evaluations_still_compare(run):
    assert rescore([run.with_name("before"), run])[0].claims == len(episodes(run))


@pytest.mark.parametrize("run", CURRENT, indirect=True)
def test_a_run_of_the_current_edition_resumes_with_nothing_to_play(run):
    stored, manifest = stored_summary(run), read_manifest(run)
    assert_as_stored(evaluate(Dropout(pytest.fail), manifest.settings, run), stored)
    assert read_manifest(run).versions == manifest.versions


@pytest.mark.parametrize("run", CURRENT + FIXED, indirect=True)
def test_its_settings_still_deal_the_same_claims(run):
    assert_as_stored(play_again(run), stored_summary(run))
    assert transcripts(Path("again")) == transcripts(run)


@pytest.mark.parametrize("run", CURRENT, indirect=True)
def test_it_compares_with_a_new_run(run):
    play_again(run)
    assert rescore([run, "again"])[0].claims == len(episodes(run))


@pytest.mark.parametrize("run", [run for run in RUNS if run in PAST_EDITIONS], indirect=True)
def test_a_run_of_a_past_edition_is_neither_resumed_nor_compared_with_a_new_one(run):
    kept, reason = {path: path.read_bytes() for path in run.iterdir()}, "edition .* deals other claims"
    with pytest.raises(ClaimcourtError, match=reason):
        evaluate(pytest.fail, read_manifest(run).settings, run)
    play_again(run)
    with pytest.raises(ClaimcourtError, match=reason):
        rescore([run, "again"])
    assert {path: path.read_bytes() for path in run.iterdir()} == kept


@pytest.mark.parametrize("book", BOOKS, ids=lambda book: f"{book.parent.name}/{book.name}")
def test_a_book_opens(book):
    task_id = {"fraud": "docket", "freight": "freight_docket", "warranty": "books_easy"}[book.stem]
    assert Env(book=book).reset(task_id=task_id).status == "open"


def assert_holds(now, then):
    """All that was stored, to rounding. A later release may add keys."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value)
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_holds(*pair)
    else:
        assert now == pytest.approx(then)


@pytest.mark.parametrize("run", ["0.3.0/comparison"], indirect=True)
def test_a_comparison_is_written_again_with_the_same_figures(run):
    stored = json.loads((run / "comparison.json").read_text())
    rescore(["fraud-random", "fraud"], run)
    assert_holds(json.loads((run / "comparison.json").read_text()), stored)


def test_a_table_keeps_every_row_and_its_prices():
    line = TableLine(STORED / "0.3.0/table")
    assert (line.size("train"), line.size("test")) == (1_664, 717)
    assert (line.spec.money.review, line.spec.money.checks["links"]) == (8_000, 1_500)


@pytest.mark.parametrize("run", ["0.3.0/triage"], indirect=True)
def test_a_playbook_repeats_its_triage_in_the_same_folder(run):
    apply_playbook("playbook", run, claims="new.csv")
    for name in ("decisions.csv", "referrals.csv"):
        assert (run / name).read_bytes() == (STORED / "0.3.0/triage" / name).read_bytes()
    assert_holds(*(json.loads((f / "triage.json").read_text()) for f in (run, STORED / "0.3.0/triage")))


@pytest.mark.parametrize("folder", EXPORTS)
def test_an_exported_demonstration_plays_again_on_the_claim_that_its_line_names(folder):
    lines = (STORED / folder / "demonstrations.jsonl").read_text(encoding="utf-8").splitlines()
    assert lines
    for row in map(json.loads, lines):
        env = Env()
        env.reset(seed=row["seed"], **row["options"])
        game = Game(env.episode)
        assert game.observation.claim_id == row["claim_id"]
        assert game.intake in row["messages"][1]["content"]
        for message in row["messages"][2::2]:
            calls = message.get("tool_calls")
            game.step(parse_call(calls[0]["function"]) if calls else json.loads(message["content"]))
        assert game.observation.metadata["posterior"] == pytest.approx(row["posterior"])
