"""The parties, dates and amounts of a generated claim. None of them depends on its cause."""

from datetime import date, timedelta
from functools import cache

from claimcourt.lines.freight.cargo import Span, cargo_of

NOTICE_DAYS = 5

_FIRST_DAY = date(2024, 1, 8)
_DEDUCTIBLES = (250, 500, 1000, 2500, 5000, 10_000)
_CAPS = (25_000, 50_000, 100_000, 250_000, 500_000, 1_000_000)

# Every firm is made up.
_NAMES = (
    "Aldergate", "Birchmoor", "Calloway", "Dunmere", "Eastwick", "Fenholt", "Greyling", "Halvorn",
    "Ingleby", "Juniper Bay", "Kestrel Point", "Lindmark", "Morrow Hill", "Northgale", "Oakhurst",
    "Pellam", "Quarry Lane", "Rowanby", "Saltmarsh", "Thornlea", "Ulverton", "Vantry", "Westerby",
)  # fmt: skip
_TRADERS = ("Trading", "Supply", "Distributors", "Wholesale")
_CARRIERS = ("Freight Lines", "Transport", "Express", "Haulage")
_WAREHOUSES = ("Storage", "Warehousing", "Fulfilment", "Logistics Center")
_CITIES = (
    "Atlanta GA", "Boise ID", "Charlotte NC", "Columbus OH", "Dallas TX", "Denver CO", "Fresno CA",
    "Joliet IL", "Laredo TX", "Memphis TN", "Newark NJ", "Omaha NE", "Phoenix AZ", "Reno NV",
    "Savannah GA", "Tacoma WA", "Tulsa OK",
)  # fmt: skip


def within(span: Span, die: int) -> int:
    return span[0] + die % (span[1] - span[0] + 1)


@cache
def day(number: int) -> str:
    when = _FIRST_DAY + timedelta(number)
    return f"{when.day} {when:%b %Y}"


class Shipment:
    """The wordings name these attributes. `short` and `late` are the two findings of the intake."""

    def __init__(self, dice: tuple[int, ...], short: bool, late: bool) -> None:
        cargo = self.cargo = cargo_of(dice)
        self.goods, self.unit = cargo.goods[dice[4] % len(cargo.goods)], cargo.unit

        name, stride = dice[5], 1 + dice[6] % 7  # so that no two firms share a name
        self.shipper = f"{_NAMES[name % len(_NAMES)]} {_TRADERS[dice[7] % 4]}"
        self.carrier = f"{_NAMES[(name + stride) % len(_NAMES)]} {_CARRIERS[dice[8] % 4]}"
        self.warehouse = f"{_NAMES[(name + 2 * stride) % len(_NAMES)]} {_WAREHOUSES[dice[9] % 4]}"
        self._seller = name + 3 * stride
        self.origin = _CITIES[dice[10] % len(_CITIES)]
        self.destination = _CITIES[(dice[10] + stride) % len(_CITIES)]
        self.pro, self.trailer = 400_000_000 + dice[11] * 7919, 1000 + dice[12] % 9000

        self.pickup_day = dice[13] % 640
        self.arrival_day = self.pickup_day + within((2, 4), dice[14])
        self.found_day = self.arrival_day + within((4, 12), dice[15])
        delay = (NOTICE_DAYS + 4, 30) if late else (0, NOTICE_DAYS - 1)
        self.notice_day = self.found_day + within(delay, dice[16])
        self.picked_up, self.arrived = day(self.pickup_day), day(self.arrival_day)
        self.found, self.notified = day(self.found_day), day(self.notice_day)

        self.count, self.price = within(cargo.units, dice[17]), within(cargo.price, dice[18])
        self.lost = self.count * within((20, 60), dice[19]) // 100
        self.missing = max(1, self.lost * within((30, 80), dice[20]) // 100) if short else 0
        self.damaged, self.on_hand = self.lost - self.missing, self.count - self.missing
        self.sound = self.count - self.lost
        self.claimed = self.lost * self.price
        self.salvage = self.damaged * self.price * within((0, cargo.salvage), dice[21]) // 1000 * 10

        loss = self.claimed - self.salvage
        underinsured = dice[22] % 5 == 0
        roomy = next(cap for cap in _CAPS if cap >= loss)
        self.cap = loss * within((55, 85), dice[23]) // 50_000 * 500 if underinsured else roomy
        covered = min(loss, self.cap)
        deductibles = [amount for amount in _DEDUCTIBLES if amount * 5 <= covered]
        self.deductible = deductibles[-1 - dice[24] % min(3, len(deductibles))]
        self.net_claim = covered - self.deductible

    @property
    def seller(self) -> str:
        return f"{_NAMES[self._seller % len(_NAMES)]} Inc."

    @property
    def pounds(self) -> int:
        return self.count * self.cargo.pounds

    def price_for(self, factor: float) -> float:
        """The unit price at which the cover's own sum comes to this part of the net claim."""
        return (factor * self.net_claim + self.deductible + self.salvage) / self.lost
