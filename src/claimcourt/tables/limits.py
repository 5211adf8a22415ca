"""The limit on the unpayable share of approved claims. It says something only below the table's own rate."""

from claimcourt.errors import ClaimcourtError
from claimcourt.lines.table.line import TableLine
from claimcourt.lines.table.store import CLAIM, PAYABLE

MOST_BY_DEFAULT = 0.05


def unpayable_rate(line: TableLine) -> float:
    """Of the distinct `train` claims, so that no label which is tested has a say in the limit."""
    payable = line.rows.head(line.size("train")).unique(CLAIM, keep="first")[PAYABLE]
    return 1 - float(payable.sum()) / len(payable)


def default(rate: float) -> float:
    """Screening must at least halve the error of paying every claim."""
    return min(MOST_BY_DEFAULT, float(f"{rate / 2:.2g}"))


def check(max_error: float, rate: float, which: str) -> None:
    if max_error >= rate:
        raise ClaimcourtError(
            f"A limit of {100 * max_error:g}% needs no screening, since paying every claim meets it: only "
            f"{100 * rate:.3g}% of the {which} claims are unpayable; give a --max-error below that."
        )
