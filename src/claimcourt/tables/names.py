"""What the name of a column suggests that it holds."""

import re

from claimcourt.lines.table.spec import folded

_DATE = re.compile(r"date\b|\b(date|dob|day|dt)\b")
_EVENT = re.compile(r"\b(received|reported|submitted|filed|opened|closed|created|occurred)( on| at)?$")
# `Claim No.` names a claim; `No. of days` and `Price index` describe it.
_ID = re.compile(r"\b((gu|uu|u)?id\b|(no|nr|num|number|ref|reference|key)\W*$)|#$")
_INDEX = re.compile(r"(index|idx|row|serial|unnamed:? ?\d*|column \d+)([. ]\(?\d+\)?)?")
_CALENDAR = re.compile(r"\b(year|quarter|month|week|weekday|season)\b")
_RATE = re.compile(r"amount|\b(per|last|past|prior|previous|cost|total|count|claims)\b")
_CODE = re.compile(r"(code|\b(cd|zip))$")
_MONEY = re.compile(
    r"amount|payout|payment|\b(amt|billed|charges?|claimed|costs?|estimate|loss|price|sum|total|value)\b"
)
_COUNT = re.compile(r"\b(count|claims|days|months|years?|hours?|number|no|ratio|rate|score|index)\b")


def is_date(name: str) -> bool:
    return bool(_DATE.search(_words(name)) or (_EVENT.search(_words(name)) and not is_money(name)))


def is_calendar(name: str) -> bool:
    """`Month claimed` says when; `Months as customer` and `Claims last year` do not."""
    return bool(_CALENDAR.search(_words(name)) or is_date(name)) and not _RATE.search(_words(name))


def is_id(name: str) -> bool:
    return bool(_ID.search(_words(name)))


def is_index(name: str) -> bool:
    """As pandas and spreadsheets name a row's number, or as we name a column that has no name."""
    return bool(_INDEX.fullmatch(_words(name)))


def is_code(name: str) -> bool:
    return bool(_CODE.search(_words(name)))


def is_money(name: str) -> bool:
    return bool(_MONEY.search(_words(name))) and not (_COUNT.search(_words(name)) or is_id(name))


def _words(name: str) -> str:
    """`ClaimID` and `claim_id` are both `claim id`."""
    return folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
