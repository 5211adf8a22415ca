"""How much of a test the model could have learned by heart."""

import json
from collections.abc import Iterable, Mapping
from hashlib import blake2b
from typing import Any

from claimcourt.agents.game import Game
from claimcourt.evaluation.record import Record


def fingerprint(game: Game) -> str:
    return _hash(game.intake, ((turn.action, turn.message) for turn in game.turns))


def share_seen(records: Iterable[Record], seen: Iterable[str]) -> float:
    """The share of these transcripts that occurred in training word for word, up to the decision."""
    known = set(seen)
    tested = [_hash(r["intake"], ((turn["action"], turn["message"]) for turn in r["turns"])) for r in records]
    return sum(transcript in known for transcript in tested) / len(tested)


def _hash(intake: str, turns: Iterable[tuple[Mapping[str, Any], str]]) -> str:
    text = json.dumps([intake, [(dict(action), message) for action, message in turns][:-1]], sort_keys=True)
    return blake2b(text.encode(), digest_size=8).hexdigest()
