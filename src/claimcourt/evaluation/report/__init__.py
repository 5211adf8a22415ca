"""The report: one HTML file that needs nothing else."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

from claimcourt.evaluation.metrics import summarise
from claimcourt.evaluation.run import Run


def write_runs(runs: Sequence[Run], path: Path) -> None:
    path.write_text(f"<pre>{escape(summarise(runs[-1]).model_dump_json(indent=2))}</pre>")
