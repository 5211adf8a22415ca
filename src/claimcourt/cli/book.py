"""`claimcourt book`."""

from typing import Annotated

import typer


def command(
    file: Annotated[
        str | None, typer.Argument(help="Your book, or py:module:Line. Default: the shipped ones.")
    ] = None,
) -> None:
    """Check a book and print the exact figures of its reference agent."""
    from claimcourt.env.sources import booked_lines
    from claimcourt.lines.acceptance import review

    for line in booked_lines(file):
        print(f"{line.name} book: {file or line.shipped_book}")
        rows = review(line)
        if point := line.book.point:
            saved = (rows[0].value - rows[1].value) * point
            print(
                f"  In money, a point is {point:,.6g}, and the reference leads blind by {saved:,.6g} a claim."
            )
        for row in rows:
            verdict = "" if row.met is None else f"{'ok' if row.met else 'MISSED':<7} wanted {row.wanted}"
            print(f"  {row.name:<36}{row.value:>7.3f}  {verdict}".rstrip())
        print("  acceptable\n" if all(row.met is not False for row in rows) else "  usable, not acceptable\n")
