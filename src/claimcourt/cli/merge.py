"""`claimcourt merge`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from claimcourt.errors import needs_extra


def command(
    folder: Annotated[Path, Argument(help="A training run.")],
    out: Annotated[Path, Option(help="The folder for the merged model.")],
) -> None:
    """Fold a trained adapter into its model, ready for any model server."""
    with needs_extra("train"):
        from claimcourt.training.merge import merge
    merge(folder, out)
    print(out)
