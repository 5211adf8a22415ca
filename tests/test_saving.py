"""A full disk gets a sentence, and costs nothing that was already written."""

import errno
import os
import resource
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import polars as pl
import pytest

from claimcourt import saving
from claimcourt.errors import ClaimcourtError
from tests.cli.commands import claimcourt

FULL = os.strerror(errno.ENOSPC)
ROOM = 4096


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def refusal(command):
    """What a command says when no file can grow beyond `ROOM` bytes."""
    done = subprocess.run(
        [sys.executable, "-B", "-m", "claimcourt", *command.split()],  # or it would leave cut .pyc files
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (ROOM, ROOM)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and "Traceback" not in done.stderr and "Errno" not in done.stderr
    return done.stderr.splitlines()[-1]


def test_a_run_that_fills_the_disk_resumes_into_an_unbroken_one(tmp_path):
    command = "eval --agent blind --detail brief --episodes 10 --out"
    claimcourt(command, "unbroken")
    assert refusal(f"{command} cut").startswith("Error: There is no room for cut (file too large)")
    assert (tmp_path / "cut" / "episodes.jsonl").stat().st_size == ROOM
    claimcourt(command, "cut")
    assert refusal("report cut").startswith("Error: There is no room for cut/report.html")
    cut, unbroken = (
        {path.name: path.read_bytes() for path in tmp_path.glob(f"{run}/[!.]*")}
        for run in ("cut", "unbroken")
    )
    assert cut == unbroken


def test_an_export_that_fills_the_disk_leaves_no_file(tmp_path):
    assert refusal("export --episodes 5 --out data").startswith("Error: There is no room for data")
    assert not [*(tmp_path / "data").iterdir()]


def test_a_file_that_a_command_writes_by_itself_gets_the_sentence_too():
    assert refusal("sample past.csv --rows 200").startswith("Error: There is no room for")


def test_the_systems_other_refusals_lose_their_errno(tmp_path):
    (tmp_path / "file").touch()
    assert refusal("export --episodes 1 --out file/data") == "Error: Cannot use file/data: not a directory."


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs the device that is always full")
@pytest.mark.parametrize("writer", [pl.DataFrame.write_csv, pl.DataFrame.write_parquet])
def test_a_librarys_own_error_gets_the_sentence_and_the_old_file_stays(writer, tmp_path):
    path = tmp_path / "rows"
    path.write_text("yesterday's")
    (tmp_path / ".rows.draft").symlink_to("/dev/full")
    with pytest.raises(ClaimcourtError, match=r"no room for .*rows"), saving.replacing(path) as file:
        writer(pl.DataFrame({"row": range(10_000)}), file)
    assert [*tmp_path.iterdir()] == [path] and path.read_text() == "yesterday's"


def test_a_cache_may_do_without_its_file_and_a_servers_disk_is_not_ours(tmp_path):
    with suppress(OSError), saving.staged(tmp_path):
        raise OSError(errno.ENOSPC, FULL)
    with pytest.raises(ConnectionError), saving.locked(tmp_path):
        raise ConnectionError(f"The endpoint answered 500: {FULL}.")
