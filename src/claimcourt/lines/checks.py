"""Running a check by name: the one tool, short of deciding, of a line that has none of its own."""

from claimcourt.lines.actions import Name, Tool
from claimcourt.lines.types import Choice


class RunCheck(Tool):
    """See what one check shows."""

    name = "run_check"

    check: Name


def choice(word: str, check: str) -> Choice:
    return Choice((word,), {"action_type": RunCheck.name, "parameters": {"check": check}}, check=check)
