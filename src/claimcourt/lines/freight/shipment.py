"""The parties, dates and amounts of a generated claim. None of them depends on its cause."""

from datetime import date, timedelta
from functools import cache
from math import ceil

from claimcourt.lines.freight.cargo import Span, cargo_of

NOTICE_DAYS = 5

_FIRST_DAY = date(2024, 1, 8)
_DEDUCTIBLES = (250, 500, 1000, 2500, 5000, 10_000)
_CAPS = (25_000, 50_000, 100_000, 250_000, 500_000, 1_000_000)

# Every firm and person is made up.
_NAMES = (
    "Aldergate", "Birchmoor", "Calloway", "Dunmere", "Eastwick", "Fenholt", "Greyling", "Halvorn",
    "Ingleby", "Juniper Bay", "Kestrel Point", "Lindmark", "Morrow Hill", "Northgale", "Oakhurst",
    "Pellam", "Quarry Lane", "Rowanby", "Saltmarsh", "Thornlea", "Ulverton", "Vantry", "Westerby",
)  # fmt: skip
_TRADERS = ("Trading", "Supply", "Distributors", "Wholesale")
_CARRIERS = ("Freight Lines", "Transport", "Express", "Haulage")
_WAREHOUSES = ("Storage", "Warehousing", "Fulfilment", "Logistics Center")
_SELLERS = ("Industries", "Group", "Brands", "Company")
_SURNAMES = (
    "Abara", "Bergstrom", "Castillo", "Dubois", "Ellison", "Farrow", "Gupta", "Huang", "Iverson", "Jansen",
    "Kowalski", "Lopez", "Mercer", "Nguyen", "Okafor", "Park", "Quinn", "Russo", "Sandoval", "Whitaker",
)  # fmt: skip
_PEOPLE = tuple(f"{initial}. {surname}" for initial in "ACDEJKLMRST" for surname in _SURNAMES)
# A load crosses the country one way or the other, which takes a lone driver four to six days.
_CITIES = (
    ("Boise ID", "Fresno CA", "Phoenix AZ", "Portland OR", "Reno NV", "Spokane WA", "Stockton CA"),
    ("Atlanta GA", "Charlotte NC", "Columbus OH", "Joliet IL", "Memphis TN", "Newark NJ", "Savannah GA"),
)
_DATE_STYLES = (
    *("{0.day} {0:%b %Y}", "{0.day} {0:%B %Y}", "{0:%d-%b-%Y}"),
    *("{0:%b} {0.day}, {0.year}", "{0:%B} {0.day}, {0.year}", "{0:%Y-%m-%d}"),
)


def within(span: Span, draw: int) -> int:
    return span[0] + draw % (span[1] - span[0] + 1)


def person(draw: int) -> str:
    return _PEOPLE[draw % len(_PEOPLE)]


def day(number: int, draw: int = 0) -> str:
    """By default as in "26 Jun 2025"."""
    return _day(number, draw % len(_DATE_STYLES))


@cache
def _day(number: int, style: int) -> str:
    return _DATE_STYLES[style].format(_FIRST_DAY + timedelta(number))


class Shipment:
    """The wordings name these attributes.

    `short` and `late` are the two findings of the intake. `inflated_factor` is the part of the net claim
    that the book pays where the price is overstated.
    """

    def __init__(
        self, claim_id: str, drawn: tuple[int, ...], short: bool, late: bool, inflated_factor: float
    ) -> None:
        self.claim_id, self._inflated_factor = claim_id, inflated_factor
        cargo = self.cargo = cargo_of(drawn)
        self.goods, self.unit = cargo.goods[drawn[4] % len(cargo.goods)], cargo.unit
        self.units = f"{cargo.unit}s"

        name, stride = drawn[5], 1 + drawn[6] % 7  # so that no two firms share a name
        self.shipper = f"{_NAMES[name % len(_NAMES)]} {_TRADERS[drawn[7] % 4]}"
        self.carrier = f"{_NAMES[(name + stride) % len(_NAMES)]} {_CARRIERS[drawn[8] % 4]}"
        self.warehouse = f"{_NAMES[(name + 2 * stride) % len(_NAMES)]} {_WAREHOUSES[drawn[9] % 4]}"
        self._seller, self._seller_kind = name + 3 * stride, drawn[25]
        here, there = _CITIES[drawn[26] % 2], _CITIES[1 - drawn[26] % 2]
        self.origin, self.destination = here[drawn[10] % len(here)], there[drawn[11] % len(there)]
        self.trailer = 1000 + drawn[12] % 9000

        self.pickup_day = drawn[13] % 640
        self.arrival_day = self.pickup_day + within((4, 6), drawn[14])
        self.found_day = self.arrival_day + within((4, 12), drawn[15])
        delay = (NOTICE_DAYS + 7, 28) if late else (0, NOTICE_DAYS - 2)
        self.notice_day = self.found_day + within(delay, drawn[16])

        self.count, self.price = within(cargo.units, drawn[17]), within(cargo.price, drawn[18])
        self.lost = self.count * within((20, 60), drawn[19]) // 100
        self.missing = max(1, self.lost * within((30, 65), drawn[20]) // 100) if short else 0
        self.damaged, self.on_hand = self.lost - self.missing, self.count - self.missing
        self.claimed = self.lost * self.price
        self.salvage = self.damaged * self.price * within((0, cargo.salvage), drawn[21]) // 1000 * 10

        loss = self.claimed - self.salvage
        underinsured = drawn[22] % 5 == 0
        roomy = next(cap for cap in _CAPS if cap >= loss)
        self.cap = loss * within((55, 85), drawn[23]) // 50_000 * 500 if underinsured else roomy
        covered = min(loss, self.cap)
        deductibles = [amount for amount in _DEDUCTIBLES if amount * 5 <= covered]
        self.deductible = deductibles[-1 - drawn[24] % min(3, len(deductibles))]
        self.net_claim = covered - self.deductible

    @property
    def found(self) -> str:
        return day(self.found_day)

    @property
    def notified(self) -> str:
        return day(self.notice_day)

    @property
    def seller(self) -> str:
        return f"{_NAMES[self._seller % len(_NAMES)]} {_SELLERS[self._seller_kind % 4]}"

    @property
    def pounds(self) -> int:
        return self.count * self.cargo.pounds

    @property
    def pallets(self) -> int:
        return ceil(self.count / self.cargo.per_pallet)

    @property
    def deflated_price(self) -> float:
        """The unit price at which the cover's own sum comes to what an inflated claim is paid."""
        return (self._inflated_factor * self.net_claim + self.deductible + self.salvage) / self.lost
