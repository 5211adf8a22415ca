"""The page over HTTP. Every view is at `/` and every link is relative, so any proxy's prefix works."""

from collections.abc import Callable, Mapping
from pathlib import Path
from urllib.parse import parse_qsl

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.staticfiles import StaticFiles

from claimcourt.env.catalog import Catalog
from claimcourt.errors import ClaimcourtError
from claimcourt.web import views
from claimcourt.web.court import Court, Models
from claimcourt.web.gate import Gate
from claimcourt.web.hearings import Busy, Hearing, Visitor
from claimcourt.web.moves import read_action

Fields = Mapping[str, str]

# Any site may frame the page, as a Space does: it cannot know a hearing's id, so has nothing to hijack.
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "form-action 'self'; base-uri 'none'",
    "Cache-Control": "no-store",  # the back button shows a claim as it now stands
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def mount(
    app: Starlette,
    catalog: Catalog,
    *,
    token: str | None = None,
    models: Models | None = None,
    offer_test: bool = False,
) -> None:
    """Serve the page at `/`. It deals nothing until given `token`, and offers `models` to watch, by name.

    A table's claims come from its train split, unless `offer_test`.
    """
    page = _Page(Court(catalog, models or {}, offer_test), Gate(token or None))
    app.router.add_route("/", page.answer, methods=["GET", "POST"], include_in_schema=False)
    app.mount("/web", StaticFiles(directory=Path(__file__).with_name("static")))


class _Page:
    def __init__(self, court: Court, gate: Gate) -> None:
        self._court, self._gate = court, gate

    async def answer(self, request: Request) -> Response:
        query, posted = request.query_params, request.method == "POST"
        form = dict(parse_qsl((await request.body()).decode(errors="replace"))) if posted else {}
        if "case" not in query:
            try:
                return self._through_gate(request, form, lambda: self._deal_first(query))
            except ClaimcourtError as error:
                return _refusal(error, views.notice("gone.html", str(error)))
        hearing = self._court.hearings.get(query["case"])
        if hearing is None:
            return _html(views.notice("gone.html"), 404)
        async with hearing.lock:  # a step may be away on a thread
            try:
                if query.get("tab") in ("play", "watch"):
                    return self._through_gate(request, form, lambda: self._open_tab(hearing, query["tab"]))
                if not posted:
                    return _html(views.page(self._court, hearing, _step(query)))
                if hearing.agent or "step" not in query:
                    return self._through_gate(request, form, lambda: self._deal_next(hearing.visitor, form))
                return await self._act(hearing, query, form)
            except ClaimcourtError as error:
                return _refusal(error, views.page(self._court, hearing, alert=str(error), typed=form))

    def _through_gate(self, request: Request, form: Fields, other: Callable[[], Hearing]) -> Response:
        """The one way to any claim but that of the address."""
        if not self._gate.admits(request, form):
            alert = "That is not this server's token." if "token" in form else ""
            return _html(views.notice("gate.html", alert, form), 403 if request.method == "POST" else 200)
        response = _see(other())
        if self._gate.accepts(form):
            response.headers["Set-Cookie"] = self._gate.cookie(request)
        return response

    def _deal_first(self, query: Fields) -> Hearing:
        return self._court.deal(Visitor(), query.get("task") or None, query.get("seed") or None)

    def _deal_next(self, visitor: Visitor, form: Fields) -> Hearing:
        task, seed = form.get("task"), form.get("seed", "").strip() or None
        if "agent" in form:
            return self._court.watch(visitor, form["agent"], task, seed)
        return self._court.deal(visitor, task, seed)

    def _open_tab(self, hearing: Hearing, tab: str) -> Hearing:
        court, visitor, episode = self._court, hearing.visitor, hearing.game.episode
        if tab == "play":
            return court.hearings.get(visitor.playing) or court.deal(visitor, None, None)
        task = episode.task.task_id if episode.case.plan else None  # or it has no reference
        return court.hearings.get(visitor.watching) or court.watch(visitor, "reference", task, None)

    async def _act(self, hearing: Hearing, query: Fields, form: Fields) -> Response:
        court, game = self._court, hearing.game
        # A form carries the step that it was drawn for, so a double click or an old tab plays nothing twice.
        step, action = _step(query), read_action(game, form)
        if step == len(game.turns) and not game.done:
            await court.step(hearing, action)
        elif step >= len(game.turns) or game.turns[step].action != action:
            alert = "The claim had moved on since that page was drawn, so nothing was done. Here it is now."
            return _html(views.page(court, hearing, alert=alert), 409)
        return _see(hearing, "" if game.done else f"#step-{len(game.turns)}")


def _step(query: Fields) -> int:
    text = query.get("step", "")
    return int(text) if text.isdecimal() and len(text) < 6 else 0


def _see(hearing: Hearing, place: str = "") -> Response:
    return RedirectResponse(f"./?case={hearing.id}{place}", 303, _HEADERS)


def _html(text: str, status: int = 200) -> Response:
    return HTMLResponse(text, status, _HEADERS)


def _refusal(error: ClaimcourtError, text: str) -> Response:
    if isinstance(error, Busy):
        return HTMLResponse(text, 503, _HEADERS | {"Retry-After": "60"})
    return _html(text, 422)
