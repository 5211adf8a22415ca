"""Scoring stored runs again: one run's summary or several runs' comparison, and their report."""

from collections.abc import Sequence
from pathlib import Path

from claimcourt import saving
from claimcourt.errors import ClaimcourtError
from claimcourt.evaluation import store
from claimcourt.evaluation.compare import Comparison, compare, open_runs
from claimcourt.evaluation.metrics import Summary, summarise
from claimcourt.evaluation.report import write_runs


def rescore(
    folders: Sequence[str | Path], out: str | Path | None = None, *, title: str | None = None
) -> tuple[Summary | Comparison, Path]:
    """What `claimcourt report` does. Gives the figures, and where the report is.

    `out` is a folder, or an .html file to write alone. By default, a lone run's folder, else `report`.
    """
    out = Path(out or (folders[0] if len(folders) == 1 else "report"))
    page = out if out.suffix.lower() in (".html", ".htm") and not out.is_dir() else out / store.REPORT
    home, given = page.parent, {Path(folder).resolve() for folder in folders}
    if page.name == store.REPORT and (home / store.MANIFEST).exists() and given != {home.resolve()}:
        raise ClaimcourtError(f"{home} holds a run with a report of its own; choose another --out.")
    runs = open_runs(folders)
    write_runs(runs, page, title=title)
    figures = summarise(runs[0]) if len(runs) == 1 else compare(runs)
    if page != out:
        name = store.SUMMARY if len(runs) == 1 else store.COMPARISON
        saving.write(out / name, figures.model_dump_json(indent=2))
    return figures, page
