"""Fill the templates. The truth is handed to one only when the verdict is on show."""

from collections.abc import Mapping
from functools import lru_cache
from statistics import fmean
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from claimcourt.env.rewards import MATRIX
from claimcourt.evaluation.report.charts import reliability
from claimcourt.evaluation.review import DECIDING
from claimcourt.lines.fraud import tools as fraud
from claimcourt.lines.fraud.instructions import meanings
from claimcourt.lines.freight.case import FreightCase
from claimcourt.lines.simple import SimpleLine
from claimcourt.web import captions, moves, score
from claimcourt.web.courtroom import Courtroom
from claimcourt.web.file import entries
from claimcourt.web.form import PARTIES
from claimcourt.web.papers import paper_layouts
from claimcourt.web.sessions import Alert, PageSession, Visitor
from claimcourt.web.verdict import reference_verdict, verdict

_TEMPLATES = Environment(
    loader=PackageLoader("claimcourt.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)


def _percent(probability: float) -> str:
    """Never 0% or 100% for a probability that is neither."""
    rounded = f"{probability:.0%}"
    return {"0%": "<1%", "100%": ">99%"}.get(rounded, rounded) if 0 < probability < 1 else rounded


def _signed(number: float, places: int = 3) -> str:
    return f"{number:+.{places}f}".replace("-", "\N{MINUS SIGN}") if round(number, places) else "0"


_TEMPLATES.filters |= {
    "paper_layouts": paper_layouts,
    "words": captions.words,
    "percent": _percent,
    "signed": _signed,
}
_TEMPLATES.filters |= {"dollars": captions.dollars, "rupees": captions.rupees}
_TEMPLATES.globals |= {"DECIDING": DECIDING, "MATRIX": MATRIX, "PARTIES": PARTIES}
_TEMPLATES.globals |= {"meanings": meanings, "fraud": fraud}
# Each page of a claim shows every paper of the pages before it, and laying them out is a quarter of its cost.
_TEMPLATES.globals["papers"] = lru_cache(256)(vars(_TEMPLATES.get_template("papers.html").module)["papers"])


def notice(template: str, alert: str = "", typed: Mapping[str, str] = {}) -> str:
    return _TEMPLATES.get_template(template).render(alert=alert, typed=typed, case=None, tab=None)


def page(courtroom: Courtroom, session: PageSession, step: int = 0, alert: Alert | None = None) -> str:
    """`step` is how much of a watched game to show."""
    game, episode = session.game, session.game.episode
    context: dict[str, Any] = {
        "case": session.id,
        "tab": "watch" if session.agent else "play",
        "alert": alert.text if alert else "",
        "picked": alert.picked if alert else {},
        "tasks": [(line.name, line.tasks[task_id]) for task_id, line in courtroom.catalog.items()],
        "task": episode.task,
        "has_book": episode.case.plan is not None,
        "line": episode.line.name,
        "own": episode.line if isinstance(episode.line, SimpleLine) else None,
        "claim_id": game.observation.claim_id,
        "verdict": None,
    }
    if session.agent is None:
        context |= {"file": entries(game), "replayed": session.replayed}
        if game.done:
            context |= _judged(session) | {"calibration": _calibration(session.visitor)}
        else:
            context |= _open(session)
    else:
        context |= {"agents": courtroom.agents, "agent": session.agent, "seed": episode.seed}
        context |= {
            "players": {task: able for task in courtroom.catalog if (able := courtroom.players(task))}
        }
        context |= _watched(session, step)
    return _TEMPLATES.get_template(f"{context['tab']}.html").render(context)


def _open(session: PageSession) -> dict[str, Any]:
    game, episode = session.game, session.game.episode
    return {
        "seen": game.observation,
        "typed": session.draft,
        "critical": moves.critical(episode.case) if isinstance(episode.case, FreightCase) else [],
        "offers": moves.Offers(game),
        "spent": episode.costs,
        "book": episode.case.plan and episode.case.plan.world.book,
        "instructions": episode.line.instructions("full"),
    }


def _judged(session: PageSession) -> dict[str, Any]:
    game = session.game
    return {
        "verdict": verdict(game),
        "best": reference_verdict(game),
        "parts": score.parts(game),
        "ruling": score.ruling(game),
        "estimate": score.estimate(game),
    }


def _watched(session: PageSession, step: int) -> dict[str, Any]:
    game, taken = session.game, len(session.game.turns)
    file = entries(game)
    if session.working or not game.done:
        return {"state": "working" if session.working else "failed", "file": file[:1], "taken": taken}
    last = taken + (not taken or game.observation.status == "undecided")  # giving up is no turn
    step = min(step, last)
    context = {"state": "ready", "file": file[: step + 1], "step": step, "last": last}
    if step == last:
        return context | _judged(session)
    return context | {"trail": [look for look in verdict(game).trail if look.step <= step]}


def _calibration(visitor: Visitor) -> dict[str, Any] | None:
    forecasts = [forecast for forecast in visitor.known.values() if forecast]
    if not forecasts:
        return None
    stated, payable, _ = zip(*forecasts, strict=True)
    gaps = [abs(one.stated - one.posterior) for one in forecasts if one.posterior is not None]
    return {
        "claims": len(stated),
        "gap": fmean(gaps) if gaps else None,
        "chart": reliability(stated, payable),
    }
