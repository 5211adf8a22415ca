"""Playing on a server without waiting for it at each step.

A server that differs from the local copy of an episode is refused. So an agent can play that copy, and
the server can then play the same actions, many episodes to a request, before any of them counts.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from time import monotonic
from typing import Any

import urllib3

from claimcourt.agents.agreement import LineInfo, Transcript
from claimcourt.agents.game import Game
from claimcourt.agents.remote import MAX_BYTES, Remote, ServerLost, as_body, read_observation
from claimcourt.agents.remote_game import RemoteGame
from claimcourt.env.episode import Episode

MAX_EPISODES = 256
"""In one request."""
GATHER_SECONDS = 1.0
"""How long games gather for a request. A slow agent's each go alone, and so reach the disk as they end."""

_BODY = b'{"episodes":[%s]}'
# A replay changes nothing on the server, so it is safe to send again.
_SENDING = {
    "retries": urllib3.Retry(
        3, redirect=False, allowed_methods=None, status_forcelist=(429, 502, 503, 504), backoff_factor=0.1,
        raise_on_status=False,
    ),
    "timeout": urllib3.Timeout(connect=10, read=30),
}  # fmt: skip


class Replayer:
    """Has the server at `url` play the games of one line. It is first tried on `episode`."""

    def __init__(self, url: str, episode: Episode) -> None:
        self._url, self._remote = url, Remote(url)
        game = RemoteGame(episode, url)
        (served,) = self._ask([_script(game)])
        game.check(served)
        self._model_written = served.line.model_written if served.line else ()

    def game(self, episode: Episode) -> RemoteGame:
        return RemoteGame(episode, self._url, self._model_written)

    def confirm(self, games: Iterable[Game]) -> None:
        """Play these on the server, unless they were played in a session. Raises if any goes otherwise."""
        batch: dict[RemoteGame, bytes] = {}
        size = len(_BODY)
        for game in games:
            assert isinstance(game, RemoteGame), "an agent yields the games that it was given"
            if game.session or game.failure:
                continue
            script = _script(game)
            if len(_BODY) + len(script) > MAX_BYTES:  # it fits only a step at a time
                game.open_session().close()
                continue
            if len(batch) == MAX_EPISODES or size + len(script) > MAX_BYTES:
                self._check(batch)
                batch, size = {}, len(_BODY)
            batch[game], size = script, size + len(script) + len(",")
        if batch:
            self._check(batch)

    def confirmed(self, games: Iterable[Game], most: int | None = None) -> Iterator[Game]:
        """Each game once the server has played it too, which it does for at `most` so many at once."""
        waiting: list[Game] = []
        due = monotonic() + GATHER_SECONDS
        try:
            for game in games:
                waiting.append(game)
                if len(waiting) >= (most or MAX_EPISODES) or game.failure or monotonic() > due:
                    batch, waiting = waiting, []
                    yield from self._settled(batch)
                    due = monotonic() + GATHER_SECONDS
        except (Exception, KeyboardInterrupt):
            yield from self._settled(waiting)  # a finished game may have cost money
            raise
        yield from self._settled(waiting)

    def _settled(self, games: Sequence[Game]) -> Iterator[Game]:
        """Games that a lost server did not confirm come back as failures, so their tokens count."""
        try:
            self.confirm(games)
        except ServerLost as error:
            for game in games:
                game.fail(game.failure or str(error))
            yield from games
            raise
        yield from games

    def _check(self, batch: Mapping[RemoteGame, bytes]) -> None:
        for game, served in zip(batch, self._ask(list(batch.values())), strict=True):
            game.check(served)

    def _ask(self, scripts: Sequence[bytes]) -> list[Transcript]:
        def read(reply: Any) -> list[Transcript]:
            return [_transcript(fields) for fields, _ in zip(reply["episodes"], scripts, strict=True)]

        return self._remote.ask("/replay", _BODY % b",".join(scripts), read, **_SENDING)


def _script(game: Game) -> bytes:
    options = game.options.model_dump(exclude_defaults=True)
    return as_body({"options": options, "actions": [dict(turn.action) for turn in game.turns]})


def _transcript(fields: Mapping[str, Any]) -> Transcript:
    line, last = LineInfo.model_validate(fields["line"]), read_observation(fields["observation"])
    return Transcript(line, list(fields["messages"]), list(fields["rewards"]), last)
