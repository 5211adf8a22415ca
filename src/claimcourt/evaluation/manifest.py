"""The record that a run's folder keeps of what it is a run of."""

import platform
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, model_validator

from claimcourt import __version__
from claimcourt.agents.identity import Identity
from claimcourt.env.episode import Episode
from claimcourt.env.own_reward import RewardSource, source_of_reward
from claimcourt.evaluation.origin import Origin
from claimcourt.evaluation.settings import Settings
from claimcourt.evaluation.texts import texts_digests
from claimcourt.lines.decisions import Escalate
from claimcourt.lines.options import Scheme

TABLE = "table"
"""The name of the line of imported tables, whose module needs an extra."""


class Manifest(BaseModel):
    """`run.json`: all that scoring needs beside the episodes, so that a folder stands alone."""

    model_config = ConfigDict(frozen=True)

    format: Literal[1, 2] = 2
    settings: Settings
    versions: dict[str, str]
    """Those that began the run."""
    line: str
    edition: int = 1
    digest: str
    """The hash of the book or table."""
    texts: dict[int, str] = {}
    """The hash of the wording of so many claims. Format 1 has none."""
    task_id: str
    scheme: Scheme | Literal["own"]
    own_reward: RewardSource | None = None
    planned: int
    """The episodes of the whole run, over all of its shards."""
    max_steps: int
    is_slice: bool
    needs_confidence: bool
    forbids_high: bool
    can_refer: bool
    identity: Identity = Identity()
    origin: Origin | None = None

    @property
    def training_seed(self) -> int | None:
        return self.origin.seeds[0] if self.origin else None

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, stored: Any) -> Any:
        """Of an agent's identity, it kept the `code` alone."""
        if isinstance(stored, dict) and stored.get("format") == 1:
            return {"identity": {"code": stored.get("code")}} | stored
        return stored

    @classmethod
    def of(cls, settings: Settings, episode: Episode) -> "Manifest":
        """`episode` is any one of the run's."""
        line, task, options = episode.line, episode.task, episode.options
        if settings.task != task.task_id and Path(settings.task).is_dir():
            settings = settings.model_copy(update={"task": str(Path(settings.task).resolve())})
        own = source_of_reward(settings.reward)
        return cls(
            settings=settings,
            versions={"claimcourt": __version__, "python": platform.python_version()},
            line=line.name,
            edition=line.edition,
            digest=line.digest,
            texts=texts_digests(line, options, settings),
            task_id=task.task_id,
            scheme="own" if own else episode.scheme,
            own_reward=own,
            planned=len(settings.seeds(line.size(options.split))),
            max_steps=task.max_steps,
            is_slice=task.is_slice or options.narrows,
            needs_confidence=task.needs_confidence,
            forbids_high=task.forbids_high,
            can_refer=Escalate.name in line.tools,
        )

    def terms(self) -> dict[str, Any]:
        """What a run is of, as a report lists it. A book or table counts by its content, wherever it lies.

        The release is not among them: `tests/test_stored.py` holds each edition to the same claims.
        """
        return {
            **self.settings.model_dump(exclude={"label", "book"}),
            "task": self.task_id,
            "reward": self.own_reward.name if self.own_reward else self.scheme,
            "the reward's code": self.own_reward and self.own_reward.digest,
            "episodes": self.planned,
            "book or table": self.digest,
            "edition": self.edition,
            "step limit": self.max_steps,
            "served by": self.identity.served_by,
        }

    def difference(self, other: "Manifest", allowed: Sequence[str] = ()) -> str | None:
        """The first thing in which two runs differ, in words. The one place where runs are told apart.

        `allowed` names the terms that may differ. With `agent` goes all of its identity.
        """
        if self.line == other.line and self.edition != other.edition:
            return (
                f"the edition of the {self.line} line ({self.edition} against {other.edition}), "
                "and each edition deals other claims for the same seeds"
            )
        ours, theirs, skipped = self.terms(), other.terms(), {*allowed, *self._idle(other)}
        for name in ours:
            if name not in skipped and ours[name] != theirs[name]:
                changed = ": the model or the agent's file has changed" * (name == "weights")
                return f"{name} ({ours[name]!r} against {theirs[name]!r}{changed})"
        same_sample = all(ours[name] == theirs[name] for name in ("detail", "seed"))
        if same_sample and any(digest != other.texts.get(n, digest) for n, digest in self.texts.items()):
            return "wording (the task's texts have changed)"
        if "agent" in allowed:
            return None
        return self.identity.difference(other.identity, any_host="endpoint" in allowed)

    def _idle(self, other: "Manifest") -> Iterator[str]:
        """The terms that say nothing about whether these two are one run."""
        yield "served by"  # `Identity` compares it, once it is known
        if self.line == other.line == TABLE:
            yield "task"  # only the name of the table's folder
        if self.settings.names_same_agent(other.settings):
            yield "agent"
        if any(each.format == 1 and not each.settings.weights for each in (self, other)):
            yield "weights"  # it kept none for a whole model
