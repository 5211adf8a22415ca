"""The record that a run's folder keeps of what it is a run of."""

import platform
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from claimcourt import __version__
from claimcourt.env.episode import Episode
from claimcourt.evaluation.settings import Settings
from claimcourt.lines.decisions import Escalate
from claimcourt.lines.options import Scheme


class Manifest(BaseModel):
    """`run.json`: all that scoring needs beside the episodes, so that a folder stands alone."""

    model_config = ConfigDict(frozen=True)

    format: Literal[1] = 1
    settings: Settings
    versions: dict[str, str]
    """Those that began the run."""
    line: str
    digest: str
    """The hash of the book or table."""
    task_id: str
    scheme: Scheme
    planned: int
    """The episodes of the whole run, over all of its shards."""
    max_steps: int
    is_slice: bool
    needs_confidence: bool
    forbids_high: bool
    can_refer: bool
    code: str | None = None
    """The hash of a Python agent's own source, where that is known."""

    @classmethod
    def of(cls, settings: Settings, episode: Episode) -> "Manifest":
        """`episode` is any one of the run's."""
        line, task, options = episode.line, episode.task, episode.options
        if settings.task != task.task_id and Path(settings.task).is_dir():
            settings = settings.model_copy(update={"task": str(Path(settings.task).resolve())})
        return cls(
            settings=settings,
            versions={"claimcourt": __version__, "python": platform.python_version()},
            line=line.name,
            digest=line.digest,
            task_id=task.task_id,
            scheme=episode.scheme,
            planned=len(settings.seeds(line.size(options.split))),
            max_steps=task.max_steps,
            is_slice=task.is_slice or options.narrows,
            needs_confidence=task.needs_confidence,
            forbids_high=task.forbids_high,
            can_refer=Escalate.name in line.tools,
        )

    def terms(self) -> dict[str, Any]:
        """What two runs may differ in. A book or table counts by its content, wherever it lies.

        The release is not among them: `tests/test_stored.py` holds every release to the same claims.
        """
        return {
            **self.settings.model_dump(exclude={"label", "book"}),
            "task": self.task_id,
            "reward": self.scheme,
            "episodes": self.planned,
            "book or table": self.digest,
        }

    def difference(self, other: "Manifest", allowed: Sequence[str] = ()) -> str | None:
        """The first term, other than those `allowed`, in which the two differ."""
        theirs = other.terms()
        for name, ours in self.terms().items():
            if name not in allowed and ours != theirs[name]:
                changed = ": the adapter or the agent's file has changed" * (name == "weights")
                return f"{name} ({ours!r} against {theirs[name]!r}{changed})"
        if "code" not in allowed and self.code and other.code and self.code != other.code:
            return "the agent's code"
        return None
