"""`claimcourt serve`."""

from pathlib import Path
from typing import Annotated

import typer


def command(
    host: Annotated[str, typer.Option(help="0.0.0.0 opens it to the network.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    task: Annotated[
        list[str] | None, typer.Option(metavar="DIR", help="Also offer this imported table.")
    ] = None,
    book: Annotated[list[Path] | None, typer.Option(help="Use this book in place of its line's own.")] = None,
    max_sessions: Annotated[int, typer.Option(min=1, help="Sessions at once.")] = 4096,
    idle_minutes: Annotated[float, typer.Option(help="How long a silent session is kept.")] = 30,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A name under which a local proxy forwards to it."),
    ] = None,
    web: Annotated[bool, typer.Option(help="Serve the courtroom page at /.")] = True,
) -> None:
    """Offer every task over HTTP, WebSocket and MCP. Set CLAIMCOURT_TOKEN to require a bearer token."""
    from claimcourt.env.catalog import Catalog, line_of_book, open_task
    from claimcourt.server.app import create_app, serve
    from claimcourt.server.guard import is_loopback

    lines = [line_of_book(path) for path in book or ()]
    for folder in task or ():
        catalog, task_id = open_task(folder)
        lines.append(catalog[task_id])
    app = create_app(
        Catalog(lines),
        hosts=(allow_host or ()) if is_loopback(host) else ["*"],
        max_sessions=max_sessions,
        idle_seconds=60 * idle_minutes,
        web=web,
    )
    serve(app, host, port)
