"""What each item of the file says."""

from claimcourt.lines.fraud.brief import SENTENCES
from claimcourt.lines.fraud.brief import intake as _intake

FINDINGS = dict(
    zip(
        "form report bill record policy history identity provider links reply".split(),
        list(SENTENCES)[2:],
        strict=True,
    )
)


def intake(facts):
    return _intake(facts.late, facts.large)


def write(facts, item, present):
    return SENTENCES[FINDINGS[item]][present]


def argue(facts, name):
    return SENTENCES[name][1], "That happens on honest claims too."


def clear(facts, name):
    return SENTENCES[name][0]


def payout(facts, inflated):
    return 1000
