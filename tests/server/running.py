"""A real server on a free loopback port, for the length of a `with` block."""

import socket
import threading
from contextlib import contextmanager

import uvicorn

from claimcourt.server.app import UVICORN, create_app


@contextmanager
def running(catalog=None, *, web=False, **settings):
    server = uvicorn.Server(uvicorn.Config(create_app(catalog, web=web, **settings), **UVICORN))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()
