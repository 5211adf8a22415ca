"""Sums, dates and names as Indian offices write them."""

from datetime import date

_MONTHS = ("", "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_TWO = tuple(f"{number:02}" for number in range(100))


def rupees(amount: int) -> str:
    """Grouped in lakhs and crores: 1,25,00,000."""
    lakhs, rest = divmod(amount, 100_000)
    if not lakhs:
        return f"{rest:,}"
    return f"{lakhs},{rest:06,}" if lakhs < 100 else f"{lakhs // 100},{_TWO[lakhs % 100]},{rest:06,}"


def day(ordinal: int, style: int = 0) -> str:
    """Any number picks a style. The day always comes first."""
    when = date.fromordinal(ordinal)
    if not style & 1:
        return f"{when.day} {_MONTHS[when.month]} {when.year}"
    mark = "-" if style & 2 else "/"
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
    return f"{surname}, {given}"
