"""`claimcourt triage`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from claimcourt.cli.options import Dates, Decimal, Encoding, Sheet
from claimcourt.cli.request import Request, request_fields
from claimcourt.errors import needs_extra, quoted

if TYPE_CHECKING:
    from claimcourt.tables.certificate import Certificate


def command(
    run: Annotated[Path, typer.Argument(help="The folder of an eval run on an imported table.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write.")],
    max_error: Annotated[
        float | None,
        Option(
            help="The most that may be unpayable, of the claims approved.",
            show_default="0.05, or half the table's own rate if that is less",
        ),
    ] = None,
    claims: Annotated[Path | None, Option(metavar="TABLE", help="New claims to approve or refer.")] = None,
    task: Annotated[Path | None, Option(metavar="DIR", help="The imported table, if it has moved.")] = None,
    agent: Annotated[str | None, Option(metavar="hf:DIR", help="The model, if it has moved.")] = None,
    base_url: Annotated[str | None, Option(help="openai: the endpoint that the run used.")] = None,
    request: Request = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    dates: Dates = None,
) -> None:
    """Certify the probability above which claims can be approved without a person."""
    with needs_extra("tables"):
        from claimcourt.tables.output import CERTIFICATE, DECISIONS
        from claimcourt.tables.sheet import Hints
        from claimcourt.tables.triage import triage

    hints = Hints(sheet, encoding, decimal, dates)
    result = triage(
        run,
        out,
        max_error=max_error,
        claims=claims,
        task=task,
        agent=agent,
        base_url=base_url,
        request=None if request is None else request_fields(request),
        hints=hints,
    )
    print(f"Of the past claims, {result.unpayable_rate:.1%} are unpayable.")
    print(*(_refusal(result) if result.threshold is None else _approval(result)), sep="\n")
    if result.unplayed:
        print(f"The run left {result.unplayed:,} test rows unused; eval without --episodes plays them all.")
    if new := result.new_claims:
        print(*new.notes, f"New claims: {new.approve:,} to approve and {new.review:,} to review.", sep="\n")
        for doubt, count in new.doubts.items():
            print(f"  {count:,} to review because {doubt}")
    print(result.caveat)
    print(f"Wrote {out / CERTIFICATE}" + (f" and {out / DECISIONS}." if new else "."))


def _approval(c: "Certificate") -> Iterator[str]:
    yield f"Approve a claim when {c.agent} puts its probability of being payable above {c.threshold:.6g}."
    yield f"With {c.confidence:.0%} confidence, at most {100 * c.max_error:g}% of such claims are unpayable."
    yield f"On {c.claims:,} claims unused in fitting:"
    yield f"  automated               {c.approved:,} ({c.automated:.1%})"
    yield f"  of those, unpayable     {c.wrongly_approved:,} ({c.wrongly_approved / c.approved:.1%})"
    if money := c.money:
        gaps = f"; {money.unknown:,} claims have none" if money.unknown else ""
        yield (
            f"  money wrongly approved  {money.wrongly_approved:,.2f} of {money.approved:,.2f} "
            f"(by {quoted(money.column)}{gaps}; observed, not certified)"
        )


def _refusal(c: "Certificate") -> Iterator[str]:
    yield f"No threshold can be certified at {100 * c.max_error:g}% on these {c.claims:,} claims."
    if c.more_claims:
        yield f"If the error rates seen here hold, it would take about {c.more_claims:,} more test claims."
    elif (rate := c.unpayable_rate_in_test) is not None and rate <= c.max_error:
        yield f"Only {rate:.1%} of them are unpayable, which is too few to show what screening adds."
    elif c.lowest_error is None:
        yield "No number of claims would do: the agent gives hardly any of them a chance of being payable."
    else:
        yield (
            f"No number of claims would do: even at its best threshold, {c.lowest_error:.1%} of approved "
            "claims are unpayable. It takes a better agent, more telling columns or a higher --max-error."
        )
