"""Charts as inline SVG. They carry classes and no styles, so that the page around them sets the colours."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike

from claimcourt.evaluation import calibration
from claimcourt.evaluation.intervals import Clusters, among, share
from claimcourt.world.world import Floats

_WIDTH, _HEIGHT = 360, 340
_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 344, 12, 294
_QUARTERS = (0.0, 0.25, 0.5, 0.75, 1.0)

Ticks = Sequence[tuple[float, str]]
PERCENT: Ticks = [(at, f"{at:.0%}") for at in _QUARTERS]


@dataclass
class Plot:
    """A square on which both axes run from 0 to 1."""

    title: str
    x_name: str
    y_name: str
    y_ticks: Ticks = field(default_factory=lambda: PERCENT)
    x_ticks: Ticks = field(default_factory=lambda: PERCENT)
    marks: list[Markup] = field(default_factory=list)

    def line(self, xs: ArrayLike, ys: ArrayLike, kind: str) -> None:
        points = " ".join(f"{_x(x)},{_y(y)}" for x, y in zip(np.ravel(xs), np.ravel(ys), strict=True))
        self.marks.append(Markup('<polyline class="{}" points="{}" fill="none"/>').format(kind, points))

    def dot(self, x: float, y: float, radius: float, kind: str, tip: str) -> None:
        circle = Markup('<circle class="{}" cx="{}" cy="{}" r="{:.1f}"><title>{}</title></circle>')
        self.marks.append(circle.format(kind, _x(x), _y(y), radius, tip))

    def svg(self) -> Markup:
        frame = Plot(self.title, self.x_name, self.y_name)
        for at, text in self.x_ticks:
            frame.line([at, at], [0, 1], "grid")
            frame.marks.append(_text(text, f"translate({_x(at)} {_BOTTOM + 18})"))
        for at, text in self.y_ticks:
            frame.line([0, 1], [at, at], "grid")
            frame.marks.append(_text(text, f"translate({_LEFT - 7} {_y(at) + 4})", "end"))
        names = [
            _text(self.x_name, f"translate({_x(0.5)} {_HEIGHT - 6})"),
            _text(self.y_name, f"translate(12 {_y(0.5)}) rotate(-90)"),
        ]
        svg = Markup('<svg class="chart" viewBox="0 0 {} {}" role="img"><title>{}</title>{}</svg>')
        return svg.format(_WIDTH, _HEIGHT, self.title, Markup().join([*frame.marks, *names, *self.marks]))


def _x(x: float) -> float:
    return round(_LEFT + float(x) * (_RIGHT - _LEFT), 1)


def _y(y: float) -> float:
    return round(_BOTTOM + float(y) * (_TOP - _BOTTOM), 1)


def _text(text: str, transform: str, anchor: str = "middle") -> Markup:
    tag = Markup('<text transform="{}" text-anchor="{}">{}</text>')
    return tag.format(transform, anchor, text)


def reliability(
    stated: ArrayLike,
    payable: ArrayLike,
    clusters: Clusters | None = None,
    earlier: tuple[Floats, Floats, Clusters | None] | None = None,
) -> Markup:
    """How often claims were payable, against how likely that was said to be. `earlier` is drawn behind."""
    plot = Plot(
        "Reliability diagram", "Stated probability that the claim is payable", "Share that was payable"
    )
    plot.line([0, 1], [0, 1], "ideal")
    if earlier:
        _reliability(plot, *earlier, "earlier")
    _reliability(plot, np.asarray(stated, dtype=float), np.asarray(payable, dtype=float), clusters, "agent")
    return plot.svg()


def _reliability(plot: Plot, stated: Floats, payable: Floats, clusters: Clusters | None, who: str) -> None:
    place = calibration.bins(stated)
    groups = [group for index in range(calibration.BINS) if (group := place == index).any()]
    points = [(stated[g].mean(), share(payable[g], among(clusters, g)).metric(), g.sum()) for g in groups]
    plot.line([x for x, _, _ in points], [y.value for _, y, _ in points], f"curve {who}")
    for x, y, count in points:
        plot.line([x, x], np.array([y.low, y.high]), f"whisker {who}")
        tip = f"Said {x:.0%}; {y.value:.0%} of {count:,} were payable"
        plot.dot(x, y.value, 2.5 + 7 * (count / len(stated)) ** 0.5, f"dot {who}", tip)


def against_posterior(stated: Floats, posterior: Floats) -> Markup:
    """Claims that lie close together share a bubble, so the file does not grow with the run."""
    plot = Plot(
        "Stated against exact probability", "Exact probability, given what it saw", "Stated probability"
    )
    plot.line([0, 1], [0, 1], "ideal")
    spoke = ~np.isnan(stated)
    xs, ys = posterior[spoke], stated[spoke]
    _, cell, counts = np.unique(
        np.round(xs * 50) * 51 + np.round(ys * 50), return_inverse=True, return_counts=True
    )
    for x, y, count in zip(
        np.bincount(cell, xs) / counts, np.bincount(cell, ys) / counts, counts, strict=True
    ):
        radius = 1.5 + 8 * (count / max(counts.max(), 12)) ** 0.5
        plot.dot(x, y, radius, "bubble agent", f"Exact {x:.0%}, stated {y:.0%}: {count:,}")
    return plot.svg()


def risk_coverage(curves: Mapping[str, tuple[Floats, Floats]]) -> Markup:
    """Each curve is what was stated and what was payable. Its key is also its class."""
    coverage = np.linspace(max(0.02, *(1 / len(stated) for stated, _ in curves.values())), 1, 99)
    risks = {who: calibration.risk(stated, payable, coverage) for who, (stated, payable) in curves.items()}
    top = next(
        top for top in (0.04, 0.08, 0.2, 0.4, 0.6, 0.8, 1.0) if max(map(max, risks.values())) <= top + 1e-9
    )
    plot = Plot(
        "Risk against coverage",
        "Share of claims kept, surest first",
        "Share on the wrong side of 50%",
        y_ticks=[(at, f"{at * top:.0%}") for at in _QUARTERS],
    )
    for who, risk in risks.items():
        plot.line(coverage, risk / top, f"curve {who}")
    return plot.svg()
