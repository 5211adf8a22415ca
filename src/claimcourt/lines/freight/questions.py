"""Matching a question in everyday words to one topic."""

import re
from collections.abc import Sequence

# A star stands for any ending. The first four are on every claim; the rest only on fixed tasks.
KEYWORDS = {
    "packing": "pack* unpack* repack* carton* box* crate* wrap* cushion* padd* foam insulat* coolant "
    "prepar* protect* shipper* factory origin pickup dispatch*",
    "transit": "transit transport* carrier* driver* drove driving truck* trailer* lorry vehicle* reefer* "
    "road* route* journey* trip trips stop* delay* accident* crash* brak* haul* deliver* seal*",
    "storage": "storage store* storing warehous* depot* forklift* rack* shelf shelves bay bays dock* stack* "
    "restack* moved kept cooler* freezer*",
    "value": "valu* worth price* pricing cost* invoice* paid pay payment* purchas* bought "
    "apprais* inflat* overstat* amount* money salvage* expensive",
    "temperature": "temperature* temp cold cool cooling warm* heat* hot degree* refrigerat* excursion* "
    "chill* stability",
    "theft": "theft* thief thieves steal* stole* pilfer* missing short shortage* police "
    "tamper* security robb*",
    "damage": "damag* broke* crack* spoil* condition discover* notic* found repair* happen* cause*",
}
_VAGUE = "damage"  # nearly any question may mention it, so it is chosen only where nothing else fits


class Topics:
    def __init__(self, names: Sequence[str]) -> None:
        self.names = tuple(names)
        groups = (f"(?P<{name}>{'|'.join(KEYWORDS[name].split()).replace('*', '[a-z]*')})" for name in names)
        self._pattern = re.compile(rf"\b(?:{'|'.join(groups)})\b")

    def match(self, question: str) -> str | None:
        """The topic with the most keywords, its own name counting twice. Of equals, the first mentioned."""
        votes: dict[str, int] = {}
        for found in self._pattern.finditer(question.lower()):
            topic = str(found.lastgroup)
            votes[topic] = votes.get(topic, 0) + (topic != _VAGUE) * (1 + (found[0] == topic))
        return max(votes, key=votes.__getitem__, default=None)
