"""A real OpenAI-compatible server on a free loopback port, whose model is a function or a script.

    with Endpoint([RATE_LIMITED, "no idea", APPROVE], delay=0.2) as endpoint:
        EndpointAgent("mock", base_url=endpoint.url)

A script is played in order, and its last reply repeats. A function is given each request's body.
A reply is text, an action (sent as JSON text), or a `Reply`.
"""

import asyncio
import json
import threading
from dataclasses import dataclass
from itertools import chain, repeat

from aiohttp import web


@dataclass(frozen=True)
class Reply:
    content: object = None
    calls: tuple = ()
    """Native tool calls, each (name, arguments)."""
    finish_reason: str = "stop"
    status: int = 200
    delay: float = 0.0
    body: str | None = None
    """Sent as it is, in place of a completion."""
    model: str | None = None
    """The name that the reply gives itself. By default, the one asked for."""
    fields: dict | None = None
    """More of the message, such as `reasoning_content`."""


def error(status, message, **more):
    return Reply(status=status, body=json.dumps({"error": {"message": message, **more}}))


APPROVE = {"action_type": "approve_claim", "confidence": 0.8}
RATE_LIMITED = Reply(status=429)
SERVER_ERROR = Reply(status=500)
SILENCE = Reply(delay=3600)
EMPTY = Reply("")
CUT_OFF = Reply('{"action_type": "approve_claim", "confidence": 0.', finish_reason="length")
PROMPT_TOKENS, COMPLETION_TOKENS = 100, 10
_AT_ONCE = {"retry-after-ms": "1"}  # the client honours this header, so its retries take no time


def by_turn(*replies):
    """A model that gives the same replies in every conversation, repeating the last."""

    def model(body):
        turn = sum(message["role"] == "assistant" for message in body["messages"])
        return replies[min(turn, len(replies) - 1)]

    return model


def reasoning_model(model):
    """`model`, refusing what OpenAI's and Azure's reasoning models refuse."""

    def strict(body):
        if "max_tokens" in body:
            refusal = "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
            return error(400, f"Unsupported parameter: {refusal}")
        if body.get("temperature", 1) != 1:
            return error(400, f"Unsupported value: 'temperature' does not support {body['temperature']}.")
        return model(body)

    return strict


class Endpoint:
    """With a `key`, any other is refused. Records `requests`, `headers`, `queries`, and the `peak` load."""

    def __init__(self, model=(APPROVE,), *, delay=0.0, key=None, record=True, path="/v1"):
        script = None if callable(model) else chain(model, repeat(model[-1]))
        self.model = model if script is None else lambda body: next(script)
        self.delay, self.key, self.record, self.path = delay, key, record, path
        self.requests, self.headers, self.queries = [], [], []
        self.served = self.in_flight = self.peak = 0

    def __enter__(self):
        app = web.Application(client_max_size=2**26)
        app.router.add_post(f"{self.path}/chat/completions", self._complete)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.01)
        self._loop = asyncio.new_event_loop()
        self._loop.run_until_complete(self._runner.setup())
        self._loop.run_until_complete(web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start())
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}{self.path}"
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *exception):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _complete(self, request):
        body, authorization = await request.json(), request.headers.get("Authorization")
        self.served += 1
        if self.record:
            self.requests.append(body)
            self.headers.append(request.headers)
            self.queries.append(dict(request.query))
        if self.key and authorization != f"Bearer {self.key}":
            return _error(401, f"Incorrect API key provided: {authorization}")
        reply = self.model(body)
        if not isinstance(reply, Reply):
            reply = Reply(reply if isinstance(reply, str) else json.dumps(reply))
        self.in_flight += 1
        self.peak = max(self.peak, self.in_flight)
        try:
            await asyncio.sleep(self.delay + reply.delay)
        finally:
            self.in_flight -= 1
        if reply.body is not None:
            return web.json_response(text=reply.body, status=reply.status, headers=_AT_ONCE)
        if reply.status != 200:
            return _error(reply.status, "The mock was told to fail")
        completion = _completion(reply, body["model"], self.served)
        if not body.get("stream"):
            return web.json_response(completion, headers=_AT_ONCE)
        completion["choices"][0]["delta"] = completion["choices"][0].pop("message")
        chunk = json.dumps(completion | {"object": "chat.completion.chunk"})
        return web.Response(text=f"data: {chunk}\n\ndata: [DONE]\n\n", content_type="text/event-stream")


def _error(status, message):
    return web.json_response({"error": {"message": message}}, status=status, headers=_AT_ONCE)


def _completion(reply, model, number):
    message = {"role": "assistant", "content": reply.content, **(reply.fields or {})}
    if reply.calls:
        message["tool_calls"] = [
            {
                "id": f"call_{number}_{i}",
                "type": "function",
                "function": {"name": name, "arguments": sent if isinstance(sent, str) else json.dumps(sent)},
            }
            for i, (name, sent) in enumerate(reply.calls)
        ]
    return {
        "id": f"chatcmpl-{number}",
        "object": "chat.completion",
        "created": 0,
        "model": model if reply.model is None else reply.model,
        "choices": [{"index": 0, "message": message, "finish_reason": reply.finish_reason}],
        "usage": {
            "prompt_tokens": PROMPT_TOKENS,
            "completion_tokens": COMPLETION_TOKENS,
            "total_tokens": PROMPT_TOKENS + COMPLETION_TOKENS,
        },
    }
