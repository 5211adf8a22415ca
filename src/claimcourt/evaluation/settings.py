"""What a run is asked to do, and the record of it that its folder keeps."""

import platform
import random
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from claimcourt import __version__
from claimcourt.env.episode import Episode
from claimcourt.lines.actions import Name
from claimcourt.lines.decisions import Escalate
from claimcourt.lines.options import (
    Cover,
    Detail,
    Difficulty,
    FraudType,
    Jurisdiction,
    Options,
    Scheme,
    Split,
)

EPISODES = 200
MAX_EPISODES = 1_000_000


class Claims(BaseModel):
    """Which claims are dealt, and how they are shown and scored."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    task: str = "docket"
    book: str | None = None
    episodes: Annotated[int, Field(ge=1, le=MAX_EPISODES)] | None = None
    """By default EPISODES, or the whole split of a table."""
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    split: Split = "test"
    salt: Name = ""
    detail: Detail = "full"
    manual: bool = False
    reward: Scheme | None = None
    fraud_type: FraudType | None = None
    coverage_type: Cover | None = None
    jurisdiction: Jurisdiction | None = None
    difficulty: Difficulty | None = None

    @field_validator("task", "book", mode="before")
    @classmethod
    def _may_be_a_path(cls, value: object) -> object:
        return str(value) if isinstance(value, Path) else value

    def options(self, task_id: str) -> Options:
        return Options(task_id=task_id, **self.model_dump(include=set(Options.model_fields) - {"seed"}))

    def seeds(self, size: int | None) -> Sequence[int]:
        """The seeds of the whole run. Where claims have no end, no two values of `seed` share one."""
        if size is None:
            first = self.seed * MAX_EPISODES
            return range(first, first + (self.episodes or EPISODES))
        rows = list(range(size))
        if self.seed:
            random.Random(self.seed).shuffle(rows)
        return sorted(rows[: self.episodes])


class Settings(Claims):
    """All that decides a run's results. How fast it goes, and over what transport, does not."""

    agent: str
    """The agent's name, for the record."""
    label: Name | None = None
    """What a report calls this run. By default, the agent's name."""
    shard: tuple[int, int] = (1, 1)
    weights: str | None = None
    """A hash of a trained folder's weights or a `py:` agent's module, which may change under one name."""
    mode: Literal["menu", "free"] | None = None
    endpoint: str | None = None
    """The host of an `openai:` agent: two servers may give different models one name."""
    native_tools: bool = False
    temperature: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None
    max_tokens: Annotated[int, Field(ge=1)] | None = None

    @field_validator("shard")
    @classmethod
    def _counted_from_one(cls, shard: tuple[int, int]) -> tuple[int, int]:
        """0/n is n/n, so the shards cover the run once whichever number a job array starts from."""
        index, count = shard
        if not 0 <= index <= count or count < 1:
            raise ValueError("should be i/n, with i from 1 to n")
        return index or count, count


class Manifest(BaseModel):
    """`run.json`: all that scoring needs beside the episodes, so that a folder stands alone."""

    model_config = ConfigDict(frozen=True)

    format: Literal[1] = 1
    settings: Settings
    versions: dict[str, str]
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
        """What two runs may differ in. A book or table counts by its content, wherever it lies."""
        return {
            **self.settings.model_dump(exclude={"label", "book"}),
            "task": self.task_id,
            "reward": self.scheme,
            "episodes": self.planned,
            "book or table": self.digest,
            "claimcourt version": self.versions["claimcourt"],
        }

    def difference(self, other: "Manifest", allowed: Sequence[str] = ()) -> str | None:
        """The first term, other than those `allowed`, in which the two differ."""
        theirs = other.terms()
        for name, ours in self.terms().items():
            if name not in allowed and ours != theirs[name]:
                return f"{name} ({ours!r} against {theirs[name]!r})"
        return None
