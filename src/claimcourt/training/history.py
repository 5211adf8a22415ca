"""What a run has done so far, and its checkpoint."""

from dataclasses import asdict, dataclass, field
from io import BytesIO
from pathlib import Path
from typing import Any, Literal
from zipfile import BadZipFile, ZipFile

import torch
from peft import get_peft_model_state_dict, set_peft_model_state_dict

from claimcourt.errors import ClaimcourtError
from claimcourt.saving import replacing
from claimcourt.training.recipe import Recipe

Phase = Literal["imitation", "grpo"]

CHECKPOINT = "checkpoint.pt"
_LEARNED = ".learned"
"""Left by the first checkpoint, so that its loss shows even in a run that has not finished."""
_SIGNS_OF_LEARNING = (_LEARNED, "after", "training_summary.json")


@dataclass
class TrainingHistory:
    episodes: int = 0
    seconds: float = 0.0
    updates: list[dict[str, Any]] = field(default_factory=list)
    """For each: its phase, the episodes and seconds by its end, and its loss or rewards."""
    probes: list[dict[str, Any]] = field(default_factory=list)
    """Greedy play on a fixed set of training claims, now and then."""
    difficulty: dict[str, float] = field(default_factory=dict)
    """The recent loss of each drill."""
    transcripts: list[str] | None = field(default_factory=list)
    """The fingerprint of each distinct one that it has been trained on. Format 1 kept none."""

    def progress(self, recipe: Recipe) -> float:
        """The share of the budget that is spent."""
        return (
            self.seconds / (60 * recipe.minutes) if recipe.minutes else self.episodes / (recipe.episodes or 1)
        )

    def count(self, phase: Phase) -> int:
        return sum(update["phase"] == phase for update in self.updates)


def save_checkpoint(folder: Path, history: TrainingHistory, model: Any, rest: dict[str, Any]) -> None:
    """One file, swapped in whole, so that the weights and the history always agree."""
    weights = get_peft_model_state_dict(model, save_embedding_layers=False)
    state = {"format": 2, "journal": asdict(history), "weights": weights, **rest}
    whole = BytesIO()  # torch's writer would hide a full disk behind an error of its own
    torch.save(state, whole)
    with replacing(folder / CHECKPOINT) as file:
        file.write(whole.getbuffer())
    (folder / _LEARNED).touch()


def load_checkpoint(folder: Path, model: Any) -> tuple[TrainingHistory, dict[str, Any]]:
    """Put the saved weights into `model`, and give the history and all else that was saved."""
    if not (folder / CHECKPOINT).exists():
        return TrainingHistory(), {}
    state = torch.load(folder / CHECKPOINT, map_location="cpu", weights_only=True)
    set_peft_model_state_dict(model, state.pop("weights"))
    return TrainingHistory(**{"transcripts": None} | state.pop("journal")), state


def check_checkpoint(folder: Path) -> None:
    """Refuse a run that has learned and cannot be taken up: it would begin again, over its own adapter."""
    path = folder / CHECKPOINT
    if path.exists():
        fault = None if _is_whole(path) else "is damaged"
    else:
        fault = "is gone" if any((folder / sign).exists() for sign in _SIGNS_OF_LEARNING) else None
    if fault:
        raise ClaimcourtError(
            f"{path} {fault}, so the run cannot resume; its adapter is kept, and "
            f"`--model {folder}` with a new --out trains it further."
        )


def _is_whole(checkpoint: Path) -> bool:
    """A checkpoint is a zip file, whose checksums torch writes and never reads."""
    try:
        with ZipFile(checkpoint) as archive:
            return archive.testzip() is None
    except (BadZipFile, EOFError):
        return False
