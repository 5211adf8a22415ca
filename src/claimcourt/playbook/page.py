"""The page for a claims manager: one HTML file that needs no network and runs no script."""

from functools import cache
from math import ceil, floor, log10

import numpy as np
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from claimcourt.evaluation.report.charts import Plot
from claimcourt.playbook import wording
from claimcourt.playbook.folder import Playbook
from claimcourt.playbook.ranking import Ranking, listed

_CAPACITIES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6)
_QUARTERS = (0.0, 0.25, 0.5, 0.75, 1.0)


def page(playbook: Playbook, ranking: Ranking) -> str:
    chosen = [playbook.capacity.share] if playbook.capacity else []
    # Where few claims are unpayable, all that matters happens at the top of the list.
    needed = max([3 * len(ranking.places) / ranking.claims, *chosen])
    widest = next((end for end in (0.2, 0.4) if needed <= end), 1.0)
    capacities = sorted({*(share for share in _CAPACITIES if share <= widest), *chosen})
    return (
        _templates()
        .get_template("playbook.html")
        .render(
            playbook=playbook,
            certificate=playbook.certificate,
            capacities=[ranking.at(share) for share in capacities],
            chart=_chart(playbook, ranking, widest),
        )
    )


def _chart(playbook: Playbook, ranking: Ranking, widest: float) -> Markup:
    """What is caught for each claim of a batch, against the share that is referred."""
    stakes = np.ones(len(ranking.places)) if ranking.amounts is None else ranking.amounts
    shares = np.linspace(0, widest, 81)
    counts = [listed(share, ranking.claims) if share else 0 for share in shares]
    caught = np.append(0, np.cumsum(stakes))[np.searchsorted(ranking.places, counts)] / ranking.claims
    most = stakes.sum() / ranking.claims or 1.0
    step = 10.0 ** floor(log10(most / 4)) / 2
    top = 4 * step * ceil(most / 4 / step)
    plot = Plot(
        "What is caught, against capacity",
        "Share of claims referred",
        "Unpayable claims caught, per claim" if ranking.amounts is None else "Money caught, per claim",
        y_ticks=[(at, _short(at * top)) for at in _QUARTERS],
        x_ticks=[(at, f"{at * widest:.0%}") for at in _QUARTERS],
    )
    plot.line([0, 1], [0, widest * most / top], "ideal")
    if playbook.review:
        net = caught - shares * playbook.review
        shown = np.logical_and.accumulate(net >= 0)
        plot.line(shares[shown] / widest, net[shown] / top, "curve reference")
    plot.line(shares / widest, caught / top, "curve agent")
    if playbook.capacity:
        share = playbook.capacity.share
        plot.dot(
            share / widest, np.interp(share, shares, caught) / top, 5, "dot agent", wording.percent(share)
        )
    return plot.svg()


def _short(value: float) -> str:
    size, letter = next(((s, letter) for s, letter in ((1e6, "M"), (1e3, "k")) if value >= s), (1, ""))
    return f"{value / size:.3g}{letter}"


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=ChoiceLoader(
            [PackageLoader("claimcourt.playbook"), PackageLoader("claimcourt.evaluation.report")]
        ),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(figure=wording.figure, percent=wording.percent, interval=wording.interval)
    templates.globals.update(wording=wording)
    return templates
