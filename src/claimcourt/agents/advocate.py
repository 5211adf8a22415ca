"""A model behind an OpenAI-compatible endpoint, as both advocates of the fraud panel."""

from claimcourt.agents.endpoint import EndpointAgent
from claimcourt.lines.fraud.instructions import GRADED_MEANINGS, flag_guide
from claimcourt.lines.fraud.panel import Side

_TASKS: dict[Side, str] = {
    "prosecutor": "Argue that the claim should not be paid, from the red flags that the papers show.",
    "defender": "Argue that the claim should be paid, and give the innocent explanation of each red flag.",
}


class ModelAdvocate:
    """For `FraudLine(advocates=...)`. The address and key follow the rules of `EndpointAgent`."""

    def __init__(
        self, model: str, *, base_url: str | None = None, api_key: str | None = None, timeout: float = 30.0
    ) -> None:
        # No retries: an agent is waiting on this step, and the script is a fair stand-in.
        self._endpoint = EndpointAgent(
            model, base_url=base_url, api_key=api_key, max_tokens=1024, timeout=timeout, retries=0
        )

    def __call__(self, side: Side, papers: str) -> str:
        charge = (
            f"You are the {side} before an insurer's claims panel. {_TASKS[side]} Use only the papers that "
            "you are given, and cite each one that you rely on. Invent nothing, give no probability, and "
            f"keep to 120 words.\n\n{flag_guide(GRADED_MEANINGS)}"
        )
        return self._endpoint.answer(
            [{"role": "system", "content": charge}, {"role": "user", "content": papers}]
        )
