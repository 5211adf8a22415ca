"""A game that a server plays too."""

from collections.abc import Collection, Mapping
from typing import Any

from claimcourt.agents.agreement import Transcript, check_line, check_observation, check_transcript
from claimcourt.agents.game import Game, StopReason
from claimcourt.agents.remote_session import RemoteSession
from claimcourt.env.episode import Episode
from claimcourt.lines.actions import ParsedAction
from claimcourt.lines.observation import Observation


class RemoteGame(Game):
    """Once it has a `session`, each action is played on the server too, whose observations are shown.

    The local episode supplies what a server does not send: the menu, and the reference's result on the same
    claim. A server that shows or scores anything otherwise is refused. No local episode knows what the
    server's own models will say, so the game opens a session before any action in `model_written`.
    """

    def __init__(self, episode: Episode, url: str, model_written: Collection[str] = ()) -> None:
        super().__init__(episode)
        self.session: RemoteSession | None = None
        self._url, self._model_written, self._verbatim = url, model_written, True
        self._expected = episode.observation
        """What the last action should give on the server, which knows nothing of `own_reward`."""

    def open_session(self) -> RemoteSession:
        """Play the game so far in a session, and go on there."""
        session = self.session = RemoteSession(self._url)
        served = [session.reset(self.options), *(session.step(turn.action) for turn in self.turns)]
        messages, rewards = [o.message for o in served], [o.reward for o in served]
        self.check(Transcript(session.line, messages, rewards, served[-1]))
        return session

    def check(self, served: Transcript) -> None:
        """Refuse a server on which the turns so far went otherwise."""
        check_line(served.line, self.episode.line)
        messages = [self.intake, *(turn.message for turn in self.turns)]
        rewards = [0.0, *(turn.reward for turn in self.turns)]
        rewards[-1] = self._expected.reward
        check_transcript(served, Transcript(served.line, messages, rewards, self._expected))

    def _advance(self, parsed: ParsedAction, sent: Mapping[str, Any]) -> Observation:
        if parsed.action.action_type in self._model_written:
            self._verbatim = False
            if not self.session:
                self.open_session()
        self._expected = self.episode.play(parsed)
        if not self.session:
            return self._expected
        served = self.session.step(sent)
        check_observation(served, self._expected, verbatim=self._verbatim)
        return served

    def _stop(self, reason: StopReason) -> None:
        super()._stop(reason)
        if self.session:
            self.session.close()
