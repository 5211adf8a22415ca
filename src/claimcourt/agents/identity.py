"""What an agent is, as against what it is called: a name may stay while the model behind it changes."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from claimcourt.agents.game import Agent, Game
from claimcourt.agents.local.adapter_info import read_adapter_info
from claimcourt.errors import ClaimcourtError, quoted
from claimcourt.inputs import read_stored
from claimcourt.plugins import import_object, module_digest

_ADAPTER, _ADAPTER_CONFIG = "adapter_model.safetensors", "adapter_config.json"
_WEIGHTS = ("*.safetensors", "pytorch_model*.bin")
_CONFIGS = ("*config.json", "chat_template.*", "tokenizer.*", "*token*.json", "vocab.*", "merges.txt")
_IN_WORDS = {
    "code": "the agent's code",
    "setup": "the model's setup (its base model, configuration or tokenizer)",
    "path": "the path of the endpoint's address",
    "request": "request (the fields sent with each conversation)",
}


class _AdapterConfig(BaseModel):
    """What decides how an adapter's weights act. PEFT's other keys change with its version."""

    base_model_name_or_path: str | None = None
    lora_alpha: float | None = None
    alpha_pattern: dict[str, float] | None = None
    use_rslora: bool = False


class Identity(BaseModel):
    """What an agent shows of itself once it is loaded, or has played. None is not known, and matches any."""

    model_config = ConfigDict(frozen=True)

    code: str | None = None
    """The hash of a Python agent's own source."""
    setup: str | None = None
    """The hash of all else that an `hf:` folder's weights are played with."""
    host: str | None = None
    path: str | None = None
    """The hash of the rest of an endpoint's address. Like `request`, it may hold a key."""
    request: str | None = None
    """The hash of the fields that an endpoint is sent beside the conversation."""
    served_by: str | None = None
    """The model that an endpoint's replies name."""

    @classmethod
    def of(cls, name: str, agent: Agent) -> "Identity":
        if isinstance(agent, Identified):
            return agent.identity
        folder = _folder(name)
        return cls(code=getattr(agent, "digest", None), setup=folder and _setup_digest(folder))

    def difference(self, other: "Identity", *, any_host: bool = False) -> str | None:
        """The first thing that both know, and in which they differ."""
        for name, ours in self:
            theirs = getattr(other, name)
            if ours and theirs and ours != theirs and not (any_host and name == "host"):
                subject = "the endpoint's host" if name == "host" else "the model that answers"
                return _IN_WORDS.get(name) or f"{subject} ({quoted(ours)} against {quoted(theirs)})"
        return None

    def with_known(self, other: "Identity") -> "Identity":
        return self.model_copy(update=other.model_dump(exclude_none=True))

    def after(self, game: Game) -> "Identity":
        """This identity, with the model that played `game`. Refuses any other than the one already known."""
        if game.failure or game.served_by in (None, self.served_by):
            return self
        if self.served_by:
            raise ClaimcourtError(
                f"The endpoint now answers as {quoted(game.served_by)}, and the run is of "
                f"{quoted(self.served_by)}; serve that model again, or evaluate this one in another folder."
            )
        return self.model_copy(update={"served_by": game.served_by})


class Identified(ABC):
    """An agent that knows what it is, where its name and its files do not tell."""

    @property
    @abstractmethod
    def identity(self) -> Identity: ...


def weights_digest(name: str) -> str | None:
    """Identifies the weights in an `hf:` folder, or the module of a `py:` agent, wherever they lie."""
    if folder := _folder(name):
        return _files_digest(_matching(folder, [_ADAPTER]) or _matching(folder, _WEIGHTS))
    kind, _, target = name.partition(":")
    return module_digest(import_object(target, fresh=True)) if kind == "py" and target else None


def _folder(name: str) -> Path | None:
    kind, _, target = name.partition(":")
    return Path(target) if kind == "hf" and target and Path(target).is_dir() else None


def _setup_digest(folder: Path) -> str:
    info = read_adapter_info(folder)
    played = info and (info.mode, info.qlora, [prompt.text for prompt in info.prompts])
    if not (folder / _ADAPTER_CONFIG).is_file():
        return hash_of(played, _files_digest(_matching(folder, _CONFIGS)))
    config = read_stored(folder / _ADAPTER_CONFIG, _AdapterConfig)
    base = config.base_model_name_or_path
    if base and Path(base).is_dir():
        base = _files_digest(_matching(Path(base), [*_WEIGHTS, *_CONFIGS]))
    return hash_of(played, base, config.model_dump(exclude={"base_model_name_or_path"}))


def _matching(folder: Path, patterns: Iterable[str]) -> list[Path]:
    return sorted({path for pattern in patterns for path in folder.glob(pattern) if path.is_file()})


def _files_digest(paths: list[Path]) -> str | None:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            while chunk := file.read(2**20):
                digest.update(chunk)
    return digest.hexdigest()[:16] if paths else None


def hash_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:16]
