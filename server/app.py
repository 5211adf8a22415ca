"""Where OpenEnv's tools look for the server: `uvicorn server.app:app`."""

from claimcourt.server.app import create_app, serve

app = create_app()


def main() -> None:
    serve(app)


if __name__ == "__main__":
    main()
