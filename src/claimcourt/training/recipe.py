"""All that decides what a training run learns."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue, model_validator

from claimcourt.agents.local.adapter_info import Mode, read_adapter_info
from claimcourt.agents.local.device import best_device
from claimcourt.agents.local.model import is_adapter
from claimcourt.env.catalog import Catalog
from claimcourt.env.own_reward import RewardName
from claimcourt.lines.options import Detail

CPU_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
GPU_MODEL = "Qwen/Qwen2.5-0.5B-Instruct"
DEFAULT_EPISODES = 8000
MODE_DEFAULTS: dict[str, dict[str, Any]] = {
    # GRPO would spend nearly all of its time reading papers and not learning.
    "notes": {"episodes": 14_400, "layers": None, "imitation": 1.0, "imitation_rate": 1e-3},
    # A demonstration is a whole book.
    "quotes": {"layers": None, "imitation": 1.0, "demonstrations": 4, "imitation_rate": 2e-3},
}
EXACT_DEFAULTS = {"temperature": 0.0, "grpo_rate": 2e-3}
"""With exact advantages every move has its price, so nothing is gained by trying one."""
BOOK_EPISODES = {"books_easy": 3600, "books_medium": 5200, "books_hard": 5200}
"""The tasks that are learned in quotes mode, and the episodes of each."""
GRPO_SETTINGS = ("reward", "scale_rewards", "groups", "generations", "temperature", "grpo_rate", "grpo")
"""Whoever sets one of these means plain GRPO, unless they also name the advantages."""

Count = Annotated[int, Field(ge=1)]
Positive = Annotated[float, Field(gt=0)]


class Recipe(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    model: str = CPU_MODEL
    """A hub name, a model folder, or an earlier run's folder to go on from."""
    tasks: tuple[str, ...] = Field(("docket",), min_length=1)
    book: str | None = None
    minutes: Positive | None = None
    episodes: Count | None = None
    imitation: Annotated[float, Field(ge=0, le=1)] = 0.6
    """The share of the minutes or episodes that goes to imitation. GRPO has the rest."""
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    detail: Detail = "brief"
    mode: Mode = "menu"
    curriculum: bool = False
    eval_episodes: Annotated[int, Field(ge=1, le=1_000_000)] = 400

    rank: Count = 16
    layers: Count | None = 8
    """How many of the top blocks are adapted; None is all."""
    qlora: bool = False

    demonstrations: Count = 16
    """In one update of imitation."""
    drill_tokens: Count = 700
    """In notes mode, the length of the drills of reading and comparing in each such update."""
    imitation_rate: Positive = 3e-3

    reward: RewardName | None = None
    """By default `expected`, or the task's own where it has no book."""
    advantages: Literal["group", "exact"] = "group"
    """An episode's reward against its group's, or the exact price of every move that was open."""
    scale_rewards: bool = False
    """Divide advantages by the group's deviation, as TRL does. It teaches overconfidence."""
    groups: Count = 16
    generations: Annotated[int, Field(ge=2)] = 8
    temperature: Annotated[float, Field(ge=0)] = 0.5
    """Below 1, so that GRPO improves nearly the policy that greedy decoding will play."""
    grpo_rate: Positive = 1e-4
    grpo: dict[str, JsonValue] = {}
    """Settings of TRL's `GRPOConfig`, over those that follow from the rest."""

    @model_validator(mode="before")
    @classmethod
    def _fill_in_defaults(cls, given: dict[str, Any]) -> dict[str, Any]:
        if given.get("minutes") is not None and given.get("episodes") is not None:
            raise ValueError("give minutes or episodes, not both")
        if is_adapter(str(given.get("model"))) and (fixed := given.keys() & {"rank", "layers"}):
            raise ValueError(f"{min(fixed)} was fixed when {given['model']} was first trained")
        tasks = given.get("tasks", ("docket",))
        tasks = list(map(str, tasks)) if isinstance(tasks, (list, tuple)) else []  # pydantic refuses the rest
        chosen = _mode_and_detail(given, tasks) | given
        defaults = {"episodes": DEFAULT_EPISODES, **MODE_DEFAULTS.get(str(chosen["mode"]), {})}
        if chosen["mode"] == "quotes":
            defaults["episodes"] = max(filter(None, map(BOOK_EPISODES.get, tasks)), default=DEFAULT_EPISODES)
        in_brief = chosen["detail"] == "brief" and chosen["mode"] == "menu"
        if in_brief and _are_dockets(tasks) and not any(map(given.get, GRPO_SETTINGS)):
            defaults["advantages"] = "exact"
        if (defaults | given).get("advantages") == "exact":
            defaults |= EXACT_DEFAULTS
        if given.get("minutes") is not None:
            del defaults["episodes"]
        return defaults | chosen

    @model_validator(mode="after")
    def _suit_the_mode_and_the_advantages(self) -> "Recipe":
        if self.mode == "quotes" and self.imitation < 1:
            raise ValueError("quotes mode learns by imitation alone; for GRPO, give --mode menu or free")
        if self.advantages == "group":
            if not self.temperature:
                raise ValueError("a group's episodes are all alike at temperature 0")
        elif self.mode not in ("menu", "notes"):
            raise ValueError("exact advantages need menu or notes mode")
        elif self.reward not in (None, "expected") or self.scale_rewards:
            raise ValueError("exact advantages are those of the expected reward, unscaled")
        return self


def _mode_and_detail(given: dict[str, Any], tasks: list[str]) -> dict[str, Any]:
    """Those of the run that is gone on from, or else those that suit the tasks and the machine."""
    found = {"model": GPU_MODEL, "detail": "full"} if best_device().type == "cuda" else {"detail": "brief"}
    if info := read_adapter_info(Path(given.get("model", CPU_MODEL))):
        found |= info.model_dump(include={"detail", "qlora"})
        if info.mode == "free" or given.get("detail", info.detail) == info.detail:
            return found | {"mode": info.mode}
    if BOOK_EPISODES.keys() >= set(tasks) and given.get("imitation", 1) == 1:
        return found | {"mode": "quotes", "detail": "brief"}
    has_papers = (found | given)["detail"] == "full" and _are_dockets(tasks)
    return found | {"mode": "notes" if has_papers else "menu"}


def _are_dockets(tasks: list[str]) -> bool:
    """Whether all are shipped tasks whose claims come from a book, and have papers."""
    return set(tasks) <= {
        task
        for task, line in Catalog().items()
        if line.questions and "expected" in line.schemes(line.tasks[task])
    }
