"""`claimcourt merge`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from claimcourt.errors import needs_extra


def command(
    folder: Annotated[Path, Argument(help="A training run.")],
    out: Annotated[Path, Option(help="The folder for the merged model.")],
) -> None:
    """Fold a trained adapter into its model."""
    with needs_extra("train"):
        from claimcourt.training.merge import merge
    info = merge(folder, out)
    if info.mode == "free":
        print(f"Serve {out}, and evaluate it with `--agent openai:{out} --detail {info.detail}`.")
    else:
        print(
            f"`--agent hf:{out}` plays it. It learned the menu; for a chat server, train with `--mode free`."
        )
