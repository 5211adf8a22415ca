"""Sums, dates and names as Indian offices write them."""

from datetime import date
from functools import cache

DATE_STYLES = 6

_MONTHS = (
    *("", "January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_TWO = tuple(f"{number:02}" for number in range(100))


def rupees(amount: int) -> str:
    """Grouped in lakhs and crores: 1,25,00,000."""
    digits = str(amount)
    if amount < 100_000:
        return digits if amount < 1000 else f"{digits[:-3]},{digits[-3:]}"
    lakhs = digits[:-5] if amount < 10_000_000 else f"{digits[:-7]},{digits[-7:-5]}"
    return f"{lakhs},{digits[-5:-3]},{digits[-3:]}"


def rare_day(ordinal: int, style: int = 0) -> str:
    """In one of the `DATE_STYLES`. A month in figures never comes first."""
    when = date.fromordinal(ordinal)
    match style:
        case 0:
            return f"{when.day} {_MONTHS[when.month][:3]} {when.year}"
        case 1:
            return f"{_TWO[when.day]}/{_TWO[when.month]}/{when.year}"
        case 2:
            return when.isoformat()
        case 3:
            return f"{when.day} {_MONTHS[when.month]} {when.year}"
        case 4:
            return f"{_MONTHS[when.month]} {when.day}, {when.year}"
    return f"{_TWO[when.day]}-{_MONTHS[when.month][:3]}-{when.year}"


day = cache(rare_day)
"""The same, remembered, for the few years around the losses. Birthdays and old claims seldom recur."""


def styled(name: str, style: int) -> str:
    """A name as a bank or a registry may hold it: one time in four, with the surname first."""
    return name if style % 4 else ", ".join(name.split()[::-1])
