"""Put the server together, and run it."""

import gc
import os
import socket
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from claimcourt.agents.game import Agent
from claimcourt.agents.remote import TOKEN_VARIABLE
from claimcourt.env.catalog import Catalog
from claimcourt.errors import ClaimcourtError
from claimcourt.lines.options import Detail
from claimcourt.server.api import build_api
from claimcourt.server.connection import Connection
from claimcourt.server.front import Front
from claimcourt.server.guard import Guard
from claimcourt.server.sessions import CAPACITY, IDLE_SECONDS, Sessions

UVICORN: dict[str, Any] = {
    "http": Connection,
    "log_level": "warning",
    "access_log": False,  # query strings hold session ids
    "server_header": False,
    "proxy_headers": False,
    "timeout_keep_alive": 75,  # longer than a proxy's, so that the proxy hangs up first
    "timeout_graceful_shutdown": 5,
    "ws_ping_timeout": None,  # a client that is busy generating answers no pings
    "ws_per_message_deflate": False,  # its buffers outweigh a session many times
}


def create_app(
    catalog: Catalog | None = None,
    *,
    token: str | None = None,
    hosts: Iterable[str] = (),
    max_sessions: int = CAPACITY,
    idle_seconds: float = IDLE_SECONDS,
    offer_test: bool = False,
    web: bool = True,
    models: Mapping[str, tuple[Agent, Detail]] | None = None,
) -> ASGIApp:
    """An ASGI application that offers the tasks of `catalog`.

    `token` defaults to CLAIMCOURT_TOKEN. `hosts` are the names, besides localhost, under which a
    request may arrive on loopback. `models` are the agents that visitors to the web page can watch.
    `offer_test` lets clients play a table's test split, and so collect its labels.
    """
    catalog = catalog or Catalog()
    token = (token or os.environ.get(TOKEN_VARIABLE, "")).strip() or None
    sessions = Sessions(catalog, max_sessions, idle_seconds, offer_test)
    api = build_api(sessions, guarded=token is not None)
    if web:
        from claimcourt.web import mount

        mount(api, catalog, token=token, models=models, offer_test=offer_test)
    return Front(Guard(token, hosts), sessions, api)


def serve(app: ASGIApp, host: str = "127.0.0.1", port: int = 8000) -> None:
    """Run `app` until interrupted. Port 0 takes any free one."""
    family, name = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise ClaimcourtError(
            f"Cannot listen on {name}:{port} ({reason}); try another --host or --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # asyncio does so only on its own sockets
    allow_many_sockets()
    gc.freeze()  # or each full collection walks every imported module, while all clients wait
    with listener, suppress(KeyboardInterrupt):
        print(f"Serving on http://{name}:{listener.getsockname()[1]}", flush=True)
        uvicorn.Server(uvicorn.Config(app, **UVICORN)).run([listener])


def allow_many_sockets() -> None:
    """The usual limit of 1,024 open files would run out long before the sessions do."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        most = max(soft, 10_240) if hard == resource.RLIM_INFINITY else hard  # macOS refuses infinity
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))
