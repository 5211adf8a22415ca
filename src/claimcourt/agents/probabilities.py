"""The probability that a claim is payable, as a model's tokens and its sampled decisions show it."""

import re
from collections.abc import Iterable
from functools import lru_cache

from claimcourt.env.episode import Episode
from claimcourt.lines.actions import Tool
from claimcourt.lines.options import Options
from claimcourt.lines.types import Line

TOKENS, SAMPLES = "tokens", "samples"
MAX_SAMPLES = 100

_TAIL = 40
_WORD = re.compile(r"""(?:(?:action_type|name)["']\s*:\s*["']|approved["']\s*:\s*)(\w*)\W*$""")


def approval(weights: Iterable[tuple[bool | None, float]]) -> float | None:
    """The approvals' share of what decides. Each weight is of an approval, a refusal or neither."""
    paid = decided = 0.0
    for approves, weight in weights:
        paid += weight * bool(approves)
        decided += weight * (approves is not None)
    return paid / decided if decided else None


def approves(episode: Episode, call: Tool) -> bool:
    """Whether this decision would pay the claim."""
    case = episode.line.deal(episode.options, episode.seed)  # its own, since the episode's may be over
    case.steps = 1
    return case.settle(call, "").approves


class Decisions:
    """A line's decisions, by the words in which a model makes them."""

    def __init__(self, line: Line, options: Options) -> None:
        episode = Episode(line, options, 0)
        actions = {c.decision: episode.case.action(c) for c in line.menu if c.decision}
        self.approving: dict[str | None, bool | None] = {
            name: approves(episode, episode.read(action | {"confidence": 0.5}).call)
            for name, action in actions.items()
        }
        """By the name of each decision on the menu."""
        sides = {name: set[bool | None]() for name in line.actions}
        for name, action in actions.items():
            sides[action["action_type"]].add(self.approving[name])
        self.words: dict[str, bool | None] = {
            name: found.pop() if len(found) == 1 else None for name, found in sides.items()
        }
        """In JSON: each `action_type`, and the two values of a freight decision's `approved`."""
        self.words |= {"true": True, "false": False}

    @staticmethod
    def come_next(text: str) -> bool:
        """Whether JSON that has come this far goes on with one of the `words`."""
        word = _WORD.search(text[-_TAIL:])
        return bool(word and word.start(1) == word.end())

    def side(self, before: str, token: str) -> bool | None:
        """Whether a token begins an approval or a refusal. None where it begins neither, or might either."""
        before = before[-_TAIL:]
        word = _WORD.search(before + token)
        if not word or not word[1] or word.start(1) < len(before):
            return None
        sides = {side for name, side in self.words.items() if name.startswith(word[1].lower())}
        return sides.pop() if len(sides) == 1 else None


def decisions_of(episode: Episode) -> Decisions:
    return _decisions(episode.line, episode.options)


_decisions = lru_cache(16)(Decisions)
