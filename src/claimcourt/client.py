"""OpenEnv's client, with claimcourt's types."""

from collections.abc import Mapping
from typing import Any

from claimcourt.agents.remote import authorization, read_observation
from claimcourt.errors import needs_extra
from claimcourt.lines.actions import Action
from claimcourt.lines.observation import Observation
from claimcourt.server.wire import State

with needs_extra("openenv"):
    from openenv.core.client_types import StepResult
    from openenv.core.env_client import EnvClient


class Client(EnvClient[Action | Mapping[str, Any], Observation, State]):
    """One session over a WebSocket: `with Client(url) as env`, or `async with` and `await`.

    `token` defaults to CLAIMCOURT_TOKEN. Other settings are those of OpenEnv's `EnvClient`.
    """

    def __init__(self, base_url: str | None = None, *, token: str | None = None, **settings: Any) -> None:
        settings["headers"] = authorization(token) | (settings.get("headers") or {})
        # A model that generates on the event loop would miss the pong, and lose its session.
        settings.setdefault("websocket_ping_timeout_s", None)
        super().__init__(base_url, **settings)

    def _step_payload(self, action: Action | Mapping[str, Any]) -> dict[str, Any]:
        return action.model_dump(mode="json") if isinstance(action, Action) else dict(action)

    def _parse_result(self, payload: dict[str, Any]) -> StepResult[Observation]:
        observation = read_observation(payload["observation"])
        return StepResult(observation, observation.reward, observation.done, dict(observation.metadata))

    def _parse_state(self, payload: dict[str, Any]) -> State:
        return State.model_validate(payload)
