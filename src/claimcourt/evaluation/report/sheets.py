"""A comparison as files for a spreadsheet and for a paper: one row for each agent."""

import csv
import io
import re

from claimcourt.evaluation.compare import Comparison
from claimcourt.evaluation.intervals import Metric
from claimcourt.evaluation.report.glossary import Term, term

CSV, LATEX = "agents.csv", "agents.tex"
COLUMNS = ("skill", "posterior_gap", "brier", "ece", "accuracy")
"""Where there is no skill the reward takes its place, so that calibration never stands alone."""

_ESCAPES = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{mark: f"{{{mark}}}" for mark in "[*"},  # at the start of a row, `\\` would take it for its own
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


def columns(comparison: Comparison) -> list[str]:
    """The metrics of the short table."""
    rows = [metrics for metrics in comparison.runs.values() if metrics]
    shared = [name for name in COLUMNS if rows and all(name in metrics for metrics in rows)]
    return shared if "skill" in shared else ["reward", *shared]


def sheets(comparison: Comparison) -> dict[str, str]:
    return {CSV: as_csv(comparison), LATEX: as_latex(comparison)}


def as_csv(comparison: Comparison) -> str:
    """Every metric, each in three columns: `skill`, `skill_low` and `skill_high`."""
    names = list(dict.fromkeys(name for metrics in comparison.runs.values() for name in metrics))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    figures = (_inert(name) + end for name in names for end in ("", "_low", "_high"))
    writer.writerow(["agent", "runs", "claims", "failed", *figures])
    for label, metrics in comparison.runs.items():
        members = comparison.members[label]
        found = [metrics.get(name) for name in names]
        cells = (cell for m in found for cell in ((m.value, m.low, m.high) if m else (None,) * 3))
        failed = sum(member.failed for member in members)
        writer.writerow([_inert(label), len(members), comparison.claims, failed, *cells])
    return text.getvalue().rstrip("\n")


def _inert(text: str) -> str:
    """So that a spreadsheet takes it for text, and never for a formula."""
    return re.sub(r"^(?=\s*[=+\-@])", "'", " ".join(text.split()))


def as_latex(comparison: Comparison) -> str:
    """A `tabular` for booktabs, to `\\input` inside a table of your own."""
    terms = {name: term(name) for name in columns(comparison)}
    arrows = {1: r" $\uparrow$", -1: r" $\downarrow$", 0: ""}
    head = ["Agent", "Runs", *(_escaped(t.title) + arrows[t.better] for t in terms.values())]
    rows = [
        [_escaped(label), str(len(comparison.members[label]))]
        + [_cell(t, metrics.get(name)) for name, t in terms.items()]
        for label, metrics in comparison.runs.items()
    ]
    lines = [
        rf"% Needs \usepackage{{booktabs}}. {comparison.claims} claims. In brackets, 95% intervals.",
        *(f"% {' '.join(note.split())}" for note in comparison.notes),
        rf"\begin{{tabular}}{{lr{'c' * len(terms)}}}",
        r"\toprule",
        " & ".join(head) + r" \\",
        r"\midrule",
        *(" & ".join(row) + r" \\" for row in rows),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines)


def _cell(t: Term, metric: Metric | None) -> str:
    def number(value: float) -> str:
        return f"${_escaped(t.show(value))}$"

    if metric is None:
        return "--"
    if metric.low is None or metric.high is None:
        return number(metric.value)
    interval = rf"\scriptsize[{number(metric.low)}, {number(metric.high)}]"
    return rf"\begin{{tabular}}[t]{{@{{}}c@{{}}}}{number(metric.value)}\\{interval}\end{{tabular}}"


def _escaped(text: str) -> str:
    return "".join(_ESCAPES.get(letter, letter) for letter in " ".join(text.split()))
