"""The inference driver: the three fixed freight tasks, with a log line for each step."""

import os
from collections.abc import Iterator, Mapping
from statistics import fmean

from dotenv import dotenv_values

from claimcourt.agents.access import origin
from claimcourt.agents.conversation import PATIENCE
from claimcourt.agents.endpoint import EndpointAgent
from claimcourt.agents.game import Game
from claimcourt.errors import ClaimcourtError
from claimcourt.evaluation.dealer import Dealer
from claimcourt.lines.freight.line import FIXED

ENV_FILE = ".env"
TEMPERATURE = 0.1
SUCCESS = 0.5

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


def configured_agent(max_tokens: int | None = None) -> EndpointAgent:
    """The model that the environment names, or else ENV_FILE."""
    try:
        saved = _set(dotenv_values(ENV_FILE, encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise ClaimcourtError(f"{ENV_FILE} is not UTF-8 text; save it as UTF-8.") from None
    exported = _set(os.environ)
    values = saved | exported
    # A key goes with the address that it was set beside: a shell's HF_TOKEN is not for the file's host.
    if "API_BASE_URL" not in exported:
        key = _key(saved) or _key(exported)
    elif origin(saved.get("API_BASE_URL", values["API_BASE_URL"])) == origin(values["API_BASE_URL"]):
        key = _key(exported) or _key(saved)
    else:
        key = _key(exported)
    missing = [name for name in ("API_BASE_URL", "MODEL_NAME") if name not in values]
    if not key:
        missing.append("HF_TOKEN (or API_KEY)")
    if missing:
        raise ClaimcourtError(f"Set {', '.join(missing)} in the environment or in {ENV_FILE}.")
    return EndpointAgent(
        values["MODEL_NAME"],
        base_url=values["API_BASE_URL"],
        api_key=key,
        temperature=TEMPERATURE,
        max_tokens=max_tokens,
        retries=3,
    )


def _set(variables: Mapping[str, str | None]) -> dict[str, str]:
    return {name: value.strip() for name, value in variables.items() if value and value.strip()}


def _key(variables: Mapping[str, str]) -> str | None:
    return variables.get("HF_TOKEN") or variables.get("API_KEY")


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


def _steps(agent: EndpointAgent, game: Game) -> Iterator[str]:
    shown = misses = 0
    for _ in agent.turns(game):
        error = "null"
        misses = misses + 1 if len(game.turns) == shown else 0
        if misses == PATIENCE - 1:  # one more, and the game would be abandoned
            error = f"fallback decision after {misses} unreadable replies"
            game.step(_FALLBACK)
        for step, turn in enumerate(game.turns[shown:], shown + 1):
            done = game.done and step == len(game.turns)
            yield (
                f"[STEP] step={step} action={turn.action['action_type']} reward={turn.reward:.2f} "
                f"done={str(done).lower()} error={error}"
            )
        shown = len(game.turns)


def _end(game: Game, score: float) -> str:
    rewards = ",".join(f"{turn.reward:.2f}" for turn in game.turns)
    success = str(score >= SUCCESS).lower()
    return f"[END] success={success} steps={len(game.turns)} score={score:.3f} rewards={rewards}"
