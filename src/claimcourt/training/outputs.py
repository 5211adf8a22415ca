"""The summaries, plots and report of a finished run."""

import json
from collections.abc import Sequence
from pathlib import Path

from claimcourt.evaluation import store
from claimcourt.evaluation.metrics import Summary
from claimcourt.evaluation.report import Figures, write_report
from claimcourt.saving import write
from claimcourt.training import plots
from claimcourt.training.folder import TrainingManifest
from claimcourt.training.history import TrainingHistory
from claimcourt.training.seen import share_seen


def write_outputs(
    folder: Path,
    manifest: TrainingManifest,
    history: TrainingHistory,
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
    tested = store.records([folder / "after"], store.read_manifest(folder / "after"))
    seen = share_seen(tested, history.transcripts) if history.transcripts else None
    summary = manifest.model_dump() | {
        "test_claims": {"before": before.episodes.attempted, "after": after.episodes.attempted},
        "test_transcripts_seen": seen,
        "episodes": history.episodes,
        "seconds": round(history.seconds, 1),
        "before": {name: metric.value for name, metric in before.metrics.items()},
        "after": {name: metric.value for name, metric in after.metrics.items()},
        "probes": history.probes,
        "updates": history.updates,
    }
    write(folder / "training_summary.json", json.dumps(summary, indent=1))
    write(folder / "component_shift_summary.json", json.dumps({"format": 1, "components": shifts}, indent=1))
    curve, shift = folder / "reward_curve.png", folder / "component_shift.png"
    plots.reward_curve(history).savefig(curve, dpi=180)
    plots.component_shift(shifts).savefig(shift, dpi=180)
    remarks = (
        []
        if seen is None
        else [f"{seen:.0%} of the test transcripts were seen in this run's training, word for word."]
    )
    figures = [("Reward during training", curve), ("What changed, part by part", shift)]
    write_task_report(folder, before, after, figures, remarks)


def write_task_report(
    folder: Path, before: Summary, after: Summary, figures: Figures = (), remarks: Sequence[str] = ()
) -> None:
    """A comparison is on the claims that both runs played, so a short `before` is told in a sentence."""
    runs = [folder / "before", folder / "after"]
    if (few := before.episodes.attempted) < after.episodes.attempted:
        name = "skill" if "skill" in before.metrics else "reward"
        remarks = [
            f"Before training, its {name} on the first {few} claims was {before.metrics[name].value:.2f}.",
            *remarks,
        ]
        del runs[0]
    write_report(
        runs, folder / "report.html", title="Before and after training", figures=figures, remarks=remarks
    )
