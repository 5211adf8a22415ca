"""Claims as a `verifiers` taskset, played in process.

It imports neither `openai` nor `openenv`, whose versions `verifiers` and claimcourt cannot share.
"""

from collections.abc import Iterator
from functools import cache

import verifiers.v1 as vf
from verifiers.v1.harnesses.null import NullHarnessConfig

from claimcourt.agents.conversation import Conversation, opening
from claimcourt.evaluation.dealer import Dealer
from claimcourt.evaluation.settings import Claims
from claimcourt.integrations.measures import measures

__all__ = ["ClaimsEnv", "ClaimsTaskset"]

_dealer = cache(Dealer)


class ClaimsConfig(vf.TasksetConfig):
    claims: Claims = Claims()
    """The options of `claimcourt eval`. For training, set `split` to `train`."""


class ClaimData(vf.TaskData):
    claims: Claims
    seed: int


class ClaimTask(vf.Task[ClaimData]):
    pass


class ClaimsTaskset(vf.Taskset[ClaimTask, ClaimsConfig]):
    def load(self) -> Iterator[ClaimTask]:
        claims = self.config.claims
        for seed in _dealer(claims).seeds:
            game = _dealer(claims).game(seed)
            system, intake = (message["content"] for message in opening(game))
            name = game.observation.claim_id
            data = ClaimData(name=name, system_prompt=system, prompt=intake, claims=claims, seed=seed)
            yield ClaimTask(data, self.config.task)


class ClaimsEnvConfig(vf.EnvConfig):
    # The default is a shell in a hosted sandbox, from which a model could deal itself the truth.
    adjuster: vf.AgentConfig = vf.AgentConfig(
        harness=NullHarnessConfig(id="null"), runtime=vf.SubprocessConfig()
    )


class ClaimsEnv(vf.Env[ClaimsEnvConfig]):
    async def run(self, task: ClaimTask, agents: vf.Agents) -> None:
        game = _dealer(task.data.claims).game(task.data.seed)
        conversation, told = Conversation(game), None
        async with agents.adjuster.interaction(task) as interaction:
            while not game.done:
                segment = await interaction.turn(told)
                if segment.terminated:
                    game.abandon()
                else:
                    cut_off = interaction.trace.is_truncated
                    told = conversation.reply(segment.last_reply, cut_off=cut_off)[0]["content"]
        interaction.trace.record_reward("score", game.observation.metadata["score"])
        interaction.trace.record_metrics(measures(game))
