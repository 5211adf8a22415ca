"""A run or a comparison as the terminal shows it."""

from collections.abc import Sequence
from itertools import zip_longest

from claimcourt.evaluation.compare import Comparison
from claimcourt.evaluation.metrics import Summary
from claimcourt.evaluation.report.glossary import LOSSES, MAIN, OTHERS
from claimcourt.evaluation.report.sheets import columns

_SHOWN = MAIN | LOSSES | {"ece_floor": OTHERS["ece_floor"]}


def summary(summary: Summary) -> str:
    counts, metrics = summary.episodes, summary.metrics
    used = [f"{count:,} {name.replace('_', ' ')}" for name, count in summary.usage.items() if count]
    lines = [
        ", ".join(
            [f"{counts.attempted:,} attempted, {counts.scored:,} scored, {counts.failed:,} failed", *used]
        )
    ]
    if metrics:
        lines += ["", f"{'':<22}{'value':>8}   95% interval"]
    for name, metric in metrics.items():
        if term := _SHOWN.get(name):
            lines.append(f"{name:<22}{term.show(metric.value):>8}   {term.interval(metric)}")
    return "\n".join([*lines, *(f"\n{note}" for note in summary.notes)])


def comparison(comparison: Comparison) -> str:
    *_, last = comparison.runs
    lines = [*_agents(comparison), ""] if comparison.is_pooled or len(comparison.runs) > 2 else []
    for label, differences in comparison.differences.items():
        lines += [f"From {label} to {last}, on the same {comparison.claims:,} claims", ""]
        lines.append(f"{'':<22}{'from':>8}{'to':>8}{'change':>8}   95% interval")
        for name, change in differences.items():
            if term := _SHOWN.get(name):
                sides = "".join(f"{term.show(comparison.runs[run][name].value):>8}" for run in (label, last))
                interval = f"{term.interval(change, '+'):<20}{term.change(change)}"
                lines.append(f"{name:<22}{sides}{term.show(change.value, '+'):>8}   {interval}")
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
