"""The summaries, plots and report of a finished run."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from claimcourt.evaluation.metrics import Summary
from claimcourt.evaluation.report import write_report
from claimcourt.training.journal import Journal

BLUE, ORANGE, GREY = "#2563a8", "#d9822b", "#8a8f98"


def write_outputs(
    folder: Path,
    about: dict[str, Any],
    journal: Journal,
    before: Summary,
    after: Summary,
    components: list[str],
) -> None:
    """`about` is the run's recipe and digests, and `components` the metrics whose shift is shown."""
    shifts = {
        name: {"before": first.value, "after": last.value, "shift": last.value - first.value}
        for name in components
        if (first := before.metrics.get(name)) and (last := after.metrics.get(name))
    }
    summary = about | {
        "episodes": journal.episodes,
        "seconds": round(journal.seconds, 1),
        "before": {name: metric.value for name, metric in before.metrics.items()},
        "after": {name: metric.value for name, metric in after.metrics.items()},
        "probes": journal.probes,
        "updates": journal.updates,
    }
    (folder / "training_summary.json").write_text(json.dumps(summary, indent=1))
    (folder / "component_shift_summary.json").write_text(
        json.dumps({"format": 1, "components": shifts}, indent=1)
    )
    figures = [("Reward during training", folder / "reward_curve.png")]
    figures += [("What changed, part by part", folder / "component_shift.png")]
    for (_, path), figure in zip(figures, (_reward_curve(journal), _component_shift(shifts)), strict=True):
        figure.savefig(path, dpi=130)
    write_report(
        [folder / "before", folder / "after"],
        folder / "report.html",
        title="Before and after training",
        figures=figures,
    )


def new_axes(height: float = 3.6, columns: int = 1) -> tuple[Figure, list[Any]]:
    figure = Figure(figsize=(4.4 + 1.1 * columns, height), layout="constrained")
    axes = list(figure.subplots(1, columns, squeeze=False, sharey=True)[0])
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _reward_curve(journal: Journal) -> Figure:
    figure, (axes,) = new_axes()
    probes = journal.probes
    if "reference" in probes[0]:
        axes.axhline(probes[0]["reference"], color=GREY, linestyle="--", label="the reference, same claims")
    episodes, rewards = ([probe[name] for probe in probes] for name in ("episodes", "reward"))
    axes.plot(episodes, rewards, "o-", color=BLUE, zorder=3, label="greedy play on fixed training claims")
    if sampled := [(u["episodes"], u["reward"]) for u in journal.updates if u["phase"] == "grpo"]:
        axes.plot(*zip(*sampled, strict=True), ".", color=ORANGE, alpha=0.6, label="GRPO's sampled episodes")
    axes.set(xlabel="episodes trained on", ylabel="mean reward", xlim=(0, None))
    axes.legend(frameon=False, loc="lower right")
    return figure


def _component_shift(shifts: dict[str, dict[str, float]]) -> Figure:
    figure, (axes,) = new_axes()
    rows = np.arange(len(shifts))
    for offset, when, colour in ((-0.2, "before", GREY), (0.2, "after", BLUE)):
        bars = axes.barh(
            rows + offset, [shift[when] for shift in shifts.values()], 0.38, color=colour, label=when
        )
        axes.bar_label(bars, fmt="%.2f", padding=3, fontsize=8)
    axes.set_yticks(rows, [name.replace("_", " ") for name in shifts])
    axes.set_xlabel("mean on the test claims")
    axes.invert_yaxis()
    axes.margins(x=0.1)
    figure.legend(frameon=False, loc="outside upper right", ncols=2)
    return figure
