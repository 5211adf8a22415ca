"""`claimcourt triage`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from claimcourt.cli.options import Dates, Decimal, Encoding, SheetName
from claimcourt.cli.request import Request, request_fields
from claimcourt.errors import ClaimcourtError, needs_extra, quoted

if TYPE_CHECKING:
    from claimcourt.tables.certificate import Capacity, Certificate, Routed

Share = Annotated[
    str | None, Option(metavar="SHARE", help="For a playbook: the share of claims to refer, such as 5%.")
]


def command(
    run: Annotated[Path, typer.Argument(help="A playbook's folder, or that of an eval run on a table.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write.")],
    max_error: Annotated[
        float | None,
        Option(
            help="The most that may be unpayable, of the claims approved.",
            show_default="0.05, or half the table's own rate if that is less",
        ),
    ] = None,
    claims: Annotated[Path | None, Option(metavar="TABLE", help="New claims to approve or refer.")] = None,
    capacity: Share = None,
    task: Annotated[Path | None, Option(metavar="DIR", help="The imported table, if it has moved.")] = None,
    agent: Annotated[str | None, Option(metavar="hf:DIR", help="The model, if it has moved.")] = None,
    base_url: Annotated[str | None, Option(help="openai: the endpoint that the run used.")] = None,
    request: Request = None,
    sheet: SheetName = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    dates: Dates = None,
) -> None:
    """Route new claims by a playbook, or certify a run's agent and route them by that."""
    with needs_extra("tables"):
        from claimcourt.playbook.folder import is_playbook
        from claimcourt.playbook.triage import apply_playbook
        from claimcourt.tables.output import CERTIFICATE, DECISIONS, REFERRALS
        from claimcourt.tables.sheet import Hints
        from claimcourt.tables.triage import triage

    hints = Hints(sheet, encoding, decimal, dates)
    if is_playbook(run):
        if max_error is not None:
            raise ClaimcourtError(f"{run} is certified already; give --max-error to `claimcourt fit`.")
        if task or agent or base_url or request:
            raise ClaimcourtError("A playbook needs no --task, --agent, --base-url or --request.")
        result = apply_playbook(run, out, claims=claims, capacity=capacity, hints=hints)
    elif capacity is not None:
        raise ClaimcourtError(f"--capacity needs a playbook, and {run} is none; `claimcourt fit` writes one.")
    else:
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
    if is_playbook(run) and result.threshold is None:
        print("This playbook has no certificate, so it approves nothing.")
    else:
        print(*describe(result), sep="\n")
    if result.unplayed:
        print(f"The run left {result.unplayed:,} test rows unused; eval without --episodes plays them all.")
    written = [CERTIFICATE]
    if new := result.new_claims:
        print(*new.notes, *_routes(new), sep="\n")
        written += [DECISIONS, REFERRALS] if new.referred else [DECISIONS]
    print(result.caveat)
    print(f"Wrote {', '.join(str(out / name) for name in written)}.")


def describe(c: "Certificate") -> Iterator[str]:
    yield f"Of the past claims, {c.unpayable_rate:.1%} are unpayable."
    yield from _refusal(c) if c.threshold is None else _approval(c)


def describe_capacity(capacity: "Capacity") -> Iterator[str]:
    from claimcourt.playbook.wording import with_interval

    yield f"Referring the {100 * capacity.share:g}% of test claims with the highest expected loss gave:"
    rates = {
        "precision": capacity.precision,
        "recall": capacity.recall,
        "share of money": capacity.share_of_money,
    }
    yield from (f"  {name:<24}{with_interval(rate, True)}" for name, rate in rates.items() if rate)
    if capacity.money_caught:
        yield f"  money caught            {with_interval(capacity.money_caught)} for each claim of a batch"


def _routes(new: "Routed") -> Iterator[str]:
    if new.unlike:
        yield (
            f"Nothing is approved: these claims are unlike the certified ones in "
            f"{', '.join(map(quoted, new.unlike))}. Correct those columns, or certify on claims like these."
        )
    waiting = sum(new.checks.values())
    to_check = f", {waiting:,} to check" * bool(waiting)
    yield f"New claims: {new.approve:,} to approve{to_check} and {new.review:,} to review."
    yield from (f"  {count:,} to check for {check}" for check, count in new.checks.items())
    yield from (f"  {count:,} to review because {doubt}" for doubt, count in new.doubts.items())
    if waiting:
        yield "Fill in those checks' columns, and triage the whole batch again, into another folder."
    if new.capacity:
        yield f"The referral list has {new.referred:,} claims" + (
            ", and will change with the checks." if waiting else "."
        )
        yield from describe_capacity(new.capacity)


def _approval(c: "Certificate") -> Iterator[str]:
    if c.by_cost:
        sure = f", and its probability of being payable is above {c.threshold:.6g}" * bool(c.threshold)
        yield f"Approve a claim when the playbook finds that cheapest{sure}."
    else:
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
