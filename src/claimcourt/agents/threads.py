"""Play several games at once, for agents that spend their time waiting."""

from collections.abc import Callable, Generator, Iterable, Iterator
from queue import SimpleQueue
from threading import Event, Thread

from claimcourt.agents.game import Game
from claimcourt.errors import ClaimcourtError

MAX_CONCURRENCY = 1000


def play_together(
    games: Iterable[Game], turns: Callable[[Game], Iterator[object]], concurrency: int
) -> Generator[Game, None, None]:
    """Run `turns(game)` to its end for each game, and yield the games as they finish.

    The threads are daemons, unlike an executor's, so that Ctrl-C does not wait for a slow model.
    """
    if not 1 <= concurrency <= MAX_CONCURRENCY:
        raise ClaimcourtError(f"The concurrency must be from 1 to {MAX_CONCURRENCY}.")
    finished: SimpleQueue[Game | BaseException] = SimpleQueue()
    stopped = Event()

    def run(game: Game) -> None:
        try:
            for _ in turns(game):
                if stopped.is_set():
                    break
        except ConnectionError as error:
            game.fail(str(error) or type(error).__name__)
        except BaseException as error:
            return finished.put(error)
        return finished.put(game)

    def collect() -> Game:
        result = finished.get()
        if isinstance(result, BaseException):
            raise result
        return result

    running = 0
    try:
        for game in games:
            Thread(target=run, args=(game,), daemon=True).start()
            running += 1
            while running == concurrency or not finished.empty():
                running -= 1
                yield collect()
        for _ in range(running):
            yield collect()
    finally:
        stopped.set()
