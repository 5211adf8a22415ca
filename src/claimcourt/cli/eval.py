"""`claimcourt eval`."""

import gc
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from claimcourt.cli.options import TASK
from claimcourt.cli.request import Request, request_fields
from claimcourt.errors import ClaimcourtError, quoted

_AGENTS = (
    "reference, blind, greedy, counting, rules, random, boosting, playbook, "
    "hf:NAME_OR_FOLDER, openai:MODEL or py:module:object."
)


def command(
    agent: Annotated[str, Option(help=_AGENTS)],
    out: Annotated[Path, Option(help="The run's folder. The same command on the same folder resumes.")],
    task: Annotated[str, Option(help=TASK)] = "docket",
    episodes: Annotated[
        int | None, Option(help="How many claims. Default: 200, or all of a table's.")
    ] = None,
    seed: Annotated[int, Option(help="Which claims. Runs with the same seed can be compared.")] = 0,
    split: Annotated[str, Option(help="train, test or shift.")] = "test",
    detail: Annotated[str | None, Option(help="full, or brief. An hf: folder has its own default.")] = None,
    manual: Annotated[bool, Option("--manual", help="Show the agent the book's rates.")] = False,
    label: Annotated[str | None, Option(help="The run's name in reports. Default: the agent's.")] = None,
    shard: Annotated[str, Option(metavar="I/N", help="Play one part; `report` merges the parts.")] = "1/1",
    concurrency: Annotated[int | None, Option(min=1, help="Episodes in flight.")] = None,
    env_url: Annotated[str | None, Option(help="Play on this claimcourt server.")] = None,
    base_url: Annotated[str | None, Option(help="openai: the endpoint.")] = None,
    native_tools: Annotated[bool, Option("--native-tools", help="openai: act by tool calls.")] = False,
    temperature: Annotated[float | None, Option(help="openai: by default, the endpoint's.")] = None,
    max_tokens: Annotated[int | None, Option(help="openai: the longest reply.")] = None,
    logprobs: Annotated[
        bool, Option("--logprobs", help="openai: also measure its token probabilities, as for any hf: model.")
    ] = False,
    samples: Annotated[
        int | None,
        Option(metavar="K", help="openai:, hf: also measure the share of K decisions that approve."),
    ] = None,
    request: Request = None,
    timeout: Annotated[float | None, Option(min=0.001, help="openai: seconds to wait for a reply.")] = None,
    retries: Annotated[int | None, Option(min=0, help="openai: further tries at a failed request.")] = None,
    mode: Annotated[
        str | None, Option(help="hf: menu, notes, quotes or free. Default: as it was trained, or menu.")
    ] = None,
    book: Annotated[str | None, Option(metavar="FILE", help="A book with your own rates.")] = None,
    salt: Annotated[str, Option(help="Any text; it gives a private set of claims.")] = "",
    reward: Annotated[
        str | None, Option(help="A scheme, or py:module:function. Default: the task's.")
    ] = None,
    fraud_type: Annotated[str | None, Option(help="Only claims of this fraud, or none.")] = None,
    coverage_type: Annotated[str | None, Option(help="Only auto, health, property or life claims.")] = None,
    jurisdiction: Annotated[str | None, Option(help="Only claims from MH, DL or KA.")] = None,
    difficulty: Annotated[str | None, Option(help="Only easy, medium or hard claims.")] = None,
) -> None:
    """Play an agent on a set of claims, and report whether its confidence can be trusted."""
    given: dict[str, Any] = {name: value for name, value in locals().items() if value is not None}
    gc.set_threshold(20_000)  # caches grow as a run warms up, and searching them often takes 5% of it

    from claimcourt.agents.registry import adapter_info_of
    from claimcourt.evaluation import store
    from claimcourt.evaluation.report import text
    from claimcourt.evaluation.runner import Settings, evaluate

    index, _, count = shard.partition("/")
    if not (index.isdecimal() and count.isdecimal()):
        raise ClaimcourtError(f"--shard should be i/n, such as 1/4, and not {quoted(shard)}.")
    given["shard"] = index, count
    chosen = {name: value for name, value in given.items() if name in Settings.model_fields}
    settings = Settings.of(base_url=base_url, **chosen)
    reach = {name: given[name] for name in ("base_url", "concurrency", "timeout", "retries") if name in given}
    extra: dict[str, Any] = {} if request is None else {"request": request_fields(request)}
    try:
        summary = evaluate(
            lambda: settings.load_agent(**reach, **extra),
            settings,
            out,
            env_url=env_url,
            concurrency=concurrency,
        )
    except KeyboardInterrupt:
        print("\nStopped. Every finished episode is kept, and the same command resumes.", file=sys.stderr)
        raise
    print(f"{agent} on {settings.task} ({settings.split}, {settings.detail})")
    info, digest = adapter_info_of(agent), store.read_manifest(out).digest
    if info and info.tasks and settings.task not in info.tasks and digest not in info.tables:
        print(f"It was trained on another task: for that, give --task {info.tasks[0]}.")
    print(f"{text.summary(summary)}\n\nReport: {out / store.REPORT}")
    if failed := summary.episodes.failed:
        raise ClaimcourtError(
            f"The run is incomplete: {failed:,} of {summary.episodes.attempted:,} episodes failed. "
            "The same command tries them again."
        )
