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
from claimcourt.web.court import Court, Models
from claimcourt.web.form import Fields, check_question, draft, read_action
from claimcourt.web.gate import Gate
from claimcourt.web.hearings import Alert, Busy, Hearing, Visitor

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
                return self._through_gate(request, form, lambda: self._deal_first(request))
            except ClaimcourtError as error:
                return _html(views.notice("gone.html", str(error)), _status(error))
        hearing = self._court.hearings.get(query["case"])
        if hearing is None:
            return _html(views.notice("gone.html"), 404)
        async with hearing.lock:  # a step may be away on a thread
            try:
                if query.get("tab") in ("play", "watch"):
                    return self._through_gate(request, form, lambda: self._open_tab(hearing, query["tab"]))
                if not posted:
                    alert, hearing.alert = hearing.alert, None
                    text = views.page(self._court, hearing, _step(query), alert)
                    return _html(text, alert.status if alert else 200)
                if hearing.agent or "step" not in query:
                    return self._through_gate(request, form, lambda: self._deal_next(hearing, form))
                return await self._act(hearing, query, form)
            except ClaimcourtError as error:
                picked = {name: form[name][:200] for name in form.keys() & {"task", "seed", "agent"}}
                hearing.alert = Alert(str(error), _status(error), picked)
                return _see(hearing, f"&step={_step(query)}" if hearing.agent else "")

    def _through_gate(self, request: Request, form: Fields, other: Callable[[], Hearing]) -> Response:
        """The one way to any claim but that of the address."""
        if not self._gate.admits(request, form):
            alert = "That is not this server's token." if "token" in form else ""
            return _html(views.notice("gate.html", alert, form), 403 if request.method == "POST" else 200)
        response = _see(other())
        if self._gate.accepts(form):
            response.headers["Set-Cookie"] = self._gate.cookie(request)
        return response

    def _deal_first(self, request: Request) -> Hearing:
        # A verdict's link is for passing on, so it holds no hearing's id. Followed from the page, it has one
        # as its referrer, which no other site is sent.
        query, referrer = request.query_params, request.headers.get("referer", "").partition("?")[2]
        last = self._court.hearings.get(dict(parse_qsl(referrer)).get("case", ""))
        visitor = last.visitor if last else Visitor()
        return self._court.deal(visitor, query.get("task") or None, query.get("seed") or None)

    def _deal_next(self, hearing: Hearing, form: Fields) -> Hearing:
        task, seed = form.get("task"), None if "fresh" in form else form.get("seed", "").strip() or None
        if "agent" in form:
            return self._court.watch(hearing.visitor, form["agent"], task, seed)
        return self._court.deal(hearing.visitor, task, seed, leaving=hearing.id)

    def _open_tab(self, hearing: Hearing, tab: str) -> Hearing:
        court, visitor, episode = self._court, hearing.visitor, hearing.game.episode
        if tab == "play":
            return court.hearings.get(visitor.playing) or court.deal(visitor, None, None)
        task = episode.task.task_id if episode.case.plan else None  # or it has no reference
        if task and hearing.game.done and not (hearing.agent or hearing.handed_on):
            hearing.handed_on = True
            return court.watch(visitor, "reference", task, str(episode.seed))
        return court.hearings.get(visitor.watching) or court.watch(visitor, "reference", task, None)

    async def _act(self, hearing: Hearing, query: Fields, form: Fields) -> Response:
        game, hearing.draft = hearing.game, draft(form)
        # A form carries the step that it was drawn for, so a double click or an old tab plays nothing twice.
        step, action = _step(query), read_action(game, form)
        if step == len(game.turns) and not game.done:
            check_question(game, action)
            await self._court.step(hearing, action)
        elif step >= len(game.turns) or game.turns[step].action != action:
            text = "The claim had moved on since that page was drawn, so nothing was done. Here it is now."
            hearing.alert = Alert(text, 409)
            return _see(hearing)
        hearing.draft, hearing.alert = draft(form, action), None
        return _see(hearing, "" if game.done else f"#step-{len(game.turns)}")


def _step(query: Fields) -> int:
    text = query.get("step", "")
    return int(text) if text.isdecimal() and len(text) < 6 else 0


def _see(hearing: Hearing, place: str = "") -> Response:
    return RedirectResponse(f"./?case={hearing.id}{place}{'#alert' if hearing.alert else ''}", 303, _HEADERS)


def _html(text: str, status: int = 200) -> Response:
    return HTMLResponse(text, status, _HEADERS | ({"Retry-After": "60"} if status == 503 else {}))


def _status(error: ClaimcourtError) -> int:
    return 503 if isinstance(error, Busy) else 422
