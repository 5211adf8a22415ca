"""Claims and demonstrations as JSONL, in the chat format that TRL and `datasets` load."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from claimcourt.agents.conversation import Message, opening
from claimcourt.agents.game import Agent, Game
from claimcourt.agents.prompt import tool_schemas, warned
from claimcourt.errors import ClaimcourtError
from claimcourt.evaluation.dealer import Dealer
from claimcourt.evaluation.progress import progress
from claimcourt.saving import staged

CLAIMS, DEMONSTRATIONS = "claims.jsonl", "demonstrations.jsonl"


def export(agent: Agent, dealer: Dealer, out: str | Path, *, native_tools: bool = False) -> int:
    """Write each claim and how `agent` played it, and give their number. No file is left half written."""
    out = Path(out)
    for name in (CLAIMS, DEMONSTRATIONS):
        if (out / name).exists():
            raise ClaimcourtError(f"{out / name} already exists; remove it, or choose another folder.")
    tools = {"tools": tool_schemas(dealer.line)} if native_tools else {}
    # Enough to deal the claim again: `Env().reset(seed=row["seed"], **row["options"])`.
    options = dealer.options.model_dump(exclude_none=True)
    with (
        staged(out, CLAIMS, DEMONSTRATIONS) as draft,
        (draft / CLAIMS).open("w", encoding="utf-8") as claims,
        (draft / DEMONSTRATIONS).open("w", encoding="utf-8") as demonstrations,
    ):
        for game in progress("Playing", agent.play(map(dealer.game, dealer.seeds)), total=len(dealer.seeds)):
            case = game.episode.case
            if game.failure:
                raise ClaimcourtError(f"Nothing was exported. {game.failure}")
            row = {"format": 1, "seed": game.episode.seed, "options": options, "claim_id": case.claim_id}
            truth = {"ground_truth": case.ground_truth, "payable": case.payable}
            prompt = opening(game, native_tools=native_tools)
            messages = [*prompt, *_turns(game, native_tools)][:-1]  # it ends on the agent's last word
            played = {"messages": messages, "posterior": game.observation.metadata["posterior"]}
            print(json.dumps(row | {"prompt": prompt} | truth | tools, ensure_ascii=False), file=claims)
            if game.observation.status == "decided":
                print(json.dumps(row | played | tools, ensure_ascii=False), file=demonstrations)
    return len(dealer.seeds)


def _turns(game: Game, native_tools: bool) -> Iterator[Message]:
    for step, turn in enumerate(game.turns, 1):
        told = warned(turn.message, game.episode.task.max_steps - step)
        action = turn.parsed.plain()
        outcome = game.episode.outcome
        if step == len(game.turns) and outcome and outcome.stated is not None:
            action.pop("confidence", None)
            # Further digits are only tokens to learn.
            action["probability_payable"] = round(outcome.stated, 2)
        if native_tools:
            name = action.pop("action_type")
            function: dict[str, Any] = {"name": name, "arguments": action.pop("parameters", {}) | action}
            yield {
                "role": "assistant",
                "content": "",
                "tool_calls": [{"type": "function", "function": function}],
            }
            yield {"role": "tool", "name": name, "content": told}
        else:
            yield {"role": "assistant", "content": json.dumps(action, ensure_ascii=False)}
            yield {"role": "user", "content": told}
