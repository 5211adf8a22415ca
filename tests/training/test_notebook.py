import re
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from tests.models import tiny

NOTEBOOK = Path(__file__).parents[2] / "notebooks" / "train.ipynb"
OURS = r"Loading torch|Training |imitation |grpo |Playing|before +after|\w+ +-?[\d.]+ +-?[\d.]+$|Report: |$"


def test_the_notebook_runs_at_a_tiny_size_and_no_library_warns(tmp_path):
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    (parameters,) = (cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", ()))
    parameters.source += f"\noptions += ' --model {tiny('qwen2')} --episodes 24 --eval-episodes 4'"
    NotebookClient(notebook, skip_cells_with_tag="install", timeout=240).execute(cwd=tmp_path)
    assert ["image/png" in output.data for output in notebook.cells[-1].outputs] == [True, True]
    assert (tmp_path / "runs/colab/report.html").exists()
    printed = "".join(output.get("text", "") for output in notebook.cells[-3].outputs)
    assert "Report: " in printed
    assert [line for line in printed.splitlines() if not re.match(OURS, line.strip())] == []
