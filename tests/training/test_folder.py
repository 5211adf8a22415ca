import json
import shutil

import pytest

from claimcourt import ClaimcourtError
from claimcourt.env.catalog import Catalog
from claimcourt.lines.fraud.line import FraudLine
from claimcourt.training.folder import TrainingManifest, check_free, reserved
from claimcourt.training.recipe import Recipe
from claimcourt.training.run import train
from tests.models import tiny

ADAPTER = "adapter_model.safetensors"


def small(**changes):
    sizes = {"episodes": 4, "imitation": 1, "demonstrations": 4, "eval_episodes": 2}
    return Recipe(**{"model": tiny(), "detail": "brief"} | sizes | changes)


def manifest(**changes):
    recipe = small(**changes)
    return TrainingManifest.of(recipe, dict.fromkeys(recipe.tasks, Catalog()["docket"]))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}


def edit(folder, change):
    held = json.loads((folder / "recipe.json").read_text())
    change(held)
    (folder / "recipe.json").write_text(json.dumps(held))


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    return folder, train(small(), folder)


@pytest.fixture
def run(finished, tmp_path):
    return shutil.copytree(finished[0], tmp_path / "renamed")


def test_a_renamed_folder_resumes(finished, run):
    assert [one.metrics for one in train(small(), run)] == [one.metrics for one in finished[1]]
    assert (run / ADAPTER).read_bytes() == (finished[0] / ADAPTER).read_bytes()


@pytest.mark.parametrize(
    "also", [[], [".learned"], ["after", "training_summary.json"]], ids=["finished", "of 0.2.0", "unfinished"]
)
def test_a_run_whose_checkpoint_was_deleted_keeps_its_adapter(run, also, tmp_path):
    for name in ("checkpoint.pt", *also):
        shutil.move(run / name, tmp_path)
    kept = contents(run)
    with pytest.raises(ClaimcourtError, match=r"checkpoint\.pt is gone.*--model"):
        train(small(), run)
    assert contents(run) == kept


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda whole: whole[:-100], lambda whole: whole[:9000] + bytes(900) + whole[9900:]],
    ids=["empty", "cut", "overwritten"],
)
def test_a_damaged_checkpoint_gets_a_sentence_and_nothing_is_lost(run, damage):
    (run / "checkpoint.pt").write_bytes(damage((run / "checkpoint.pt").read_bytes()))
    kept = contents(run)
    with pytest.raises(ClaimcourtError, match=r"checkpoint\.pt is damaged"):
        train(small(), run)
    assert contents(run) == kept


def test_a_setting_newer_than_the_run_counts_as_its_default(run):
    edit(run, lambda held: held["recipe"].pop("curriculum"))
    check_free(run, manifest())
    with pytest.raises(ClaimcourtError, match=r"curriculum \([Ff]alse, not [Tt]rue\)"):
        check_free(run, manifest(curriculum=True))


def test_a_run_with_a_setting_of_a_later_release_is_refused(run):
    edit(run, lambda held: held["recipe"].update(patience=3))
    with pytest.raises(ClaimcourtError, match="differs in patience"):
        check_free(run, manifest())


def test_no_run_resumes_across_editions_and_one_that_names_none_is_of_the_first(run, monkeypatch):
    monkeypatch.setattr(FraudLine, "edition", FraudLine.edition + 1)
    with pytest.raises(ClaimcourtError, match="edition"):
        train(small(), run)
    edit(run, lambda held: held.pop("editions"))
    with pytest.raises(ClaimcourtError, match=r"edition of its claims \(\[1\], not"):
        check_free(run, manifest())
    monkeypatch.setattr(FraudLine, "edition", 1)
    check_free(run, manifest())


def test_books_tables_and_models_count_by_content_and_not_by_path(finished, tmp_path):
    moved = str(shutil.copytree(finished[0], tmp_path / "moved"))
    with reserved(tmp_path / "run", manifest(model=str(finished[0]), tasks=["old/table"], book="old.toml")):
        pass
    same = {"model": moved, "tasks": ["new/table"], "book": "new.toml"}
    check_free(tmp_path / "run", manifest(**same))
    with pytest.raises(ClaimcourtError, match="book or table"):
        check_free(tmp_path / "run", manifest(**same).model_copy(update={"digests": {"new/table": "other"}}))
    (tmp_path / "moved" / ADAPTER).write_bytes(b"other weights")
    with pytest.raises(ClaimcourtError, match="weights that it began from"):
        check_free(tmp_path / "run", manifest(**same))
