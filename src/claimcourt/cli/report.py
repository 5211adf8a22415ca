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
) -> None:
    """Score stored runs again, merge their shards, and compare the last with those before it."""
    from claimcourt.evaluation.metrics import Summary
    from claimcourt.evaluation.report import text
    from claimcourt.evaluation.rescore import rescore

    figures, page = rescore(folders, out, title=title)
    print(text.summary(figures) if isinstance(figures, Summary) else text.comparison(figures))
    print(f"\nReport: {page}")
    if failed := (figures.episodes if isinstance(figures, Summary) else figures).failed:
        raise ClaimcourtError(
            f"Incomplete, with failed episodes: {failed:,}. Repeat the eval command to try them again."
        )
