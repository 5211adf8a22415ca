"""The summaries, plots and report of a finished run."""

import json
from pathlib import Path

from claimcourt.evaluation.metrics import Summary
from claimcourt.evaluation.report import write_report
from claimcourt.saving import write
from claimcourt.training import plots
from claimcourt.training.folder import About
from claimcourt.training.journal import Journal


def write_outputs(
    folder: Path,
    about: About,
    journal: Journal,
    before: Summary,
    after: Summary,
    components: list[str],
) -> None:
    """`components` are the metrics whose shift is shown."""
    shifts = {
        name: {"before": first.value, "after": last.value, "shift": last.value - first.value}
        for name in components
        if (first := before.metrics.get(name)) and (last := after.metrics.get(name))
    }
    summary = about.model_dump() | {
        "episodes": journal.episodes,
        "seconds": round(journal.seconds, 1),
        "before": {name: metric.value for name, metric in before.metrics.items()},
        "after": {name: metric.value for name, metric in after.metrics.items()},
        "probes": journal.probes,
        "updates": journal.updates,
    }
    write(folder / "training_summary.json", json.dumps(summary, indent=1))
    write(folder / "component_shift_summary.json", json.dumps({"format": 1, "components": shifts}, indent=1))
    curve, shift = folder / "reward_curve.png", folder / "component_shift.png"
    plots.reward_curve(journal).savefig(curve, dpi=130)
    plots.component_shift(shifts).savefig(shift, dpi=130)
    write_report(
        [folder / "before", folder / "after"],
        folder / "report.html",
        title="Before and after training",
        figures=[("Reward during training", curve), ("What changed, part by part", shift)],
    )
