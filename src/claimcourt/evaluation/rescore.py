"""Scoring stored runs again: one run's summary or several runs' comparison, and their report."""

import json
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from claimcourt import saving
from claimcourt.errors import ClaimcourtError
from claimcourt.evaluation import store
from claimcourt.evaluation.compare import Comparison, compare, open_runs
from claimcourt.evaluation.metrics import Summary, summarise
from claimcourt.evaluation.origin import RECIPE
from claimcourt.evaluation.report import is_plain_report, write_runs
from claimcourt.evaluation.report.sheets import sheets
from claimcourt.inputs import read_stored


def rescore(
    folders: Sequence[str | Path],
    out: str | Path | None = None,
    *,
    title: str | None = None,
    pool: bool = True,
) -> tuple[Summary | Comparison, Path]:
    """What `claimcourt report` does. Gives the figures, and where the report is.

    `out` is a folder, or an .html file to write alone. By default, a lone run's folder, else `report`.
    Nothing is replaced there but what this function could write again.
    """
    out = Path(out or (folders[0] if len(folders) == 1 else "report"))
    page = out if out.suffix.lower() in (".html", ".htm") and not out.is_dir() else out / store.REPORT
    home, given = page.parent, {Path(folder).resolve() for folder in folders}
    if page.name == store.REPORT and (home / store.MANIFEST).exists() and given != {home.resolve()}:
        raise ClaimcourtError(f"{home} holds a run with a report of its own; choose another --out.")
    if page.name == store.REPORT and _is_training(home.resolve()):
        raise ClaimcourtError(f"{home} holds a training run with a report of its own; choose another --out.")
    if file := next((path for path in page.parents if path.is_file()), None):
        raise ClaimcourtError(f"{file} is a file, and not a folder; choose another --out.")
    if page.exists() and not is_plain_report(page):
        raise _taken(page)
    runs = open_runs(folders)
    figures = summarise(runs[0]) if len(runs) == 1 else compare(runs, pool=pool)
    data = None if page == out else out / (store.SUMMARY if len(runs) == 1 else store.COMPARISON)
    if data and data.exists() and not _holds(data, type(figures)):
        raise _taken(data)
    files = _sheets(figures, data) if data and isinstance(figures, Comparison) else {}
    write_runs(runs, page, title=title, pool=pool)
    for path, text in files.items():
        saving.write(path, text)
    if data:
        saving.write(data, figures.model_dump_json(indent=2))
    return figures, page


def _sheets(figures: Comparison, data: Path) -> dict[Path, str]:
    """Refuses to replace a sheet unless it is, unedited, of these figures or of those in `data`."""
    held = read_stored(data, Comparison) if data.exists() else figures
    new, old = sheets(figures), sheets(held if held.members else figures)
    for name in new:
        path, ours = data.with_name(name), [f"{each[name]}\n".encode() for each in (new, old)]
        if path.exists() and not (path.is_file() and path.read_bytes() in ours):
            raise _taken(path)
    return {data.with_name(name): text for name, text in new.items()}


def _is_training(folder: Path) -> bool:
    """A training run keeps a report in its own folder, and one in the folder of each further task."""
    top = folder.parent if folder.name.startswith("task-") else folder
    return (top / RECIPE).exists() and (folder / "before" / store.MANIFEST).exists()


def _holds(path: Path, kind: type[BaseModel]) -> bool:
    """Whether the file is such figures and no more: a key that the user has added makes it theirs."""
    try:
        stored = json.loads(path.read_bytes())
        return bool(kind.model_validate(stored).model_dump(exclude_unset=True) == stored)
    except (ValueError, IsADirectoryError):
        return False


def _taken(path: Path) -> ClaimcourtError:
    return ClaimcourtError(
        f"{path} is not what `claimcourt report` writes; move it, or choose another --out."
    )
