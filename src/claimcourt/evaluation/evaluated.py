"""The agent of a stored run, for work that rests on the run's figures and so may use no other."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from claimcourt.agents.game import Agent, Game
from claimcourt.agents.identity import Identity, weights_digest
from claimcourt.errors import ClaimcourtError
from claimcourt.evaluation.store import read_manifest


def evaluated_agent(
    run: str | Path,
    agent: Agent | str | None = None,
    *,
    base_url: str | None = None,
    request: dict[str, Any] | None = None,
) -> Agent:
    """The agent that the folder `run` is of. Any other is refused, as is another model's reply in play.

    `agent` is its new name if its folder has moved, or the agent itself if no name loads it.
    """
    run = Path(run)
    manifest = read_manifest(run)
    name = agent if isinstance(agent, str) else manifest.settings.located(run)
    if agent is None or isinstance(agent, str):
        now = manifest.settings.model_copy(update={"agent": name, "samples": 0})  # they change no decision
        if now.weights and now.weights != weights_digest(name):
            raise ClaimcourtError(
                f"{name} has moved or changed since the run; name its new folder, or run eval again."
            )
        if not manifest.settings.names_same_agent(now):
            raise ClaimcourtError(f"{run} is a run of {manifest.settings.agent}, and not of {name}.")
        agent = now.load_agent(base_url, request=request) if request else now.load_agent(base_url)
    identity = Identity.of(name, agent)
    if difference := manifest.identity.difference(identity):
        raise ClaimcourtError(f"This is not the agent of {run}: it differs in {difference}.")
    return _Checked(agent, identity.with_known(manifest.identity))


@dataclass
class _Checked:
    agent: Agent
    identity: Identity

    def play(self, games: Iterable[Game]) -> Iterator[Game]:
        for game in self.agent.play(games):
            self.identity = self.identity.after(game)
            yield game
