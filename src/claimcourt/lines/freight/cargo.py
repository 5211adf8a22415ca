"""The kinds of cargo on the docket, and what harms each."""

from typing import Literal, NamedTuple

Span = tuple[int, int]


class Gauge(NamedTuple):
    """What a cargo's logger measures."""

    measure: str
    unit: str
    usual: int
    limit: int
    safe: Span
    harmful: Span
    """The highest reading of a trip is in one or the other, well clear of the limit."""


class Cargo(NamedTuple):
    kind: str
    hazard: Literal["shock", "heat", "damp"]
    goods: tuple[str, ...]
    unit: str
    units: Span
    """How many make a shipment."""
    price: Span
    """Dollars a unit."""
    pounds: int
    per_pallet: int
    salvage: int
    """The most that a damaged unit fetches, in percent of its price."""
    gauge: Gauge
    protection: tuple[tuple[str, tuple[int, ...]], ...]
    """What a packing specification may ask for, and how much of it."""

    @property
    def harmed(self) -> str:
        return _HARMED[self.hazard]


_HARMED = {"shock": "broken", "heat": "spoiled", "damp": "water-damaged"}

_FOAM = (("mm of foam", (30, 40, 50)), ("layers of bubble wrap", (6, 8)), ("mm of corner padding", (20, 25)))
_CRATE = (("mm of plywood", (12, 18, 24)), ("bolts per crate", (8, 12)), ("braces per crate", (6, 8)))
_COOLANT = (("gel packs per case", (6, 8, 10)), ("mm of insulation", (30, 40, 50)))
_COVERS = (("ice packs per pallet", (24, 32, 40)), ("mm of pallet insulation", (15, 20, 25)))
_LINER = (("desiccant bags per carton", (6, 8)), ("microns of liner", (80, 150)), ("turns of wrap", (6, 8)))


def _shock(limit: int) -> Gauge:
    return Gauge("shock", " g", 1, limit, (3, 2 * limit // 3), (3 * limit // 2, 3 * limit))


def _heat(usual: int, limit: int) -> Gauge:
    return Gauge("temperature", " C", usual, limit, (usual + 1, limit - 2), (limit + 6, limit + 17))


_DAMP = Gauge("humidity", "% RH", 42, 70, (45, 60), (82, 99))

CARGOES = (
    Cargo("electronics", "shock", ("computer monitors", "network switches", "tablet computers"),
          "carton", (120, 600), (180, 900), 14, 24, 15, _shock(25), _FOAM),
    Cargo("machinery", "shock", ("centrifugal pumps", "servo drives", "air compressors"),
          "crate", (50, 90), (1500, 6000), 380, 4, 20, _shock(12), _CRATE),
    Cargo("glassware", "shock", ("laboratory flasks", "shower screens", "wine glasses"),
          "carton", (300, 900), (70, 190), 26, 36, 0, _shock(15), _FOAM),
    Cargo("auto parts", "shock", ("headlamp assemblies", "radiators", "turbochargers"),
          "carton", (150, 500), (160, 620), 19, 20, 15, _shock(30), _FOAM),
    Cargo("pharmaceuticals", "heat", ("insulin pens", "influenza vaccines", "antibiotic eye drops"),
          "case", (100, 400), (700, 3200), 11, 20, 0, _heat(3, 8), _COOLANT),
    Cargo("produce", "heat", ("pears", "table grapes", "apples"),
          "case", (900, 1600), (24, 44), 18, 64, 20, _heat(0, 5), _COVERS),
    Cargo("seafood", "heat", ("frozen shrimp", "frozen salmon fillets", "frozen scallops"),
          "case", (500, 1200), (110, 250), 30, 48, 0, _heat(-25, -18), _COVERS),
    Cargo("apparel", "damp", ("wool coats", "leather boots", "cotton shirts"),
          "carton", (200, 700), (240, 560), 32, 28, 20, _DAMP, _LINER),
    Cargo("furniture", "damp", ("oak dining chairs", "veneered side tables", "upholstered stools"),
          "carton", (120, 320), (210, 380), 58, 14, 20, _DAMP, _LINER),
)  # fmt: skip


def cargo_of(drawn: tuple[int, ...]) -> Cargo:
    return CARGOES[drawn[3] % len(CARGOES)]
