"""`claimcourt report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from claimcourt.errors import ClaimcourtError


def command(
    folders: Annotated[list[Path], Argument(metavar="DIR...", help="Folders that `claimcourt eval` wrote.")],
    out: Annotated[
        Path | None,
        Option(help="A folder, or an .html file. Default: the run's own folder, or report/ for several."),
    ] = None,
    title: Annotated[str | None, Option(help="The report's title.")] = None,
    pool: Annotated[bool, Option(help="Count the runs that differ only in a seed as one agent.")] = True,
) -> None:
    """Score stored runs again, merge shards, pool seeds, and compare the last agent with those before it."""
    from claimcourt.evaluation.metrics import Summary
    from claimcourt.evaluation.report import sheets, text
    from claimcourt.evaluation.rescore import rescore

    figures, page = rescore(folders, out, title=title, pool=pool)
    print(text.summary(figures) if isinstance(figures, Summary) else text.comparison(figures))
    print(f"\nReport: {page}")
    if not isinstance(figures, Summary) and page != out:
        print(f"Tables: {page.with_name(sheets.CSV)}, {page.with_name(sheets.LATEX)}")
    if failed := (figures.episodes if isinstance(figures, Summary) else figures).failed:
        raise ClaimcourtError(
            f"Incomplete, with failed episodes: {failed:,}. Repeat the eval command to try them again."
        )
