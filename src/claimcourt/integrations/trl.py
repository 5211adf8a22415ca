"""Claims for TRL's stock `GRPOTrainer`, through `environment_factory`."""

import inspect
from collections.abc import Callable
from typing import Any

from claimcourt.agents.conversation import ReplyHandler
from claimcourt.agents.parser import parse_call
from claimcourt.agents.prompt import describe, system_prompt, tool_schemas
from claimcourt.env.own_reward import RewardFailed
from claimcourt.errors import needs_extra
from claimcourt.evaluation.dealer import Dealer

with needs_extra("train"):
    from datasets import Dataset

_TYPES = {"string": str, "number": float, "integer": int, "boolean": bool, "object": dict, "array": list}


class Court:
    """One rollout's environment. A subclass adds the tools: TRL offers a model every other public method."""

    _dealer: Dealer

    def reset(self, seed: int, **row: Any) -> str:
        self._failed: RewardFailed | None = None
        self._handler = ReplyHandler(self._dealer.game(seed))
        return self._handler.game.intake

    def get_reward(self) -> float:
        """The episode's score. A rollout that stopped before it decided gets the worst."""
        if self._failed:
            raise self._failed
        game = self._handler.game
        if not game.done:
            game.abandon()
        return game.observation.metadata["score"]


def grpo_environment(**claims: Any) -> tuple[Dataset, type[Court]]:
    """A `train_dataset` and its `environment_factory`. `claims` are the options of `claimcourt eval`.

    By default they come from `train`, and are scored by `expected` where the task has a book.
    """
    dealer = Dealer.of(**{"split": "train", "episodes": 10_000} | claims).for_training()
    line = dealer.line
    system = system_prompt(line, dealer.options.detail, native_tools=True)
    # TRL appends the intake to the empty message.
    prompt = [{"role": "system", "content": system}, {"role": "user", "content": ""}]
    dataset = Dataset.from_dict({"prompt": [prompt] * len(dealer.seeds), "seed": list(dealer.seeds)})
    tools = {tool["function"]["name"]: _method(**tool["function"]) for tool in tool_schemas(line)}
    return dataset, type("Court", (Court,), {"_dealer": dealer, **tools})


def _method(name: str, description: str, parameters: dict[str, Any]) -> Callable[..., str]:
    """A tool with the signature and Google-style docstring from which Transformers writes its schema."""

    def method(self: Court, /, **arguments: Any) -> str:
        try:
            return self._handler.play({"name": name, "arguments": arguments}, parse_call)
        except RewardFailed as error:  # TRL shows a tool's exception to the model, and trains on
            self._failed = error
            raise

    fields, slot = parameters["properties"], inspect.Parameter
    hints = {field: _TYPES.get(schema.get("type"), str) for field, schema in fields.items()}
    slots = [
        slot(
            field,
            slot.KEYWORD_ONLY,
            annotation=hint,
            default=slot.empty if field in parameters["required"] else None,
        )
        for field, hint in hints.items()
    ]
    rows = "".join(f"\n    {field}: {describe(schema)}" for field, schema in fields.items())
    method.__name__, method.__annotations__ = name, hints
    method.__doc__ = f"{description or name}\n\nArgs:{rows}" if rows else description or name
    method.__dict__["__signature__"] = inspect.Signature([slot("self", slot.POSITIONAL_ONLY), *slots])
    return method
