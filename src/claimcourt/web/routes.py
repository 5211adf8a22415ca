"""The page over HTTP. Every view is at `/` and every link is relative, so any proxy's prefix works."""

from collections.abc import Callable
from pathlib import Path
from urllib.parse import parse_qsl

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.staticfiles import StaticFiles

from claimcourt.env.catalog import Catalog
from claimcourt.errors import ClaimcourtError
from claimcourt.web import views
from claimcourt.web.courtroom import Courtroom, Models
from claimcourt.web.form import Fields, check_question, draft, read_action
from claimcourt.web.gate import Gate
from claimcourt.web.sessions import Alert, Busy, PageSession, Visitor

# Any site may frame the page, as a Space does: it cannot know a session's id, so has nothing to hijack.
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
    page = _Page(Courtroom(catalog, models or {}, offer_test), Gate(token or None))
    app.router.add_route("/", page.answer, methods=["GET", "POST"], include_in_schema=False)
    app.mount("/web", StaticFiles(directory=Path(__file__).with_name("static")))


class _Page:
    def __init__(self, courtroom: Courtroom, gate: Gate) -> None:
        self._courtroom, self._gate = courtroom, gate

    async def answer(self, request: Request) -> Response:
        query, posted = request.query_params, request.method == "POST"
        form = dict(parse_qsl((await request.body()).decode(errors="replace"))) if posted else {}
        if "case" not in query:
            try:
                return self._through_gate(request, form, lambda: self._deal_first(request))
            except ClaimcourtError as error:
                return _html(views.notice("gone.html", str(error)), _status(error))
        session = self._courtroom.sessions.get(query["case"])
        if session is None:
            return _html(views.notice("gone.html"), 404)
        async with session.lock:  # a step may be away on a thread
            try:
                if query.get("tab") in ("play", "watch"):
                    return self._through_gate(request, form, lambda: self._open_tab(session, query["tab"]))
                if not posted:
                    alert, session.alert = session.alert, None
                    text = views.page(self._courtroom, session, _step(query), alert)
                    return _html(text, alert.status if alert else 200)
                if session.agent or "step" not in query:
                    return self._through_gate(request, form, lambda: self._deal_next(session, form))
                return await self._act(session, query, form)
            except ClaimcourtError as error:
                picked = {name: form[name][:200] for name in form.keys() & {"task", "seed", "agent"}}
                session.alert = Alert(str(error), _status(error), picked)
                return _see(session, f"&step={_step(query)}" if session.agent else "")

    def _through_gate(self, request: Request, form: Fields, other: Callable[[], PageSession]) -> Response:
        """The one way to any claim but that of the address."""
        if not self._gate.admits(request, form):
            alert = "That is not this server's token." if "token" in form else ""
            return _html(views.notice("gate.html", alert, form), 403 if request.method == "POST" else 200)
        response = _see(other())
        if self._gate.accepts(form):
            response.headers["Set-Cookie"] = self._gate.cookie(request)
        return response

    def _deal_first(self, request: Request) -> PageSession:
        # A verdict's link is for passing on, so it holds no session's id. Followed from the page, it has one
        # as its referrer, which no other site is sent.
        query, referrer = request.query_params, request.headers.get("referer", "").partition("?")[2]
        last = self._courtroom.sessions.get(dict(parse_qsl(referrer)).get("case", ""))
        visitor = last.visitor if last else Visitor()
        return self._courtroom.deal(visitor, query.get("task") or None, query.get("seed") or None)

    def _deal_next(self, session: PageSession, form: Fields) -> PageSession:
        task, seed = form.get("task"), None if "fresh" in form else form.get("seed", "").strip() or None
        if "agent" in form:
            return self._courtroom.watch(session.visitor, form["agent"], task, seed)
        return self._courtroom.deal(session.visitor, task, seed, leaving=session.id)

    def _open_tab(self, session: PageSession, tab: str) -> PageSession:
        courtroom, visitor, episode = self._courtroom, session.visitor, session.game.episode
        if tab == "play":
            return courtroom.sessions.get(visitor.playing) or courtroom.deal(visitor, None, None)
        task = episode.task.task_id if episode.case.plan else None  # or it has no reference
        if task and session.game.done and not (session.agent or session.handed_on):
            session.handed_on = True
            return courtroom.watch(visitor, "reference", task, str(episode.seed))
        return courtroom.sessions.get(visitor.watching) or courtroom.watch(visitor, "reference", task, None)

    async def _act(self, session: PageSession, query: Fields, form: Fields) -> Response:
        game, session.draft = session.game, draft(form)
        # A form carries the step that it was drawn for, so a double click or an old tab plays nothing twice.
        step, parsed = _step(query), read_action(game, form)
        if step == len(game.turns) and not game.done:
            check_question(game, parsed.call)
            await self._courtroom.step(session, parsed)
        elif step >= len(game.turns) or game.turns[step].parsed != parsed:
            text = "The claim had moved on since that page was drawn, so nothing was done. Here it is now."
            session.alert = Alert(text, 409)
            return _see(session)
        session.draft, session.alert = draft(form, parsed.call), None
        return _see(session, "" if game.done else f"#step-{len(game.turns)}")


def _step(query: Fields) -> int:
    text = query.get("step", "")
    return int(text) if text.isdecimal() and len(text) < 6 else 0


def _see(session: PageSession, place: str = "") -> Response:
    return RedirectResponse(f"./?case={session.id}{place}{'#alert' if session.alert else ''}", 303, _HEADERS)


def _html(text: str, status: int = 200) -> Response:
    return HTMLResponse(text, status, _HEADERS | ({"Retry-After": "60"} if status == 503 else {}))


def _status(error: ClaimcourtError) -> int:
    return 503 if isinstance(error, Busy) else 422
