"""`claimcourt export`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from claimcourt.cli.options import TASK


def command(
    out: Annotated[Path, Option(help="The folder for claims.jsonl and demonstrations.jsonl.")],
    task: Annotated[str, Option(help=TASK)] = "docket",
    episodes: Annotated[int, Option(help="How many claims.")] = 1000,
    seed: Annotated[int, Option(help="Which claims.")] = 0,
    split: Annotated[str, Option(help="train, test or shift.")] = "train",
    detail: Annotated[str, Option(help="full or brief.")] = "full",
    manual: Annotated[bool, Option("--manual", help="Put the book's rates before each claim.")] = False,
    agent: Annotated[
        str | None, Option(help="Who demonstrates. Default: reference, or boosting on a table.")
    ] = None,
    native_tools: Annotated[
        bool, Option("--native-tools", help="Write actions as tool calls, not as JSON text.")
    ] = False,
    book: Annotated[str | None, Option(metavar="FILE", help="A book with your own rates.")] = None,
    salt: Annotated[str, Option(help="Any text; it gives a private set of claims.")] = "",
) -> None:
    """Write claims and the best agent's demonstrations as chat JSONL, for your own trainer."""
    from claimcourt.agents.registry import load_agent
    from claimcourt.evaluation.dealer import Dealer
    from claimcourt.evaluation.export import CLAIMS, DEMONSTRATIONS, export

    dealer = Dealer.of(
        task=task,
        book=book,
        episodes=episodes,
        seed=seed,
        split=split,
        detail=detail,
        manual=manual,
        salt=salt,
    )
    teacher = load_agent(agent or ("reference" if dealer.has_book else "boosting"))
    count = export(teacher, dealer, out, native_tools=native_tools)
    all_there_is = f" (all that the {split} split has)" if count < episodes else ""
    print(f"Wrote {count:,} claims{all_there_is} to {out / CLAIMS} and {out / DEMONSTRATIONS}")
