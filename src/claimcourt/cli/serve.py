"""`claimcourt serve`."""

from pathlib import Path
from typing import Annotated

from typer import Option


def command(
    host: Annotated[str, Option(help="0.0.0.0 opens it to the network.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    task: Annotated[
        list[str] | None, Option(help="Also offer this imported table, or py:module:Line.")
    ] = None,
    offer_test: Annotated[
        bool,
        Option(
            "--offer-test", help="Deal the tables' test rows too. Any client can then collect their labels."
        ),
    ] = False,
    book: Annotated[list[Path] | None, Option(metavar="FILE", help="Use your own rates.")] = None,
    max_sessions: Annotated[int, Option(min=1, help="Sessions at once.")] = 4096,
    idle_minutes: Annotated[float, Option(help="How long a silent session is kept.")] = 30,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="A public name that a proxy on this machine forwards.")
    ] = None,
    web: Annotated[bool, Option(help="Serve the courtroom page at /.")] = True,
    watch: Annotated[list[str] | None, Option(metavar="AGENT", help="Let visitors watch this agent.")] = None,
    advocate: Annotated[
        str | None, Option(metavar="MODEL", help="Let this model argue on the panel.")
    ] = None,
    base_url: Annotated[str | None, Option(metavar="URL", help="The endpoint of those models.")] = None,
) -> None:
    """Offer every task over HTTP, WebSocket and MCP.

    Set CLAIMCOURT_TOKEN to require it as a bearer token. --task, --book, --allow-host and --watch
    may be repeated.
    """
    from claimcourt.server.app import create_app, serve
    from claimcourt.server.offer import in_space, offered, watched

    app = create_app(
        offered(book or (), task or (), advocate, base_url),
        hosts=["*"] if in_space() else allow_host or (),
        max_sessions=max_sessions,
        idle_seconds=60 * idle_minutes,
        offer_test=offer_test,
        web=web,
        models=watched(watch or (), base_url),
    )
    serve(app, host, port)
