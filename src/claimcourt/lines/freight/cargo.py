"""The kinds of cargo on the docket, and what harms each."""

from typing import Literal, NamedTuple

Span = tuple[int, int]


class Gauge(NamedTuple):
    """What a cargo's logger measures."""

    measure: str
    unit: str
    usual: int
    limit: int
    worst: int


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
    salvage: int
    """The most that a damaged unit fetches, in percent of its price."""
    gauge: Gauge
    protection: tuple[tuple[str, int], ...]
    """What the packing specification asks for, and how much of it."""


_FOAM = (
    ("foam thickness in mm", 50),
    ("carton edge crush strength in lb/in", 44),
    ("number of straps per pallet", 4),
)
_CRATE = (
    ("crate wall thickness in mm", 18),
    ("number of hold-down bolts per crate", 8),
    ("number of braces per crate", 6),
)
_COOLANT = (
    ("number of gel packs per case", 8),
    ("insulation thickness in mm", 40),
    ("number of thermal cover layers", 4),
)
_LINER = (
    ("number of desiccant bags per carton", 6),
    ("liner thickness in microns", 100),
    ("number of turns of wrap", 6),
)


def _shock(limit: int) -> Gauge:
    return Gauge("shock", "g", 2, limit, 3 * limit)


def _heat(usual: int, limit: int) -> Gauge:
    return Gauge("temperature", "C", usual, limit, limit + 17)


_DAMP = Gauge("humidity", "% RH", 42, 70, 99)

CARGOES = (
    Cargo("electronics", "shock", ("27-inch monitors", "network switches", "tablet computers"),
          "carton", (120, 600), (180, 900), 14, 15, _shock(25), _FOAM),
    Cargo("machinery", "shock", ("centrifugal pumps", "servo drives", "air compressors"),
          "crate", (50, 90), (1500, 6000), 380, 20, _shock(12), _CRATE),
    Cargo("glassware", "shock", ("laboratory flasks", "shower screens", "wine glasses"),
          "carton", (300, 900), (70, 190), 26, 0, _shock(15), _FOAM),
    Cargo("auto parts", "shock", ("headlamp assemblies", "radiators", "turbochargers"),
          "carton", (150, 500), (160, 620), 19, 15, _shock(30), _FOAM),
    Cargo("pharmaceuticals", "heat", ("insulin pens", "influenza vaccine", "antibiotic eye drops"),
          "case", (100, 400), (700, 3200), 11, 0, _heat(3, 8), _COOLANT),
    Cargo("produce", "heat", ("strawberries", "table grapes", "asparagus"),
          "case", (900, 1600), (24, 44), 18, 20, _heat(0, 5), _COOLANT),
    Cargo("seafood", "heat", ("frozen shrimp", "frozen salmon fillets", "frozen scallops"),
          "case", (500, 1200), (110, 250), 30, 10, _heat(-25, -18), _COOLANT),
    Cargo("apparel", "damp", ("wool coats", "leather boots", "cotton shirts"),
          "carton", (200, 700), (240, 560), 32, 20, _DAMP, _LINER),
    Cargo("furniture", "damp", ("oak dining chairs", "veneered desks", "upholstered stools"),
          "carton", (120, 320), (210, 380), 58, 20, _DAMP, _LINER),
)  # fmt: skip


def cargo_of(dice: tuple[int, ...]) -> Cargo:
    return CARGOES[dice[3] % len(CARGOES)]
