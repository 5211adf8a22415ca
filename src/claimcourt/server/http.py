"""`POST /reset` and `POST /step`. `api.py` describes them."""

from claimcourt.errors import ClaimcourtError
from claimcourt.server.call import Answer, Call
from claimcourt.server.sessions import Sessions
from claimcourt.server.wire import read_message, read_reset


async def reset(sessions: Sessions, call: Call) -> Answer:
    fields = {} if call.body.strip() in (b"", b"null") else read_message(call.body)
    options, names = read_reset(call.query | fields if call.scope["query_string"] else fields)
    session_id = names.session_id or names.episode_id or call.new_session_id
    return Answer(await sessions.reset(session_id, options, names.episode_id))


async def step(sessions: Sessions, call: Call) -> Answer:
    fields = read_message(call.body)
    session = sessions.get(fields.get("session_id") or call.query.get("session_id"))
    if "action" not in fields:
        raise ClaimcourtError('Send the action inside the body, as "action": {"action_type": ...}.')
    return Answer(await session.step(fields["action"]))
