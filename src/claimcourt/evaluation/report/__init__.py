"""The report: one HTML file that needs no network and runs no script."""

import base64
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemBytecodeCache, PackageLoader, StrictUndefined
from jinja2.bccache import Bucket
from markupsafe import Markup

from claimcourt import __version__, saving
from claimcourt.evaluation import store
from claimcourt.evaluation.compare import compare, open_runs, paired
from claimcourt.evaluation.metrics import attempted, clusters_of, decided, ways
from claimcourt.evaluation.pooling import pools
from claimcourt.evaluation.record import Record, avoidable
from claimcourt.evaluation.report import charts, glossary, sheets, tables
from claimcourt.evaluation.report.conclusion import claims, conclude, conclude_pooled
from claimcourt.evaluation.review import review
from claimcourt.evaluation.run import Run, read_run

Figures = Iterable[tuple[str, str | Path]]


def write_report(
    folders: Iterable[str | Path],
    path: str | Path,
    *,
    title: str | None = None,
    figures: Figures = (),
    remarks: Sequence[str] = (),
    pool: bool = True,
) -> None:
    """Score stored runs and report on the last agent, against any before it.

    `figures` are PNG files to embed, each after its caption. `remarks` are sentences of plain text to show
    under the headline.
    """
    write_runs(open_runs(folders), Path(path), title=title, figures=figures, remarks=remarks, pool=pool)


def write_runs(
    runs: Sequence[Run],
    path: Path,
    *,
    title: str | None = None,
    figures: Figures = (),
    remarks: Sequence[str] = (),
    pool: bool = True,
) -> None:
    comparison = compare(runs, pool=pool)
    shown = {
        "runs": runs,
        "comparison": comparison,
        "remarks": remarks,
        "warnings": comparison.notes,
        "scored": comparison.runs,
        "changes": comparison.differences,
        "figures": [(caption, base64.b64encode(Path(png).read_bytes()).decode()) for caption, png in figures],
    }
    if len(comparison.runs) < len(runs):  # also where pairing has left each agent one of its runs
        html = (
            _templates()
            .get_template("pooled.html")
            .render(
                shown,
                title=title or f"{len(runs)} runs on {runs[0].manifest.task_id}",
                conclusion=conclude_pooled(comparison),
            )
        )
    else:
        *earlier, run = (agent.runs[0] for agent in paired(pools(runs, pool=False)))
        html = (
            _templates()
            .get_template("report.html")
            .render(
                shown,
                title=title or f"{run.label} on {run.manifest.task_id}",
                run=run,
                decided=decided(run),
                ways=ways(run),
                costliest=run.costliest if len(run) == len(runs[-1]) else _costliest(run),
                metrics=comparison.runs[run.label],
                conclusion=conclude(run, comparison),
                charts=_charts(run, earlier[0] if earlier else None)
                if len(run) and run.words["label"].any()
                else {},
            )
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    saving.write(path, html)


def is_plain_report(path: Path) -> bool:
    """Whether the file is a report with no figures or remarks, and so one that its runs alone can remake."""
    html = path.read_bytes() if path.is_file() else b""
    is_ours = b'<body>\n<header>\n  <p class="wordmark">claimcourt</p>' in html
    return is_ours and b'<section id="figures">' not in html and b'<p class="remarks">' not in html


def _costliest(run: Run) -> Sequence[Record]:
    """Of a run that has been cut down to the claims of a comparison."""
    shared = set(run.seeds.tolist())
    records = (record for record in store.records(run.folders, run.manifest) if record["seed"] in shared)
    return read_run(run.folders, run.manifest, records).costliest


def _charts(run: Run, earlier: Run | None) -> dict[str, Markup]:
    column = run.numbers
    stated, payable = column["stated"], column["payable"]
    curves = {who: (column[f"{who}_stated"], payable) for who in ("blind", "reference") if run.has_book}
    behind = None
    if earlier:
        curves["earlier"] = earlier.numbers["stated"], earlier.numbers["payable"]
        behind = *curves["earlier"], clusters_of(earlier)
    drawn = {
        "reliability": charts.reliability(stated, payable, clusters_of(run), behind),
        "risk": charts.risk_coverage(curves | {"agent": (stated, payable)}),
    }
    if run.has_book:
        drawn["posterior"] = charts.against_posterior(stated, column["posterior"])
    return drawn


class _Compiled(FileSystemBytecodeCache):
    """Compiling the templates takes as long as playing a short run. On a full disk they are not kept."""

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader(__name__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    with suppress(OSError, RuntimeError):  # no temporary folder that is this user's alone
        templates.bytecode_cache = _Compiled(pattern=f"claimcourt-{__version__}-%s")
    templates.globals.update(
        MAIN=glossary.MAIN,
        LOSSES=glossary.LOSSES,
        term=glossary.term,
        glossary=glossary,
        tables=tables,
        columns=sheets.columns,
        claims=claims,
        attempted=attempted,
        avoidable=avoidable,
        review=review,
    )
    return templates
