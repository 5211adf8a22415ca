import csv
import json
import shlex
import subprocess

import pytest

from claimcourt import ClaimcourtError
from claimcourt.training import run
from tests.cli.commands import claimcourt
from tests.models import tiny
from tests.test_docs import ROOT, blocks

SMALL = "--episodes 4 --demonstrations 4 --groups 1 --generations 4 --eval-episodes 2"


def commands(script):
    """Those that a shell would run, with its variables and loops spelled out, less one seed."""
    script = f'set -f; claimcourt() {{ echo "$@"; }}\n{script.replace("in 1 2 3", "in 1 2")}'
    said = subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=True).stdout
    return map(shlex.split, said.splitlines())


def test_the_page_leads_from_a_reward_to_a_table(tmp_path, monkeypatch, fp32):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(run, "write_outputs", lambda *_: None)  # five reports that the page never opens
    page = blocks(ROOT / "docs/own-method.md")
    (tmp_path / "mine.py").write_text(page[0][1])
    for words in (words for language, block in page if language == "sh" for words in commands(block)):
        if words[0] == "train":
            words += SMALL.split() + ([] if "--model" in words else ["--model", tiny()])
        claimcourt(
            "", *(path for word in words for path in (sorted(tmp_path.glob(word)) if "*" in word else [word]))
        )
    with (tmp_path / "paper/agents.csv").open() as table:
        rows = [(row["agent"], row["runs"]) for row in csv.DictReader(table)]
    assert rows == [("start", "1"), ("proper", "2"), ("mine", "2")]
    assert "tabular" in (tmp_path / "paper/agents.tex").read_text()
    assert (
        json.loads((tmp_path / "runs/mine-1/recipe.json").read_text())["own_reward"]["source"] in page[0][1]
    )


@pytest.mark.parametrize("claims", ["--detail full", "--task books_easy"])
@pytest.mark.parametrize("method", ["--reward log", "--grpo beta=0.1", "--scale-rewards"])
def test_a_method_that_imitation_alone_would_never_use_is_refused(claims, method, tmp_path):
    with pytest.raises(
        ClaimcourtError, match=f"{method.split()[0]} would have no effect.*--imitation below 1"
    ):
        claimcourt(f"train {claims} {method} --out", tmp_path / "run")
    assert not (tmp_path / "run").exists()
