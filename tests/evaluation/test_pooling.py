import csv
import json

import numpy as np
import pytest
from pytest import approx

from claimcourt.agents import baselines
from claimcourt.errors import ClaimcourtError
from claimcourt.evaluation.compare import compare, open_runs
from claimcourt.evaluation.intervals import mean, pooled
from claimcourt.evaluation.rescore import rescore
from claimcourt.evaluation.runner import Settings, evaluate
from tests.evaluation.agents import Dropout, certain, episodes, run, timid


def trained(folder, pick, model="base", about=None, **recipe):
    """A training run's folder, as far as a report reads it."""
    folder.mkdir(parents=True)
    about = {"recipe": {"model": model, **recipe}, "digests": {"docket": "book"}, **(about or {})}
    (folder / "recipe.json").write_text(json.dumps(about))
    (folder / "claimcourt.json").write_text('{"detail": "brief", "mode": "menu"}')
    (folder / "adapter_model.safetensors").write_text(str(folder))
    settings = Settings(agent=f"hf:{folder.name}", label="after", episodes=12, detail="brief")
    return evaluate(baselines.Scripted(pick), settings, folder / "after")


@pytest.mark.parametrize("layout", ["{arm}-seed{seed}", "{arm}/{seed}", "s{seed}/{arm}", "seed{seed}_{arm}"])
def test_the_seeds_of_a_recipe_make_one_row_named_after_their_folders(layout, tmp_path):
    folders, briers = [], []
    for seed, pick in ((1, certain), (2, timid)):
        start = tmp_path / f"start{seed}"
        trained(start, timid, seed=seed)
        for arm in ("log", "rlcr"):
            folder = tmp_path / layout.format(arm=arm, seed=seed)
            summary = trained(folder, pick, str(start), reward=arm, seed=seed)
            folders.append(folder / "after")
        assert (summary.seed, summary.training_seed) == (0, seed)
        briers.append(summary.metrics["brier"].value)
    comparison = compare(open_runs(folders))
    assert list(comparison.runs) == ["log", "rlcr"] and comparison.claims == 12
    assert [member.training_seed for member in comparison.members["log"]] == [1, 2]
    assert comparison.runs["log"]["brier"].value == approx(np.mean(briers))
    assert len(compare(open_runs(folders), pool=False).runs) == 4


def test_two_trainings_of_one_seed_are_compared_and_not_pooled(tmp_path):
    for name in "ab":
        trained(tmp_path / name, timid, seed=0)
    assert not compare(open_runs([tmp_path / name / "after" for name in "ab"])).is_pooled


def own(digest):
    return {"own_reward": {"name": "py:mine:f", "source": "", "digest": digest}}


@pytest.mark.parametrize(
    ("one", "other", "is_pooled"),
    [
        (own("first"), own("first"), True),
        (own("first"), own("edited"), False),
        ({}, {"digests": {"clean_claim": "book"}}, False),
        ({}, {"editions": {"docket": 2}}, False),
        ({"digests": {"tables/ours": "rows"}}, {"digests": {"/moved/ours": "rows"}}, True),
    ],
)
def test_seeds_are_pooled_only_if_they_learned_from_one_reward_and_task(one, other, is_pooled, tmp_path):
    for seed, about in enumerate((one, other)):
        trained(tmp_path / str(seed), timid, about=about, seed=seed)
    assert compare(open_runs(tmp_path.glob("*/after"))).is_pooled == is_pooled


def test_one_agent_on_other_claims_is_one_longer_run(tmp_path):
    folders = [tmp_path / f"{agent}{seed}" for agent in ("blind", "rules") for seed in (0, 1)]
    for folder in folders:
        run(folder.name[:-1], folder, seed=int(folder.name[-1]), episodes=15 + 10 * int(folder.name[-1]))
    scores = np.array([episode["score"] for folder in folders for episode in episodes(folder)])
    comparison = compare(open_runs(folders))
    assert comparison.claims == 40
    assert comparison.runs["rules"]["reward"] == mean(scores[40:]).metric()
    assert comparison.differences["blind"]["reward"] == mean(scores[40:] - scores[:40]).metric()
    uneven, page = rescore(folders[1:], tmp_path / "report")
    assert uneven.claims == 25 and "all of the agents attempted: 25." in page.read_text()


def test_playing_the_same_claims_again_does_not_narrow_an_interval(tmp_path):
    for name in "abc":
        once = run("rules", tmp_path / name, label="mine").metrics
    thrice = compare(open_runs([tmp_path / name for name in "abc"])).runs["mine"]
    for name in ("skill", "brier", "ece", "auroc", "accuracy"):
        assert thrice[name].model_dump() == approx(once[name].model_dump(), abs=1e-8)


def test_a_failed_episode_counts_at_its_worst_in_a_pool(tmp_path):
    class Losing(Dropout):
        def play(self, games):
            (first := next(games)).fail("lost")
            yield first
            yield from super().play(games)

    whole = run("reference", tmp_path / "a", label="mine").metrics["regret"]
    short = run(Losing(lambda game: False), tmp_path / "b", label="mine").metrics["regret"]
    comparison, page = rescore([tmp_path / "a", tmp_path / "b"], tmp_path / "out")
    assert comparison.runs["mine"]["regret"].value == approx(short.value / 2) and whole.value == 0
    assert "Incomplete" in page.read_text()


@pytest.mark.parametrize("shared", [True, False])
@pytest.mark.parametrize("spread", [0.0, 0.1, 1.0])
def test_pooled_intervals_cover_the_truth_whether_claims_or_seeds_vary_most(spread, shared):
    rng, models, count = np.random.default_rng(0), 3, 50
    claims = count if shared else count * models
    rows = [np.arange(count) + (0 if shared else count * model) for model in range(models)]
    covered = np.zeros(2)
    for _ in range(300):
        hardness = rng.normal(size=claims)
        one, other = (
            pooled(
                [(mean(hardness[r] + rng.normal(spread * rng.normal(), 0.5, count)), r) for r in rows],
                claims,
                None,
            )
            for _ in range(2)
        )
        covered += [metric.low <= 0 <= metric.high for metric in (one.metric(), (one - other).metric())]
    assert covered.min() / 300 >= 0.93


def test_the_sheets_hold_the_figures_keep_labels_as_text_and_spare_your_edits(tmp_path):
    label = "=50%_of\\input{x}"
    for seed in (0, 1):
        run("rules", tmp_path / f"r{seed}", seed=seed, label=label, episodes=12)
    folders, out = [tmp_path / "r0", tmp_path / "r1"], tmp_path / "out"
    comparison, _ = rescore(folders, out)
    (row,) = csv.DictReader((out / "agents.csv").read_text().splitlines())
    assert (row["agent"], row["runs"], row["claims"]) == (f"'{label}", "2", "24")
    assert float(row["brier_high"]) == comparison.runs[label]["brier"].high
    paper = out / "agents.tex"
    assert r"=50\%\_of\textbackslash{}input\{x\} & 2 & " in paper.read_text()
    run("rules", tmp_path / "r2", seed=2, label=label, episodes=12)
    rescore([*folders, tmp_path / "r2"], out)
    paper.write_text(edited := paper.read_text().replace("Agent", "Method"))
    with pytest.raises(ClaimcourtError, match=r"agents\.tex is not what"):
        rescore(folders, out)
    assert paper.read_text() == edited and "} & 3 & " in edited
