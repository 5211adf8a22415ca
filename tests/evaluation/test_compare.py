import json

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from claimcourt.errors import ClaimcourtError
from claimcourt.evaluation.compare import compare, open_runs
from claimcourt.evaluation.metrics import summarise
from tests.evaluation.agents import certain, episodes, run, timid


@pytest.mark.parametrize("first", [0, 1])
def test_shards_merge_into_the_whole_run_however_they_are_numbered(first, tmp_path):
    whole = run(timid, tmp_path / "whole", reward="evaluation")
    shards = [tmp_path / str(index) for index in range(first, first + 3)]
    for shard in shards:
        run(timid, shard, reward="evaluation", shard=(int(shard.name), 3))
    (merged,) = open_runs(shards)
    assert summarise(merged) == whole
    assert "2 of 3 shards" in summarise(open_runs(shards[:2])[0]).notes[0]


def test_a_folder_named_twice_counts_once(tmp_path):
    summary = run("blind", tmp_path / "run", shard=(1, 2))
    (only,) = open_runs([tmp_path / "run", tmp_path / "run" / ".." / "run"])
    assert summarise(only) == summary


def test_differences_are_paired_on_the_claims_that_both_scored(tmp_path):
    run("reference", tmp_path / "a", episodes=60)
    run(certain, tmp_path / "b", episodes=50, detail="full")
    comparison = compare(open_runs([tmp_path / "a", tmp_path / "b"]))
    a, b = (np.array([episode["score"] for episode in episodes(tmp_path / name)[:50]]) for name in "ab")
    difference = comparison.differences["reference"]["reward"]
    assert comparison.claims == 50 and "50" in comparison.notes[0]
    assert difference.value == approx((b - a).mean())
    assert (difference.low, difference.high) == approx(stats.ttest_rel(b, a).confidence_interval(), abs=1e-5)
    assert comparison.differences["reference"]["accuracy"].model_dump() == {"value": 0, "low": 0, "high": 0}


@pytest.mark.parametrize(
    "change", [{"task": "clean_claim"}, {"split": "shift"}, {"seed": 1}, {"salt": "x"}, {"reward": "matrix"}]
)
def test_runs_on_other_claims_or_rewards_are_refused_with_the_reason(change, tmp_path):
    run("blind", tmp_path / "a", episodes=2)
    run("reference", tmp_path / "b", episodes=2, **change)
    with pytest.raises(ClaimcourtError, match=f"cannot be compared: they differ in {next(iter(change))}"):
        compare(open_runs([tmp_path / "a", tmp_path / "b"]))


def test_runs_that_share_no_claim_are_refused(tmp_path):
    run("blind", tmp_path / "a", episodes=4, shard=(1, 2))
    run("reference", tmp_path / "b", episodes=4, shard=(2, 2))
    with pytest.raises(ClaimcourtError, match="no claim that all of them scored"):
        compare(open_runs([tmp_path / "a", tmp_path / "b"]))


def test_two_runs_of_one_agent_are_named_by_their_folders(tmp_path):
    for name in ("before", "after"):
        run("blind", tmp_path / name, episodes=2)
    assert [each.label for each in open_runs([tmp_path / "before", tmp_path / "after"])] == [
        "before",
        "after",
    ]


def test_a_folder_of_a_later_format_is_refused(tmp_path):
    run("blind", tmp_path, episodes=2)
    manifest = tmp_path / "run.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 99}))
    with pytest.raises(ClaimcourtError, match="cannot be read by this version: format"):
        open_runs([tmp_path])
