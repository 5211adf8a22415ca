"""Claims as an Inspect task: `inspect eval claimcourt/claims --model ...`."""

from typing import Any

from claimcourt.agents.conversation import CUT_OFF, FILTERED, Conversation
from claimcourt.errors import needs_extra
from claimcourt.evaluation.dealer import Dealer
from claimcourt.integrations.measures import measures

with needs_extra("inspect"):
    from inspect_ai import Task, task
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ChatMessageSystem, ChatMessageUser
    from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
    from inspect_ai.solver import Generate, Solver, TaskState, solver

_UNFINISHED = {"max_tokens": CUT_OFF, "model_length": CUT_OFF, "content_filter": FILTERED}


@task
def claims(**options: Any) -> Task:
    """`options` are those of `claimcourt eval`, and choose the same claims."""
    dealer = Dealer.of(**options)
    games = map(dealer.game, dealer.seeds)
    samples = [
        Sample(game.intake, id=game.episode.seed, target=game.episode.case.ground_truth) for game in games
    ]
    return Task(samples, solver=_adjuster(dealer), scorer=_verdict(), metadata={"digest": dealer.line.digest})


@solver(name="adjuster")
def _adjuster(dealer: Dealer) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        game = dealer.game(int(state.sample_id))
        conversation = Conversation(game)
        state.messages.insert(0, ChatMessageSystem(content=conversation.messages[0]["content"]))
        try:
            while not game.done:
                state = await generate(state)
                text, why = state.output.completion, _UNFINISHED.get(state.output.stop_reason)
                (answer,) = conversation.refuse(text, why) if why else conversation.reply(text)
                state.messages.append(ChatMessageUser(content=answer["content"]))
        finally:
            # Inspect ends a sample at one of its limits by raising, and then still scores it.
            if not game.done:
                game.abandon()
            state.store.set("measures", measures(game))
        return state

    return solve


@scorer(name="verdict", metrics={"*": [mean(), stderr()]})
def _verdict() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        return Score(value=state.store.get("measures"), answer=state.output.completion)

    return score
