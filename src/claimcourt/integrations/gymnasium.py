"""Claims as a Gymnasium environment: a model's reply goes in, and what it is told comes out."""

import string
from typing import Any

from claimcourt.agents.conversation import Conversation, without_system
from claimcourt.errors import ClaimcourtError, EpisodeOver, needs_extra, unknown
from claimcourt.evaluation.dealer import Dealer
from claimcourt.integrations.measures import measures

with needs_extra("gymnasium"):
    import gymnasium


class AnyText(gymnasium.spaces.Text):
    """Holds every string, since papers and replies keep to no alphabet. Its samples are short and ASCII."""

    def __init__(self) -> None:
        super().__init__(100, min_length=0, charset=string.printable)

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)

    @property
    def is_np_flattenable(self) -> bool:
        return False


class TextEnv(gymnasium.Env[str, str]):
    """`claims` are the options of `claimcourt eval`.

    By default they come from `train`, and are scored by `expected` where the task has a book.
    """

    def __init__(self, **claims: Any) -> None:
        self.observation_space, self.action_space = AnyText(), AnyText()
        self._dealer = Dealer.of(**{"split": "train", "episodes": 10_000} | claims).for_training()
        self._conversation: Conversation | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        """Draw a claim, or deal that of `options["seed"]`. The text is the instructions and the intake."""
        super().reset(seed=seed)
        seeds, options = self._dealer.seeds, options or {}
        if others := options.keys() - {"seed"}:
            raise ClaimcourtError(unknown("option", min(others), ["seed"]))
        chosen = options.get("seed", seeds[int(self.np_random.integers(len(seeds)))])
        if chosen not in seeds:
            raise ClaimcourtError(f"No claim of this environment has the seed {chosen!r}.")
        self._conversation = Conversation(self._dealer.game(int(chosen)))
        return without_system(self._conversation.messages)[0]["content"], {"seed": int(chosen)}

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        conversation = self._conversation
        if conversation is None or conversation.game.done:
            raise EpisodeOver("No episode is open; reset to start one.")
        if action not in self.action_space:
            raise ClaimcourtError(
                f"An action is a model's reply, as text, and not a {type(action).__name__}."
            )
        (told,), game = conversation.reply(action), conversation.game
        return told["content"], game.observation.reward, game.done, False, measures(game) if game.done else {}
