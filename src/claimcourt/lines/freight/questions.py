"""Matching a question in everyday words to one topic."""

import re
from collections.abc import Collection
from functools import lru_cache

# A star stands for any ending. After each bar come weaker words, which a question on another topic may
# well mention: "Were the boxes dropped in the warehouse?" The first four topics are on every claim.
KEYWORDS = {
    "packing": "pack* unpack* repack* wrap* cushion* padd* foam insulat* coolant prepar* protect* factory "
    "origin pickup dispatch* | carton* box* crate* pallet* shipper* sender check* test* inspect* quality",
    "transit": "transit transport* carrier* driver* drove driving truck* trailer* lorry van vehicle* reefer* "
    "road* route* journey* trip trips stop* parked detour* brak* haul* seal* | deliver* delay* accident* "
    "crash* arriv* way shipping",
    "storage": "storage store* storing warehous* depot* forklift* rack* shelf shelves bay bays dock* stack* "
    "restack* rehandl* vault cooler* freezer* | move* moving kept handl* mishandl* releas* withdr*",
    "value": "valu* worth price* pricing cost* invoice* paid pay paying payment* purchas* buy bought "
    "apprais* inflat* overstat* money salvage* expensive bank | amount* receipt* proof prove sold",
    "temperature": "temperature* temp cold cool cooling warm* heat* hot degree* refrigerat* excursion* "
    "chill* stability | range hours",
    "theft": "theft* thief thieves steal* stole* pilfer* missing short shortage* police tamper* security "
    "robb* disappear* | took taken lost gone",
    "damage": "|| damag* broke* crack* crush* drop* spoil* condition discover* notic* found repair* happen* "
    "cause* wrong",
}
_WEIGHTS = (100, 10, 1)
_WORD = re.compile("[a-z]+")
_VOTES = {
    keyword: (topic, weight)
    for topic, words in KEYWORDS.items()
    for weight, group in zip(_WEIGHTS, words.split("|"), strict=False)
    for keyword in group.split()
}
_LONGEST = max(map(len, _VOTES))


def match(question: str, topics: Collection[str]) -> str | None:
    """The topic whose words weigh most, its own name counting twice. Of equals, the first mentioned."""
    votes: dict[str, int] = {}
    for topic, weight in filter(None, map(_vote, _WORD.findall(question.lower()))):
        if topic in topics:
            votes[topic] = votes.get(topic, 0) + weight
    return max(votes, key=votes.__getitem__, default=None)


@lru_cache(maxsize=4096)
def _vote(word: str) -> tuple[str, int] | None:
    spellings = (word, *(word[:end] + "*" for end in range(_LONGEST, 0, -1)))
    topic, weight = next((_VOTES[spelling] for spelling in spellings if spelling in _VOTES), ("", 0))
    return (topic, weight * (1 + (word == topic))) if weight else None
