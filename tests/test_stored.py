"""What users stored with a release opens, whole, in every later one.

Each folder of `stored` was written by the release of its name, and is never regenerated. Runs of different
releases may be resumed and compared only because these tests hold them all to the same claims and scores.
"""

import json
import shutil
from pathlib import Path

import pytest

from claimcourt import Env
from claimcourt.evaluation.rescore import rescore
from claimcourt.evaluation.runner import Settings, evaluate
from claimcourt.evaluation.store import read_manifest
from claimcourt.training.recipe import Recipe
from claimcourt.training.run import train
from tests.evaluation.agents import Dropout, episodes, values

RELEASES = sorted(Path(__file__).with_name("stored").iterdir())
RUNS = ["fraud", "fraud-shift", "freight", "freight-fixed", "table-run", "own-book"]


@pytest.fixture(autouse=True, params=RELEASES, ids=lambda release: release.name)
def in_a_copy(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "stored"))


def stored_metrics(folder):
    metrics = json.loads(Path(folder, "summary.json").read_text())["metrics"]
    return pytest.approx({name: metric["value"] for name, metric in metrics.items()})


def transcripts(folder):
    return [
        [episode["claim_id"], episode["intake"], *(turn["message"] for turn in episode["turns"])]
        for episode in episodes(Path(folder))
    ]


@pytest.mark.parametrize("run", RUNS)
def test_a_run_scores_as_it_did_and_resumes_with_nothing_to_play(run):
    metrics, versions = stored_metrics(run), read_manifest(Path(run)).versions
    assert values(rescore([run])[0]) == metrics
    assert values(evaluate(Dropout(pytest.fail), read_manifest(Path(run)).settings, run)) == metrics
    assert read_manifest(Path(run)).versions == versions


@pytest.mark.parametrize("run", RUNS)
def test_its_settings_still_deal_the_same_claims_and_the_two_runs_compare(run):
    settings = read_manifest(Path(run)).settings
    assert values(evaluate(settings.load_agent, settings, "again")) == stored_metrics(run)
    assert transcripts("again") == transcripts(run)
    assert rescore([run, "again"])[0].claims == settings.episodes


@pytest.mark.parametrize("book", ["fraud.toml", "freight.toml"])
def test_a_book_opens(book):
    env = Env(book=book)
    assert env.reset(task_id="docket" if book == "fraud.toml" else "freight_docket").status == "open"


@pytest.mark.usefixtures("fp32")
def test_an_adapter_plays_as_it_did_and_its_run_resumes():
    settings, metrics = Settings.of("hf:trained", episodes=2), stored_metrics("trained/after")
    assert values(evaluate(settings.load_agent, settings, "again")) == metrics
    assert transcripts("again") == transcripts("trained/after") != transcripts("trained/before")
    recipe = Recipe(**json.loads(Path("trained/recipe.json").read_text())["recipe"])
    assert values(train(recipe, "trained")[1]) == metrics
    assert json.loads(Path("trained/training_summary.json").read_text())["episodes"] == recipe.episodes
