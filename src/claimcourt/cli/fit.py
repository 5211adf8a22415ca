"""`claimcourt fit`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from claimcourt.cli.triage import Share, describe, describe_capacity
from claimcourt.errors import needs_extra


def command(
    task: Annotated[Path, typer.Argument(help="A folder that `claimcourt import` wrote.")],
    out: Annotated[Path, Option(metavar="DIR", help="The playbook's folder, to write.")],
    max_error: Annotated[
        float | None,
        Option(
            help="The most that may be unpayable, of the claims approved.",
            show_default="in money, what the cheapest plan keeps to; else as for triage",
        ),
    ] = None,
    capacity: Share = None,
    group: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Report rates for its groups. Repeatable.")
    ] = None,
) -> None:
    """Fit a playbook to a table: which check to buy on a claim, and which claims to refer."""
    with needs_extra("tables"):
        from rich.console import Console

        from claimcourt.lines.table.spec import SPEC
        from claimcourt.playbook import wording
        from claimcourt.playbook.fit import fit
        from claimcourt.playbook.folder import PAGE

    with Console(stderr=True).status("Fitting"):
        playbook = fit(task, out, max_error=max_error, capacity=capacity, groups=group or ())
    certificate = playbook.certificate
    print(f"Fitted on {playbook.fitted_on:,} claims. {wording.method(playbook)}", *playbook.notes, sep="\n")
    if certificate.threshold is None and not playbook.limit_chosen:
        print(f"{wording.uncertified(playbook)} Every new claim will go to review.")
    else:
        print(*describe(certificate), sep="\n")
    trusted = ", were it trusted" * (certificate.threshold is None)
    print(f"Saved on each claim{trusted}, in {wording.unit(playbook)}, with 95% intervals:")
    for name, saved in playbook.saved.items():
        print(f"  against {wording.RIVALS[name]:<20}{wording.with_interval(saved)}")
    if playbook.capacity:
        print(*describe_capacity(playbook.capacity), sep="\n")
    for grouping in playbook.groups:
        print(f"By {grouping.column}, which the playbook {'reads' if grouping.used else 'never reads'}:")
        for one in grouping.groups:
            rates = {
                "approved": one.approved,
                "referred": one.referred,
                "wrongly approved": one.wrongly_approved,
            }
            told = (f"{name} {wording.with_interval(rate, True)}" for name, rate in rates.items() if rate)
            print(f"  {one.name[:24]:<24} {', '.join(told)}")
    if not playbook.review:
        print(f"To count in money, put prices under [money] in {task / SPEC}.")
    print(f"Wrote {out}. Open {out / PAGE}, and route new claims with `claimcourt triage`.")
