"""The report: one HTML file that needs no network and runs no script."""

import base64
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from claimcourt import saving
from claimcourt.evaluation.compare import compare, open_runs, paired
from claimcourt.evaluation.record import avoidable
from claimcourt.evaluation.report import charts, glossary, tables
from claimcourt.evaluation.report.conclusion import claims, conclude
from claimcourt.evaluation.run import Run

Figures = Iterable[tuple[str, str | Path]]


def write_report(
    folders: Iterable[str | Path], path: str | Path, *, title: str | None = None, figures: Figures = ()
) -> None:
    """Score stored runs and report on the last, against any before it.

    `figures` are PNG files to embed, each after its caption.
    """
    write_runs(open_runs(folders), Path(path), title=title, figures=figures)


def write_runs(runs: Sequence[Run], path: Path, *, title: str | None = None, figures: Figures = ()) -> None:
    comparison = compare(runs)
    *earlier, run = paired(runs)
    metrics = comparison.runs[run.label]
    page = _templates().get_template("report.html")
    html = page.render(
        title=title or f"{run.label} on {run.manifest.task_id}",
        runs=runs,
        run=run,
        warnings=comparison.notes,
        scored=comparison.runs,
        metrics=metrics,
        conclusion=conclude(run, comparison),
        changes=comparison.differences,
        charts=_charts(run, earlier[0] if earlier else None) if len(run) and run.words["label"].any() else {},
        figures=[(caption, base64.b64encode(Path(png).read_bytes()).decode()) for caption, png in figures],
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    saving.write(path, html)


def _charts(run: Run, earlier: Run | None) -> dict[str, Markup]:
    column = run.numbers
    stated, payable = column["stated"], column["payable"]
    curves = {who: column[f"{who}_stated"] for who in ("blind", "reference") if run.has_book}
    if earlier:
        curves["earlier"] = earlier.numbers["stated"]
    drawn = {
        "reliability": charts.reliability(stated, payable, (curves["earlier"], payable) if earlier else None),
        "risk": charts.risk_coverage(curves | {"agent": stated}, payable),
    }
    if run.has_book:
        drawn["posterior"] = charts.against_posterior(stated, column["posterior"])
    return drawn


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader(__name__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(
        MAIN=glossary.MAIN,
        LOSSES=glossary.LOSSES,
        term=glossary.term,
        tables=tables,
        claims=claims,
        avoidable=avoidable,
    )
    return templates
