"""`claimcourt infer`."""

from typing import Annotated

from typer import Option

from claimcourt.cli.request import Request, request_fields


def command(
    env_url: Annotated[str | None, Option(help="Play on this claimcourt server.")] = None,
    max_tokens: Annotated[
        int | None, Option(min=1, help="The longest reply. Default: the endpoint's.")
    ] = None,
    request: Request = None,
) -> None:
    """Play the three fixed freight tasks with a model, and log each step.

    The model is named by API_BASE_URL, MODEL_NAME and HF_TOKEN (else API_KEY), in the environment or in .env.
    """
    from claimcourt.evaluation.infer import configured_agent, infer

    agent = configured_agent(max_tokens, None if request is None else request_fields(request))
    for line in infer(agent, env_url):
        print(line, flush=True)
