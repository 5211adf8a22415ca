"""What a run is asked to do: which claims, and who plays them."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, field_validator

from claimcourt.agents import registry
from claimcourt.agents.access import named_host
from claimcourt.agents.game import Agent
from claimcourt.agents.identity import weights_digest
from claimcourt.agents.local.adapter_info import Mode, read_adapter_info
from claimcourt.agents.probabilities import MAX_SAMPLES
from claimcourt.env.env import ResetOptions
from claimcourt.env.own_reward import RewardName, is_own
from claimcourt.errors import ClaimcourtError
from claimcourt.inputs import validated
from claimcourt.lines.actions import Name
from claimcourt.lines.fraud.options import Cover, Difficulty, FraudType, Jurisdiction
from claimcourt.lines.options import Detail, Split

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
    reward: RewardName | None = None
    fraud_type: FraudType | None = None
    coverage_type: Cover | None = None
    jurisdiction: Jurisdiction | None = None
    difficulty: Difficulty | None = None

    @field_validator("task", "book", mode="before")
    @classmethod
    def _may_be_a_path(cls, value: object) -> object:
        return str(value) if isinstance(value, Path) else value

    def options(self, task_id: str) -> ResetOptions:
        """Under a reward of the user's own, episodes are played under the task's scheme and scored again."""
        apart = {"seed", "reward"} if is_own(self.reward) else {"seed"}
        return ResetOptions(
            task_id=task_id, **self.model_dump(include=ResetOptions.model_fields.keys() - apart)
        )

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
    """A hash of an `hf:` folder's weights or a `py:` agent's module, which may change under one name."""
    mode: Mode | None = None
    endpoint: str | None = None
    """The host of an `openai:` agent: two servers may give different models one name."""
    native_tools: bool = False
    temperature: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None
    max_tokens: Annotated[int, Field(ge=1)] | None = None
    logprobs: bool = False
    samples: Annotated[int, Field(ge=0, le=MAX_SAMPLES)] = 0

    @classmethod
    def of(cls, agent: str, base_url: str | None = None, **chosen: Any) -> "Settings":
        """As `claimcourt eval` has them: with the `weights`, `endpoint` and `detail` of the named agent."""
        known = {
            "agent": agent,
            "detail": registry.default_detail(agent),
            "weights": weights_digest(agent),
            "endpoint": named_host(base_url) if agent.startswith("openai:") else None,
        }
        return validated(cls, known | chosen)

    def load_agent(self, base_url: str | None = None, **options: Any) -> Agent:
        """The agent as these settings have it. They keep only an endpoint's host, so give its address again.

        `options` are any others of `registry.load_agent`.
        """
        if self.agent.startswith("openai:") and (host := named_host(base_url)) != self.endpoint:
            ours, theirs = (where or "the default endpoint" for where in (self.endpoint, host))
            raise ClaimcourtError(f"The run's agent is at {ours}, not at {theirs}; give the same --base-url.")
        own = self.model_dump(
            include={"mode", "native_tools", "temperature", "max_tokens", "logprobs", "samples"},
            exclude_defaults=True,
        )
        return registry.load_agent(self.agent, base_url=base_url, **own, **options)

    def located(self, run: Path) -> str:
        """The name that loads the agent of the folder `run`.

        A training run's `after` is of the adapter in whose folder it lies, whatever that is called by now.
        """
        if self.label == run.resolve().name == "after" and self.agent.startswith("hf:"):
            for folder in run.resolve().parents[:2]:
                if read_adapter_info(folder):
                    return f"hf:{folder}"
        return self.agent

    def with_weights(self, run: Path) -> "Settings":
        """With the `weights` of an `hf:` folder, where whoever loaded it gave none."""
        if self.weights or not self.agent.startswith("hf:"):
            return self
        return self.model_copy(update={"weights": weights_digest(self.located(run))})

    def names_same_agent(self, other: "Settings") -> bool:
        """A folder's name does not count, where its weights tell what it is."""
        folders = all(each.agent.startswith("hf:") and each.weights for each in (self, other))
        return folders or self.agent == other.agent

    @field_validator("shard")
    @classmethod
    def _counted_from_one(cls, shard: tuple[int, int]) -> tuple[int, int]:
        """0/n is n/n, so the shards cover the run once whichever number a job array starts from."""
        index, count = shard
        if not 0 <= index <= count or count < 1:
            raise ValueError("should be i/n, with i from 1 to n")
        return index or count, count
