"""Columns of text as people type them, read as numbers, dates or words."""

import calendar
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import NamedTuple

import polars as pl

from claimcourt.errors import ClaimcourtError, quoted
from claimcourt.lines.table.store import Column, Kind, Mark, Order
from claimcourt.tables import names

_MISSING = r"^(?i:[-\u2013\u2014?.]*|n/?a|n\.a\.?|nan|nat|null|<na>|\\n|#(n/a|[a-z/0]+[!?]))$"
_SAMPLE = 2_000
_MOSTLY = 0.9  # the share of a column that must be numbers, or dates, for it to be read as such
_FEW_CODES, _RECURS = 30, 3  # among so few whole numbers, a word that is there so often is one more code
_NO_ANSWER = r"^(?i:unknown|unk|none|nil|missing|tb[acd]|not (known|recorded|available|applicable))\.?$"

_UNIT = r"(?i)[a-z]{0,2}\p{Sc}|%|rs\.?|kr\.?|zł|inr|usd|eur|gbp|chf|aud|cad|jpy|nzd|sgd|aed|zar|sek"
_WITH_A_POINT = {"\u20b9", "RS", "INR", "£", "GBP", "USD"}  # nobody writes these with a decimal comma
_GROUPED = r"(\d+|[1-9]\d{0,2}([ '\u2019G]\d{2,3})*[ '\u2019G]\d{3})"
_NUMBER = rf"^[-+]?({_GROUPED}(M\d*)?|M\d+)([eE][-+]?\d+)?$"
_MARKS: dict[Mark, tuple[str, str]] = {"point": (".", ","), "comma": (",", ".")}

_WEEKDAY = r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_CLOCK = (
    r"(?:(?:,? (?:[-\u2013@|] |at )?|[t_:])(?<hour>\d\d?)"
    r"(?:[:.h](?<minute>\d\d)(?:[:.](?<second>\d\d)(?:[.,]\d+)?)?)?"
    r" ?(?:(?<half>[ap])\.?m\.?)?(?: ?(?:z|[a-z]{3,4}|[-+]\d\d(?::?\d\d)?))?)?$"
)
_CLOCK_FIRST = r"^(\d\d?:\d\d(?::\d\d)?(?: ?[ap]\.?m\.?)?)(?:,| on| -)? (.+)$"
_FULL_YEAR = r"(?:1[89]|2[01])\d\d|9999"  # so that 07-21-0001 is no date; 9999 stands for no end
_DAY, _YEAR, _GAP = r"(?<day>\d\d?)(?:st|nd|rd|th)?", rf"(?<year>{_FULL_YEAR}|\d\d)", r"[-/., ]{1,2}"
_PLAIN_DATES = (
    r"(?<year>(?:19|20)\d\d)(?<month>\d\d)(?<day>\d\d)",
    rf"(?<year>{_FULL_YEAR}){_GAP}(?<month>\d\d?|[a-z]{{3,9}}){_GAP}{_DAY}",
    rf"{_DAY}(?:{_GAP})?(?<month>[a-z]{{3,9}})(?:{_GAP})?{_YEAR}",
    rf"(?<month>[a-z]{{3,9}}){_GAP}{_DAY}{_GAP}{_YEAR}",
)
_ORDERS: dict[Order, str] = {
    "day": rf"(?<day>\d\d?)[-/.](?<month>\d\d?)[-/.]{_YEAR}",
    "month": rf"(?<month>\d\d?)[-/.](?<day>\d\d?)[-/.]{_YEAR}",
}
_MONTHS = {"sept": 9} | {
    spelling: number
    for number, name in enumerate(calendar.month_name)
    for spelling in (name.lower(), name[:3].lower(), str(number), f"{number:02}")
}
_CENTURY_TURNS = 40  # 39 is 2039, and 40 is 1940
_SERIAL, _SERIAL_EPOCH = r"^[1-6]\d{4}(\.\d+)?$", 25_569  # a spreadsheet's day count, and its 1970

Style = Mark | Order
_STYLES: dict[Kind, tuple[Style, ...]] = {"number": (*_MARKS,), "date": (*_ORDERS,)}
_OPTIONS: dict[str, str] = {
    "number": "--decimal point or --decimal comma",
    "date": "--dates day or --dates month, for whichever comes first",
}


class Reading(NamedTuple):
    column: Column
    values: pl.Series
    unreadable: pl.Series
    """Where a cell holds something, and `values` is null."""


def tidy(cells: pl.Series) -> pl.Series:
    """One spelling of each character, single spaces, and nothing invisible."""
    return (
        cells.str.normalize("NFKC")
        .str.replace_all(r"\x1b\[[0-9;]*m|[\u200b\ufeff\u00ad]", "")
        .str.replace_all(r"[\s\p{Cc}]+", " ")
        .str.strip_chars()
    )


def filled(cells: pl.Series) -> pl.Series:
    """Tidy text, with null for each way of writing that there is nothing."""

    def read(distinct: pl.Series) -> pl.Series:
        text = tidy(distinct)
        # A workbook gives true where its own CSV export gives TRUE.
        text = text.str.replace("(?i)^true$", "true").str.replace("(?i)^false$", "false")
        return text.set(text.str.contains(_MISSING), None)

    return _by_value(cells, read)


def read_columns(
    cells: pl.DataFrame,
    told: Collection[Style | None] = (),
    usual: Collection[Style | None] = (),
    known: Mapping[str, Column] | None = None,
) -> dict[str, Reading]:
    """Read each column as the kind that it is `known` to be, or else as the kind that most of it is.

    A column that fits two styles (1,234 or 01/02/2024) takes the one that we are `told`, else the one on
    which the other columns, the currencies and the `usual` styles agree. Failing both, it is refused.
    """
    texts = {column.name: filled(column) for column in cells}
    options = {name: _options(text, (known or {}).get(name)) for name, text in texts.items()}
    evident = {*usual, *(only.column.style for only, *rival in options.values() if not rival)}
    evident |= {"point" for first, *_ in options.values() if first.column.unit in _WITH_A_POINT}
    readings = {}
    for name, fits in options.items():
        chosen = fits
        if len(fits) > 1:
            chosen = [r for r in fits if r.column.style in told] or [
                r for r in fits if r.column.style in evident
            ]
        if len(chosen) != 1:
            value = texts[name].filter(fits[0].values.ne_missing(fits[1].values))[0]
            raise ClaimcourtError(
                f"{quoted(value)} in the column {quoted(name)} can be read in two ways; "
                f"add {_OPTIONS[fits[0].column.kind]}."
            )
        readings[name] = chosen[0]
    return readings


def _options(text: pl.Series, known: Column | None) -> list[Reading]:
    """The best reading of a column, or the two that are equally good and differ."""
    kind = known.kind if known else _kind(text)
    if kind == "text":
        return [Reading(Column(), text, pl.repeat(False, len(text), eager=True))]
    unit = (known and known.unit) or (_unit(_sample(text)) if kind == "number" else "")
    readings = []
    for style in _STYLES[kind]:
        values = _by_value(text, partial(_parse, style=style, unit=unit))
        column = Column(kind=kind, unit=unit, style=style)
        readings.append(Reading(column, values, values.is_null() & text.is_not_null()))
    best, other = sorted(readings, key=lambda reading: reading.values.null_count())
    if best.values.equals(other.values):
        return [best._replace(column=Column(kind=kind, unit=unit))]
    return [best, other] if best.values.null_count() == other.values.null_count() else [best]


def near_miss(text: pl.Series) -> Reading | None:
    """A column of text as numbers or as dates, where most of it can be read so and some cannot."""
    sample = _sample(text)
    for kind in _kinds(sample):
        if 0.5 <= _share_read(sample, kind) < _MOSTLY:
            return _options(text, Column(kind=kind))[0]
    return None


def _kind(text: pl.Series) -> Kind:
    sample = _sample(text)
    return next((kind for kind in _kinds(sample) if _share_read(sample, kind) >= _MOSTLY), "text")


def _kinds(sample: pl.Series) -> tuple[Kind, ...]:
    """What else than text a column may be, the likelier first."""
    # Leading zeros and very long numbers belong to codes.
    if sample.str.contains(r"^(0\d+|\d{16,})$").sum() >= 0.01 * len(sample):
        return ()
    # 45292 and 20240101 are numbers, unless the column's name says that they are dates.
    if names.is_date(sample.name):
        return "date", "number"
    if names.is_code(sample.name) or _has_a_word_among_codes(sample):
        return ()
    return ("number",) if names.is_id(sample.name) else ("number", "date")


def _has_a_word_among_codes(sample: pl.Series) -> bool:
    """As OFF-NETWORK is among the numbers of a few routes."""
    whole = sample.str.contains(r"^\d+(\.0+)?$")
    if whole.sum() <= len(sample) / 2 or sample.filter(whole).n_unique() > _FEW_CODES:
        return False
    others = sample.filter(_numbers(sample, "point", _unit(sample)).is_null())
    words = others.filter(others.str.contains(r"\p{L}") & ~others.str.contains(_NO_ANSWER))
    return bool((words.unique_counts() >= _RECURS).any())


def _share_read(sample: pl.Series, kind: Kind) -> float:
    unit = _unit(sample)
    readings = (_by_value(sample, partial(_parse, style=style, unit=unit)) for style in _STYLES[kind])
    return max(values.count() for values in readings) / len(sample)


def _sample(text: pl.Series) -> pl.Series:
    return text.drop_nulls().gather_every(text.count() // _SAMPLE + 1)


def _unit(text: pl.Series) -> str:
    """The commonest currency or percent sign beside a number."""
    amounts = text.filter(text.str.contains(rf"^[-+( ]*({_UNIT}) ?[-+(]?[\d.]|\d ?({_UNIT})\)?$"))
    return str(amounts.str.extract(_UNIT, 0).str.to_uppercase().mode().min() or "").rstrip(".")


def _parse(text: pl.Series, style: Style, unit: str) -> pl.Series:
    return _numbers(text, style, unit) if style == "point" or style == "comma" else _dates(text, style)


def _numbers(text: pl.Series, style: Mark, unit: str) -> pl.Series:
    mark, group = _MARKS[style]
    text = text.str.replace(r" ?/-$", "")  # as in Rs. 500/-
    if unit:  # any other currency stays in its cell, which is then not a number
        text = text.str.replace(r"(?i)(rs|kr)\.", "${1}").str.replace(f"(?i) ?{pl.escape_regex(unit)} ?", "")
        text = text.replace("-", "0")  # a spreadsheet's accounting format writes zero as $ -
    bare = text.str.replace("\u2212", "-", literal=True).str.replace(r"^\((.*)\)$|^(.*\d)-$", "-${1}${2}")
    fits = bare.str.contains(_NUMBER.replace("G", group).replace("M", f"[{mark}]"))
    digits = bare.str.replace_all(rf"[ '\u2019{group}]", "").str.replace(mark, ".", literal=True)
    values = digits.cast(pl.Float64, strict=False)
    return values.set(~(fits & values.is_finite()).fill_null(False), None)


def _dates(text: pl.Series, order: Order) -> pl.Series:
    """A time zone is dropped: the date and the hour stay as they were written."""
    year, hour, half = pl.col("year").cast(int), pl.col("hour").cast(int), pl.col("half")
    century = pl.when(year < _CENTURY_TURNS).then(2000).when(year < 100).then(1900).otherwise(0)
    stamp = pl.format(
        "{}-{}-{} {}:{}:{}",
        year + century,
        pl.col("month").replace_strict(_MONTHS, default=None),
        "day",
        pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p")).fill_null(0),
        pl.col("minute").fill_null("0"),
        pl.col("second").fill_null("0"),
    ).str.to_datetime("%Y-%m-%d %H:%M:%S", strict=False, time_unit="us")
    stamp = pl.when(hour.is_null() | pl.coalesce("minute", half).is_not_null()).then(stamp)  # 5 is no time
    lower = text.str.to_lowercase().str.replace(_CLOCK_FIRST, "${2} ${1}").str.replace(r"\((.*)\)$", "${1}")
    tries = [
        lower.str.extract_groups((_WEEKDAY + date + _CLOCK).replace(r"\d", "[0-9]"))
        .struct.unnest()
        .select(stamp)
        for date in (*_PLAIN_DATES, _ORDERS[order])
    ]
    days = text.str.extract(_SERIAL, 0).cast(pl.Float64, strict=False) - _SERIAL_EPOCH
    serial = pl.from_epoch((days * 86_400).round().cast(pl.Int64) * 10**6, "us")
    return pl.select(pl.coalesce(*(found.to_series() for found in tries), serial)).to_series()


def _by_value(cells: pl.Series, read: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Read each distinct value once: most columns have few."""
    distinct = cells.unique()
    return cells.replace_strict(distinct, read(distinct))
