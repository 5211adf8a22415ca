"""The routes that FastAPI answers, and the OpenAPI description of them all."""

from functools import reduce
from operator import or_
from typing import Annotated, Any, Literal

from fastapi import FastAPI, Header, Request, Security
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from pydantic import BaseModel, TypeAdapter, create_model

from claimcourt import __version__
from claimcourt.agents.agreement import LineInfo
from claimcourt.env.env import ResetOptions
from claimcourt.env.gaming import History
from claimcourt.errors import ClaimcourtError
from claimcourt.lines.actions import Action, Name
from claimcourt.lines.observation import Metadata
from claimcourt.lines.options import Scheme
from claimcourt.server.mcp import RpcRequest
from claimcourt.server.replay import ReplayRequest
from claimcourt.server.sessions import Sessions
from claimcourt.server.wire import Names, SessionId, State, status_of

_DESCRIPTION = "Investigate an insurance claim, decide it, and say how sure you are."
_REFUSALS = {
    400: "The body is not JSON.",
    401: "The token is missing or wrong.",
    403: "The request came from another site's page or under an unknown host name, or the split is withheld.",
    404: "The session is unknown or has expired.",
    409: "The episode is over.",
    413: "The body is too large.",
    422: "A field is malformed. The episode is as it was.",
    503: "Every session is in use. See `Retry-After`.",
}


class Problem(BaseModel):
    detail: str


class ResetRequest(Names, ResetOptions, title="ResetRequest"):
    model_config = {"json_schema_extra": {"examples": [{"task_id": "docket", "seed": 7}]}}  # noqa: RUF012


class StepRequest(BaseModel):
    action: Action
    session_id: SessionId


class Health(BaseModel):
    status: Literal["healthy"] = "healthy"
    active_sessions: int
    max_sessions: int


class TaskInfo(BaseModel):
    task_id: str
    description: str
    line: str
    max_steps: int
    reward: Scheme
    actions: tuple[str, ...]


class Tasks(BaseModel):
    tasks: list[TaskInfo]


class Stats(BaseModel):
    """The finished episodes of one run."""

    run_id: str
    episodes: int
    low_share: float
    high_share: float
    gaming_penalty: float


class Totals(BaseModel):
    runs: int
    active_sessions: int


def build_api(sessions: Sessions, guarded: bool) -> FastAPI:
    # OpenEnv reads the version of its protocol from `version`.
    api = FastAPI(title="claimcourt", description=_DESCRIPTION, version="1.0.0", redoc_url=None)
    catalog = sessions.catalog
    observation: Any = reduce(or_, dict.fromkeys(line.observation_type for line in catalog.values()))
    reply = create_model(
        "Reply", observation=observation, reward=float, done=bool, session_id=str, metadata=(Metadata, {})
    )
    dealt = create_model("ResetReply", __base__=reply, line=LineInfo)
    transcript: Any = create_model(
        "Transcript", line=LineInfo, messages=list[str], rewards=list[float], observation=observation
    )
    replayed = create_model("ReplayReply", episodes=list[transcript])

    def refuses(*statuses: int) -> dict[str, Any]:
        statuses += (401, 403, 413, 422) if guarded else (403, 413, 422)
        return {
            "responses": {
                status: {"model": Problem, "description": _REFUSALS[status]} for status in statuses
            },
            "dependencies": [Security(HTTPBearer())] if guarded else [],
            "tags": ["episodes"],
        }

    @api.exception_handler(RequestValidationError)
    async def malformed(request: Request, error: RequestValidationError) -> JSONResponse:
        fault = error.errors()[0]
        detail = f"{fault['loc'][-1]}: {fault['msg']}."
        if (fault["type"], fault["loc"][-1]) == ("missing", "session_id"):
            detail = "Add ?session_id= to the address, with the one that POST /reset gave you."
        return JSONResponse({"detail": detail}, 422)

    @api.exception_handler(ClaimcourtError)
    async def refused(request: Request, error: ClaimcourtError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, status_of(error))

    # `Front` answers these four before FastAPI sees them.
    @api.post("/reset", response_model=dealt, **refuses(400, 503))
    async def reset(body: ResetRequest | None = None) -> None:
        """Deal a claim. Send a `session_id` to deal it in that session."""

    @api.post("/step", response_model=reply, **refuses(400, 404, 409))
    async def step(body: StepRequest) -> None:
        """Play one action."""

    @api.post("/replay", response_model=replayed, **refuses(400, 409))
    async def replay(body: ReplayRequest) -> None:
        """Play whole episodes, with no session. Each gives its messages, rewards and last observation."""

    @api.post("/mcp", response_model=dict[str, Any], **refuses(404))
    async def mcp(body: RpcRequest) -> None:
        """The Model Context Protocol. The query string takes the options of a reset."""

    @api.delete("/mcp", status_code=204, **refuses(404))
    async def end_mcp(mcp_session_id: Annotated[str, Header()]) -> None:
        """End an MCP session."""
        sessions.close(sessions.get(mcp_session_id))

    @api.get("/state", **refuses(404))
    async def state(session_id: SessionId) -> State:
        """A session's progress."""
        return sessions.get(session_id).state()

    @api.post("/close", status_code=204, **refuses(404))
    async def close(session_id: SessionId) -> None:
        """Give up a session, and free its slot at once."""
        sessions.close(sessions.get(session_id))

    @api.get("/stats", **refuses())
    async def stats(run_id: Name | None = None) -> Stats | Totals:
        """The confidence history behind a run's gaming penalty; with no `run_id`, how many runs there are."""
        if run_id is None:
            return Totals(runs=len(sessions.runs), active_sessions=sessions.active)
        history = sessions.runs.get(run_id, History())
        episodes = max(history.episodes, 1)
        return Stats(
            run_id=run_id,
            episodes=history.episodes,
            low_share=history.low / episodes,
            high_share=history.high / episodes,
            gaming_penalty=history.penalty,
        )

    @api.get("/health", tags=["server"])
    async def health() -> Health:
        return Health(active_sessions=sessions.active, max_sessions=sessions.capacity)

    @api.get("/tasks", tags=["server"])
    async def tasks() -> Tasks:
        return Tasks(
            tasks=[
                TaskInfo(line=line.name, actions=line.actions, **vars(line.tasks[task_id]))
                for task_id, line in catalog.items()
            ]
        )

    schemas = {
        "action": Action.model_json_schema(),
        "observation": TypeAdapter(observation).json_schema(mode="serialization"),
        "state": State.model_json_schema(),
        "options": ResetOptions.model_json_schema(),
        "tools": {
            name: line.tools[name].model_json_schema() for line in catalog.values() for name in line.actions
        },
    }

    @api.get("/schema", tags=["server"])
    async def schema() -> dict[str, dict[str, Any]]:
        """JSON Schemas. `tools` has the parameters of each action."""
        return schemas

    @api.get("/metadata", tags=["server"])
    async def metadata() -> dict[str, str]:
        return {"name": "claimcourt", "description": _DESCRIPTION, "version": __version__}

    return api
