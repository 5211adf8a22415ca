"""Play on a server: `Client` for your own code, `RemoteSeat` for `--env-url`."""

from typing import TYPE_CHECKING, Any

from claimcourt.client.seat import RemoteSeat

if TYPE_CHECKING:
    from claimcourt.client.typed import Client

__all__ = ["Client", "RemoteSeat"]


def __getattr__(name: str) -> Any:
    if name != "Client":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from claimcourt.client.typed import Client  # OpenEnv takes seconds to import

    return Client
