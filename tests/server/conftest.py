from contextlib import ExitStack

import httpx
import pytest

from tests.server.running import running


@pytest.fixture(scope="session")
def url():
    with running() as url:
        yield url


@pytest.fixture(scope="session")
def http(url):
    with httpx.Client(base_url=url, trust_env=False) as client:
        yield client


@pytest.fixture
def start():
    """Start a server with settings of its own, and give an HTTP client of it."""
    with ExitStack() as stack:

        def start(*catalog, **settings):
            url = stack.enter_context(running(*catalog, **settings))
            return stack.enter_context(httpx.Client(base_url=url, trust_env=False, verify=False))

        yield start


@pytest.fixture
def clock(monkeypatch):
    """The sessions' clock, in seconds, for a test to move."""
    now = [0.0]
    monkeypatch.setattr("claimcourt.server.sessions.monotonic", lambda: now[0])
    return now
