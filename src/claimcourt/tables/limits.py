"""The limit on the unpayable share of approved claims. It says something only below the table's own rate."""

from claimcourt.errors import ClaimcourtError
from claimcourt.lines.table.line import TableLine
from claimcourt.lines.table.store import PAYABLE

MOST_BY_DEFAULT = 0.05


def unpayable_rate(line: TableLine) -> float:
    """Of the distinct `train` claims, so that no label which is tested has a say in the limit."""
    payable = line.distinct("train")[PAYABLE]
    return 1 - float(payable.sum()) / len(payable)


def default(rate: float) -> float:
    """Screening must at least halve the error of paying every claim."""
    return min(MOST_BY_DEFAULT, float(f"{rate / 2:.2g}"))


def check_share(max_error: float | None) -> None:
    if max_error is not None and not 0 < max_error < 1:
        raise ClaimcourtError(f"--max-error is a share between 0 and 1, such as 0.05, and not {max_error:g}.")


def chosen(max_error: float | None, rate: float) -> float:
    """Without a `max_error`, the limit follows the table's own rate."""
    max_error = default(rate) if max_error is None else max_error
    check(max_error, rate, "past")
    return max_error


def check(max_error: float, rate: float, which: str) -> None:
    if max_error >= rate:
        raise ClaimcourtError(
            f"A limit of {100 * max_error:g}% needs no screening, since paying every claim meets it: only "
            f"{100 * rate:.3g}% of the {which} claims are unpayable; give a --max-error below that."
        )
