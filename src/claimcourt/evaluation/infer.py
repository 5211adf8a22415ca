"""The inference driver: the three fixed freight tasks, with a log line for each step."""

import os
import sys
from collections.abc import Iterator, Mapping
from statistics import fmean
from typing import Any

from dotenv import dotenv_values

from claimcourt.agents.access import origin
from claimcourt.agents.conversation import PATIENCE
from claimcourt.agents.endpoint import EndpointAgent
from claimcourt.agents.faults import Kind
from claimcourt.agents.game import Game
from claimcourt.agents.host import Refused
from claimcourt.errors import ClaimcourtError
from claimcourt.evaluation.dealer import Dealer
from claimcourt.lines.freight.line import FIXED

ENV_FILE = ".env"
TEMPERATURE = 0.1
SUCCESS = 0.5
_KEY = "HF_TOKEN (or API_KEY)"

# It claims to know nothing, so that it can never turn a model's failure into a success.
_FALLBACK = {
    "action_type": "submit_decision",
    "decision": {
        "approved": False,
        "payout_usd": 0,
        "carrier_liability_pct": 0,
        "warehouse_liability_pct": 0,
        "shipper_liability_pct": 100,
    },
}


def configured_agent(
    max_tokens: int | None = None, request: Mapping[str, Any] | None = None
) -> EndpointAgent:
    """The model that the environment names, or else ENV_FILE."""
    try:
        # Interpolation would let the file spell out any key of the shell's.
        saved = _set(dotenv_values(ENV_FILE, interpolate=False, encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise ClaimcourtError(f"{ENV_FILE} is not UTF-8 text; save it as UTF-8.") from None
    exported = _set(os.environ)
    values = saved | exported
    missing = [name for name in ("API_BASE_URL", "MODEL_NAME") if name not in values]
    if not _key(values):
        missing.append(_KEY)
    if missing:
        raise ClaimcourtError(f"Set {', '.join(missing)} in the environment or in {ENV_FILE}.")
    host = origin(values["API_BASE_URL"])
    key = _key_for(host, exported) or _key_for(host, saved)
    if not key:
        place = "the environment" if "API_BASE_URL" in exported else ENV_FILE
        raise ClaimcourtError(f"Set {_KEY} in {place}: a key goes only to the API_BASE_URL set beside it.")
    return EndpointAgent(
        values["MODEL_NAME"],
        base_url=values["API_BASE_URL"],
        api_key=key,
        temperature=TEMPERATURE,
        max_tokens=max_tokens,
        retries=3,
        request=request,
    )


def _set(variables: Mapping[str, str | None]) -> dict[str, str]:
    return {name: value.strip() for name, value in variables.items() if value and value.strip()}


def _key(variables: Mapping[str, str]) -> str | None:
    return variables.get("HF_TOKEN") or variables.get("API_KEY")


def _key_for(host: str, source: Mapping[str, str]) -> str | None:
    """The key of one source, if it names the host: a shell's HF_TOKEN is not for a file's address."""
    return _key(source) if "API_BASE_URL" in source and origin(source["API_BASE_URL"]) == host else None


def infer(agent: EndpointAgent, env_url: str | None = None) -> Iterator[str]:
    """The log, line by line. A lost endpoint raises `ConnectionError`: it is not the model's score."""
    scores = []
    for task in FIXED:
        game = Dealer.of(env_url, task=task, episodes=1).game(0)
        yield f"[START] task={task} env=damageClaims model={agent.model}"
        try:
            yield from _steps(agent, game)
        except ConnectionError:
            yield _end(game, 0.0)
            raise
        scores.append(game.observation.metadata["score"])
        yield _end(game, scores[-1])
        yield f"--- {task}: score={scores[-1]:.3f} ---"
    yield f"=== AVERAGE SCORE: {fmean(scores):.3f} ==="


def _turns(agent: EndpointAgent, game: Game) -> Iterator[None]:
    """Reasoning models take no temperature, and a harness that runs `inference.py` can pass no option."""
    try:
        yield from agent.turns(game)
    except Refused as refusal:
        at_once = refusal.kind is Kind.NO_TEMPERATURE and not (game.turns or game.refused)
        if not (at_once and agent.drop("temperature", TEMPERATURE)):
            raise
        print(f"{agent.model} refuses a temperature of {TEMPERATURE}, and plays at its own.", file=sys.stderr)
        yield from agent.turns(game)


def _steps(agent: EndpointAgent, game: Game) -> Iterator[str]:
    shown = misses = 0
    for _ in _turns(agent, game):
        error = "null"
        misses = misses + 1 if len(game.turns) == shown else 0
        if misses == PATIENCE - 1 and not game.done:  # one more, and the game would be abandoned
            error = f"fallback decision after {misses} unreadable replies"
            game.step(_FALLBACK)
        for step, turn in enumerate(game.turns[shown:], shown + 1):
            done = game.done and step == len(game.turns)
            yield (
                f"[STEP] step={step} action={turn.parsed.action.action_type} reward={turn.reward:.2f} "
                f"done={str(done).lower()} error={error}"
            )
        shown = len(game.turns)


def _end(game: Game, score: float) -> str:
    rewards = ",".join(f"{turn.reward:.2f}" for turn in game.turns)
    success = str(score >= SUCCESS).lower()
    return f"[END] success={success} steps={len(game.turns)} score={score:.3f} rewards={rewards}"
