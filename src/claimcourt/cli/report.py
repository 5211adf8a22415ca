"""`claimcourt report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def command(
    folders: Annotated[list[Path], Argument(metavar="DIR...", help="Folders that `claimcourt eval` wrote.")],
    out: Annotated[
        Path | None,
        Option(help="A folder, or an .html file. Default: the run's own folder, or report/ for several."),
    ] = None,
    title: Annotated[str | None, Option(help="The report's title.")] = None,
) -> None:
    """Score stored runs again, merge their shards, and compare the last with those before it."""
    from claimcourt.errors import ClaimcourtError
    from claimcourt.evaluation import store
    from claimcourt.evaluation.compare import compare, open_runs
    from claimcourt.evaluation.metrics import summarise
    from claimcourt.evaluation.report import text, write_runs

    out = out or (folders[0] if len(folders) == 1 else Path("report"))
    page = out if out.suffix.lower() in (".html", ".htm") and not out.is_dir() else out / store.REPORT
    home, given = page.parent, {folder.resolve() for folder in folders}
    if page.name == store.REPORT and (home / store.MANIFEST).exists() and given != {home.resolve()}:
        raise ClaimcourtError(f"{home} holds a run with a report of its own; choose another --out.")
    runs = open_runs(folders)
    write_runs(runs, page, title=title)
    if len(runs) == 1:
        summary = summarise(runs[0])
        print(text.summary(summary))
        figures, name = summary.model_dump_json(indent=2), store.SUMMARY
    else:
        comparison = compare(runs)
        print(text.comparison(comparison))
        figures, name = comparison.model_dump_json(indent=2), store.COMPARISON
    if page != out:
        store.write(out / name, figures)
    print(f"\nReport: {page}")
