"""Matching a question in everyday words to one topic, by the vocabulary in `questions.toml`."""

import re
from collections.abc import Collection, Iterator
from functools import cache, lru_cache
from itertools import chain, product
from pathlib import Path
from typing import NamedTuple

import tomli

VOCABULARY_FILE = Path(__file__).with_suffix(".toml")
OFF_TOPIC = "none"

FURTHER = 0.25
"""Between topics, each one's heaviest term counts in full and the rest for this much, so hints add little."""
ELSEWHERE = 2.5
"""The most that a term weighs against the file's topics by being on a topic that the file lacks."""
# The signs are lists of the vocabulary, best first. "What is the price of gold?" has none.
DOUBT: dict[str | None, tuple[float, float]] = {
    "claim": (1.0, 1.0),
    "past": (3.5, 1.0),
    "party": (7.0, 1.0),
    None: (14.0, 2.0),
}
"""By the best sign that a question is on the claim: an unknown word's weight, and off-topic terms' factor."""
SHORT_QUESTION = 12
"""In a question of more words than this, what is against it weighs less in proportion."""

Term = tuple[str, ...]
"""The stems of a word or a phrase."""

_WORD = re.compile(r"([a-z]{1,24}|\$)[a-z]*(?:['\u2019][a-z]+)?")  # "driver's" is "driver"
# A stem has a vowel and two letters. "goods" keeps its ending, as "good" is no sign of a claim.
_ENDING = re.compile(r"(?!goods)(.*?[aeiouy].*?)(?<=..)(ings?|(?<!e)ed|es?|(?<=....)e?ly|(?<![su])s)")
_NO_NOUN = re.compile("...(ed|ing|ly|[ai]ble|ive|ous|ful|less|ic|ary|ate|i[sz]e|ify)$")
_SHORT_SYLLABLE = re.compile("[^aeiou]*[aeiou][^aeiouwxy]")


def match(question: str, topics: Collection[str]) -> str | None:
    """The topic whose terms weigh most, if more than all that is against it. Of equals, the first named."""
    vocabulary = _vocabulary()
    words = list(map(_read, _WORD.findall(question.lower())))
    terms = list(vocabulary.terms_in(words))
    if vocabulary.asks_something_else(words, terms):
        return None

    unknown, off_topic = DOUBT[vocabulary.best_sign(words)]
    against = unknown * sum(word.unknown for word in words)
    elsewhere = 0.0
    weights: dict[str, list[int]] = {}
    for votes in map(vocabulary.votes.__getitem__, terms):
        against += off_topic * votes.get(OFF_TOPIC, 0)
        on_file = [topic for topic in votes if topic in topics]
        for topic in on_file:
            weights.setdefault(topic, []).append(votes[topic])
        if not on_file:
            elsewhere = max(elsewhere, min(ELSEWHERE, max(votes.values())))
    against *= SHORT_QUESTION / max(SHORT_QUESTION, len(words))

    scores = {topic: (1 - FURTHER) * max(each) + FURTHER * sum(each) for topic, each in weights.items()}
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best and sum(weights[best]) > max(against, elsewhere) else None


class _Word(NamedTuple):
    stem: str
    unknown: float
    """From 0 for a word of the vocabulary to 1 for what looks like a noun outside it."""


class _Vocabulary:
    def __init__(self) -> None:
        data = tomli.loads(VOCABULARY_FILE.read_text(encoding="utf-8"))
        self.votes: dict[Term, dict[str, int]] = {}
        for topic, groups in data["votes"].items():
            for weight, text in groups.items():
                for term in _terms(text):
                    self.votes.setdefault(term, {})[topic] = int(weight)
        self._openings = {term[:end] for term in self.votes for end in range(1, len(term) + 1)}

        stems = {name: set(chain(*_terms(text))) for name, text in data["words"].items()}
        self._signs = {
            "claim": stems["goods"] | stems["freight"],
            "past": stems["past"],
            "party": stems["party"],
        }
        self._skipped = stems["goods"] | stems["past"] | stems["filler"]
        self._mentions = set(_terms(data["words"]["mentions"]))
        self._asking = self._skipped | stems["asking"] | stems["mentions"] | stems["freight"]
        self.known = set(chain(*self.votes, *stems.values()))

        voters = {term[0] for term, votes in self.votes.items() if len(term) == 1 and OFF_TOPIC not in votes}
        long_stems = sorted(stem for stem in voters | stems["goods"] if len(stem) >= 5)
        self.meant = {clipped: stem for stem in long_stems for clipped in _clipped(stem)}
        """The stem meant, by each way to leave a letter out of it."""

    def terms_in(self, words: list[_Word]) -> Iterator[Term]:
        """A phrase takes the place of its words, the longest first."""
        stems = tuple(word.stem for word in words if word.stem not in self._skipped)
        start = 0
        while start < len(stems):
            longest: Term = ()
            end = start + 1
            while end <= len(stems) and (term := stems[start:end]) in self._openings:
                longest = term if term in self.votes else longest
                end += 1
            if longest:
                yield longest
            start += len(longest) or 1

    def best_sign(self, words: list[_Word]) -> str | None:
        stems = {word.stem for word in words}
        return next((sign for sign, signs in self._signs.items() if stems & signs), None)

    def asks_something_else(self, words: list[_Word], terms: list[Term]) -> bool:
        """Whether a party or a thing is only named. A question in the past is likelier to be on the claim."""
        if not self._mentions.issuperset(terms):
            return False
        if any(word.stem in self._signs["past"] for word in words):
            return any(word.unknown == 1 for word in words)
        return any(word.stem not in self._asking for word in words)


_vocabulary = cache(_Vocabulary)


def _terms(text: str) -> Iterator[Term]:
    for entry in text.split():
        yield from product(*(map(_stem, place.split("/")) for place in entry.split("_")))


@lru_cache(maxsize=8192)
def _read(word: str) -> _Word:
    """With one typing slip put right: two letters swapped, or one left out, added or wrong."""
    vocabulary = _vocabulary()
    if (stem := _stem(word)) in vocabulary.known:
        return _Word(stem, 0.0)
    # Short words are often a letter apart ("prize", "prince"), so they may have an extra one only at the end.
    shortened = [_stem(clipped) for clipped in _clipped(word)] if len(word) >= 7 else []
    shortened += [stem[:-1]] if len(stem) >= 5 else []
    swapped = [_stem(word[:i] + word[i + 1] + word[i] + word[i + 2 :]) for i in range(1, len(word) - 1)]
    guesses = [guess for guess in swapped + shortened if guess in vocabulary.known]
    guesses += filter(None, map(vocabulary.meant.get, [stem, *(guess for guess in shortened if guess[5:])]))
    if guesses:
        return _Word(guesses[0], 0.25)
    return _Word(stem, 0.4 if _NO_NOUN.search(word) else 1.0)  # mostly, nouns bring in another subject


def _clipped(word: str) -> list[str]:
    """The word less one letter. Few slips fall on the first two, and many other words differ there."""
    return [word[:i] + word[i + 1 :] for i in range(1 if len(word) > 8 else 2, len(word))]


def _stem(word: str) -> str:
    """The same for "stop", "stops" and "stopped", but not for "plan" and "planes"."""
    word = re.sub("(?<=..)ie[sd]$", "y", word)
    if parts := _ENDING.fullmatch(word):
        word, ending = parts.groups()
        if ending[0] in "ei" and _SHORT_SYLLABLE.fullmatch(word):
            return word + "e"
    return word[:-1] if len(word) > 3 and word[-1] == word[-2] else word
