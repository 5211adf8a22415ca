"""A run or a comparison as the terminal shows it."""

from collections.abc import Sequence
from itertools import zip_longest

from claimcourt.evaluation.compare import Comparison
from claimcourt.evaluation.metrics import Summary
from claimcourt.evaluation.report.glossary import LOSSES, MAIN, WAY_COLUMNS, change, term
from claimcourt.evaluation.report.sheets import columns

_SHOWN = (
    MAIN
    | LOSSES
    | {name: term(name) for name in ("ece_floor", "recalibration_gain", "right_gap", "right_ece")}
)


def summary(summary: Summary) -> str:
    counts, metrics = summary.episodes, summary.metrics
    used = [f"{count:,} {name.replace('_', ' ')}" for name, count in summary.usage.items() if count]
    lines = [
        ", ".join(
            [f"{counts.attempted:,} attempted, {counts.scored:,} scored, {counts.failed:,} failed", *used]
        )
    ]
    decided = summary.decided.metrics if summary.decided else {}
    if metrics:
        beside = f"   over the {summary.decided.episodes:,} decided" if summary.decided else ""
        lines += ["", f"{'':<22}{'value':>8}   {'95% interval':<17}{beside}".rstrip()]
    for name, metric in metrics.items():
        if t := _SHOWN.get(name):
            beside = (
                f"{t.show(decided[name].value):>9}   {t.interval(decided[name])}" if name in decided else ""
            )
            lines.append(f"{name:<22}{t.show(metric.value):>8}   {t.interval(metric):<17}{beside}".rstrip())
    if len(summary.ways) > 1:
        stated = summary.ways["stated"]
        names = [name for name in WAY_COLUMNS if name in stated.metrics]
        rows = [[f"on {stated.episodes:,}", *names]]
        for way, subset in summary.ways.items():
            rows.append([way, *(term(name).show(subset.metrics[name].value) for name in names)])
        lines += ["", *_aligned(rows)]
    return "\n".join([*lines, *(f"\n{note}" for note in summary.notes)])


def comparison(comparison: Comparison) -> str:
    *_, last = comparison.runs
    lines = [*_agents(comparison), ""] if comparison.is_pooled or len(comparison.runs) > 2 else []
    for label, differences in comparison.differences.items():
        lines += [f"From {label} to {last}, on the same {comparison.claims:,} claims", ""]
        lines.append(f"{'':<22}{'from':>8}{'to':>8}{'change':>8}   95% interval")
        for name, difference in differences.items():
            if t := _SHOWN.get(name):
                sides = "".join(f"{t.show(comparison.runs[run][name].value):>8}" for run in (label, last))
                interval = f"{t.interval(difference, '+'):<20}{change(name, differences)}"
                lines.append(f"{name:<22}{sides}{t.show(difference.value, '+'):>8}   {interval}")
        lines.append("")
    return "\n".join([*lines, *comparison.notes]).rstrip()


def _agents(comparison: Comparison) -> list[str]:
    """Each agent's values, with their intervals below."""
    names = columns(comparison)
    rows = [["", "runs", *names]]
    for label, metrics in comparison.runs.items():
        found = [(_SHOWN[name], metrics[name]) for name in names if metrics]
        rows.append([label, str(len(comparison.members[label])), *(t.show(m.value) for t, m in found)])
        rows.append(["", "", *(t.interval(m) for t, m in found)])
    return _aligned(rows)


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip_longest(*rows, fillvalue="")]
    return ["   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
