"""What `claimcourt report --out` may replace."""

import json

import pytest

from claimcourt.errors import ClaimcourtError
from claimcourt.evaluation.report import write_report
from claimcourt.evaluation.rescore import rescore
from tests.evaluation.agents import run


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folders = [tmp_path_factory.mktemp(name) for name in ("blind", "reference")]
    for agent, folder in zip(("blind", "reference"), folders, strict=True):
        run(agent, folder, episodes=2)
    return folders


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def refused(folders, out, under, why):
    before = contents(under)
    with pytest.raises(ClaimcourtError, match=why):
        rescore(folders, out)
    assert contents(under) == before


@pytest.mark.parametrize("mine", [b'{"format": 1}', b"<p>Mine</p>", b"[]", b"\xff"])
@pytest.mark.parametrize(
    ("name", "out", "count"),
    [("summary.json", "", 1), ("comparison.json", "", 2), ("report.html", "", 1), ("a.html", "a.html", 1)],
)
def test_a_file_of_the_users_is_kept_and_nothing_is_written(runs, mine, name, out, count, tmp_path):
    (tmp_path / name).write_bytes(mine)
    refused(runs[:count], tmp_path / out, tmp_path, f"{name} is not what")


def test_a_file_is_no_folder_to_write_in(runs, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    refused(runs, tmp_path / "notes.txt", tmp_path, "is a file")


def test_its_own_files_are_replaced_until_the_user_adds_to_them(runs, tmp_path):
    for folders in (runs[:1], runs, runs[::-1], runs[1:]):
        figures, _ = rescore(folders, tmp_path)
    summary = tmp_path / "summary.json"
    assert json.loads(summary.read_text()) == figures.model_dump()
    summary.write_text(json.dumps(figures.model_dump() | {"approved_by": "me"}))
    refused(runs[1:], tmp_path, tmp_path, "summary.json is not what")


@pytest.mark.parametrize("task", ["", "task-2"])
def test_a_training_runs_report_is_kept(task, tmp_path):
    (tmp_path / "recipe.json").write_text("{}")
    folders = [tmp_path / task / when for when in ("before", "after")]
    for folder in folders:
        run("blind", folder, episodes=2)
    write_report(folders, tmp_path / task / "report.html")
    for out in (task, f"{task}/report.html".lstrip("/")):
        refused(folders, tmp_path / out, tmp_path, "holds a training run")


def test_a_report_with_figures_or_remarks_is_kept_wherever_it_lies(runs, tmp_path):
    (tmp_path / "curve.png").write_bytes(b"\x89PNG")
    for extra in ({"figures": [("Curve", tmp_path / "curve.png")]}, {"remarks": ["Mind this."]}):
        write_report(runs, tmp_path / "report.html", **extra)
        refused(runs, tmp_path, tmp_path, "report.html is not what")
