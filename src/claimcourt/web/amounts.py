"""Read a sum or a share as a person types it, or refuse it. Never guess."""

import re
from decimal import Decimal

from claimcourt.errors import ClaimcourtError, quoted

_SCALES = {"k": 10**3, "m": 10**6, "lakh": 10**5, "lakhs": 10**5, "crore": 10**7, "": 1}
_SIGNS = {"$": r"(?:us ?)?\$|usd", "Rs": r"rs\.?|inr|₹"}
# A spelling has its groups, then its decimal mark. None is in two of them, and `3.800` is in none.
_SPELLINGS = (
    re.compile(r"(\d+|[1-9]\d{0,2}(?:(?:,\d\d\d?)*,\d{3}|(?: \d{3})+))(?:\.(\d\d?))?"),
    re.compile(r"(\d+|[1-9]\d{0,2}(?:(?:\.\d{3})+|(?: \d{3})+)),(\d\d?)"),
    re.compile(r"([1-9]\d{0,2}(?:\.\d{3}){2,})()"),
)
_SHARE = re.compile(r"(\d{1,3}(?:[.,]\d+)?) ?%?")
_LONGEST = 30


def read_money(text: str, currency: str, subject: str) -> float:
    sign = _SIGNS[currency]
    typed = re.fullmatch(
        rf"(?:{sign})? ?([\d., ]{{1,{_LONGEST}}}?) ?({'|'.join(_SCALES)}) ?(?:{sign})?",
        " ".join(text.lower().split()),
    )
    for spelling in _SPELLINGS:
        if typed and (number := spelling.fullmatch(typed[1])):
            whole = re.sub(r"\D", "", number[1])
            return float(Decimal(f"{whole}.{number[2] or 0}") * _SCALES[typed[2]])
    raise ClaimcourtError(f"{subject}, {quoted(text)}, is not a clear sum; write it like 3800 or 3,800.50.")


def read_share(text: str, subject: str) -> float:
    """In percent."""
    typed = _SHARE.fullmatch(text.strip())
    if typed is None or (share := float(typed[1].replace(",", "."))) > 100:
        raise ClaimcourtError(f"{subject}, {quoted(text)}, is not a number from 0 to 100.")
    return share
