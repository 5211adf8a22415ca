"""Where OpenEnv's tools look for the server: `uvicorn server.app:app`."""

from claimcourt.server.app import allow_many_sockets, create_app, serve
from claimcourt.server.offer import offered

allow_many_sockets()
app = create_app(offered())


def main() -> None:
    serve(app)


if __name__ == "__main__":
    main()
