"""`POST /replay`: whole episodes in one request. It keeps nothing, so it takes no session."""

import asyncio
from typing import Annotated, Any

from pydantic import BaseModel, Field

from claimcourt.agents.agreement import Transcript, line_info
from claimcourt.agents.replay import MAX_EPISODES
from claimcourt.env.env import ResetOptions
from claimcourt.env.episode import Episode
from claimcourt.errors import ClaimcourtError
from claimcourt.inputs import validated
from claimcourt.lines.actions import Action
from claimcourt.server.call import Answer, Call
from claimcourt.server.sessions import Sessions
from claimcourt.server.wire import read_message


class Script(BaseModel):
    """A claim, and the actions to play on it. The options need a `seed`, and take no `run_id`."""

    options: ResetOptions
    actions: list[Action] = []


class ReplayRequest(BaseModel):
    episodes: Annotated[list[Script], Field(max_length=MAX_EPISODES)]


async def post(sessions: Sessions, call: Call) -> Answer:
    played: list[dict[str, Any]] = []
    for script in validated(ReplayRequest, read_message(call.body), "Bad replay").episodes:
        played.append(_play(sessions, script)._asdict())
        await asyncio.sleep(0)  # or other clients would wait for the whole request
    return Answer({"episodes": played})


def _play(sessions: Sessions, script: Script) -> Transcript:
    options, line = script.options, sessions.offered(script.options)
    if options.seed is None or options.run_id is not None:
        raise ClaimcourtError("An episode to replay needs a seed, and takes no run_id.")
    episode = Episode(line, options, options.seed)
    seen = [episode.observation]
    for action in script.actions:
        if line.waits(action.action_type):
            raise ClaimcourtError(f"Here a model answers {action.action_type}, so play it with POST /step.")
        seen.append(episode.step(action))
    return Transcript(line_info(line), [o.message for o in seen], [o.reward for o in seen], seen[-1])
