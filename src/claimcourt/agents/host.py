"""Requests to one OpenAI-compatible host, in the form that it accepts."""

import weakref
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import openai
from pydantic import ValidationError

from claimcourt.agents.access import OPENAI, Access, origin
from claimcourt.agents.completion import Completion
from claimcourt.agents.conversation import without_system
from claimcourt.agents.faults import Fault, Kind, fault_in
from claimcourt.errors import explain

if TYPE_CHECKING:
    from httpx2 import Response

Body = dict[str, Any]


class Refused(ConnectionError):
    """The host answered with an error."""

    def __init__(self, message: str, kind: Kind) -> None:
        super().__init__(message)
        self.kind = kind


class Host:
    """A request that is refused for its form is sent again in another. If that works, so are all later ones.

    No address tells which form a host needs: one gateway serves many models and templates.
    """

    def __init__(self, access: Access, timeout: float, retries: int) -> None:
        self.origin, self._access, self._timeout = origin(access.url), access, timeout
        # Many servers ignore the newer name, so only OpenAI is sent it unasked.
        self._quirks = {Kind.NO_MAX_TOKENS} if self.origin == origin(OPENAI) else set()
        withheld: dict[str, Any] = dict.fromkeys(access.withheld, openai.omit)
        # A redirect to another host drops Authorization, but would carry Azure's header there.
        http = openai.DefaultHttpxClient(
            event_hooks={"response": [_restate]}, follow_redirects="api-key" not in access.headers
        )
        weakref.finalize(self, http.close)
        self._client = openai.OpenAI(
            base_url=access.base,
            api_key=access.key or "none",
            default_headers=withheld | access.headers,
            default_query=access.query,
            timeout=openai.Timeout(timeout, connect=min(timeout, 10.0)),
            max_retries=retries,
            http_client=http,
        )

    def asker(self, on_retry: Callable[[object], None] | None = None) -> Callable[[Body], Completion]:
        """A function from a request's body to its completion. A lost request raises `ConnectionError`."""
        return partial(self._ask, self._client.with_options(on_retry=on_retry))

    def excerpt(self, said: object) -> str:
        """A host's words on one short line. Some repeat the key, or the address."""
        text = str(said)
        for secret in self._access.secrets:
            text = text.replace(secret, "[key]")
        return " ".join(filter(str.isprintable, text[:200].split())).rstrip(".")

    def _ask(self, client: openai.OpenAI, body: Body) -> Completion:
        for quirk in tuple(self._quirks):  # a copy, since other threads add to it
            body = _MENDS[quirk](body)
        try:
            return self._post(client, body)
        except Refused as refusal:
            if refusal.kind not in _MENDS or (mended := _MENDS[refusal.kind](body)) == body:
                raise
            completion = self._ask(client, mended)
            self._quirks.add(refusal.kind)  # only now, since the wording may have misled
            return completion

    def _post(self, client: openai.OpenAI, body: Body) -> Completion:
        try:
            # `chat.completions.create` walks the whole conversation's types on every turn; this does not.
            answer = client.post("/chat/completions", body=body, cast_to=object)
            return Completion.model_validate(answer)
        except openai.APITimeoutError:
            cause = f"did not answer within {self._timeout:g} s."
        except openai.APIConnectionError as error:
            cause = f"could not be reached: {self.excerpt(error.__cause__ or error)}."
        except openai.APIStatusError as error:
            redirect = Fault(Kind.OTHER, error.status_code, "This address leads to another")
            raise self._refusal(error.response.extensions.get("fault", redirect)) from None
        except ValidationError as error:
            cause = explain(error, f"sent no chat completion ({self.excerpt(answer)})")
        except ValueError:
            cause = "sent broken JSON."
        raise ConnectionError(f"The endpoint at {self.origin} {cause}")

    def _refusal(self, fault: Fault) -> Refused:
        cause = f"answered {fault.status}: {self.excerpt(fault.words)}."
        if fault.kind is Kind.FILTERED:
            cause = f"stopped the request with its content filter: it {cause}"
        elif fault.status == 404 and not (self._access.url.endswith("/v1") or self._access.query):
            cause += " Most addresses end in /v1."
        elif fault.status in (401, 403):
            cause = f"refused the key: it {cause} {self._access.advice}".rstrip()
        return Refused(f"The endpoint at {self.origin} {cause}", fault.kind)


def _restate(response: "Response") -> None:
    """Give an answer the status that it should have had, so that the client retries what may pass."""
    response.read()
    if fault := fault_in(response.status_code, response.text):
        response.status_code, response.extensions["fault"] = fault.status, fault
        if fault.lasts:
            response.headers["x-should-retry"] = "false"


def _newer_limit(body: Body) -> Body:
    return {"max_completion_tokens" if name == "max_tokens" else name: value for name, value in body.items()}


_MENDS: dict[Kind, Callable[[Body], Body]] = {
    Kind.NO_MAX_TOKENS: _newer_limit,
    Kind.NO_SYSTEM_ROLE: lambda body: body | {"messages": without_system(body["messages"])},
}
