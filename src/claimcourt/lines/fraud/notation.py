"""Sums, dates and names as Indian offices write them."""

from datetime import date
from functools import lru_cache

_MONTHS = ("", "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_TWO = tuple(f"{number:02}" for number in range(100))


def rupees(amount: int) -> str:
    """Grouped in lakhs and crores: 1,25,00,000."""
    digits = str(amount)
    if amount < 100_000:
        return digits if amount < 1000 else f"{digits[:-3]},{digits[-3:]}"
    lakhs = digits[:-5] if amount < 10_000_000 else f"{digits[:-7]},{digits[-7:-5]}"
    return f"{lakhs},{digits[-5:-3]},{digits[-3:]}"


@lru_cache(maxsize=8192)  # most dates fall in the two years of the losses
def day(ordinal: int, style: int = 0) -> str:
    """In one of three styles, from 0 to 2. The day always comes first."""
    when = date.fromordinal(ordinal)
    if style == 0:
        return f"{when.day} {_MONTHS[when.month]} {when.year}"
    mark = "/" if style == 1 else "-"
    return f"{_TWO[when.day]}{mark}{_TWO[when.month]}{mark}{when.year}"


def styled(given: str, surname: str, style: int) -> str:
    """One person's name as a bank or a registry may hold it."""
    match style % 4:
        case 0:
            return f"{given} {surname}"
        case 1:
            return f"{surname} {given}".upper()
        case 2:
            return f"{given} {surname}".upper()
    return f"{given[0]}. {surname}"
