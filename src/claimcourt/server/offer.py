"""What the operator, never a client, puts on a server: books, tables, advocates and agents to watch."""

import os
from collections.abc import Iterable
from pathlib import Path

from claimcourt.agents.game import Agent
from claimcourt.agents.registry import default_detail, load_agent
from claimcourt.env.catalog import Catalog
from claimcourt.env.sources import added_line, line_of_book
from claimcourt.errors import ClaimcourtError
from claimcourt.lines.fraud.line import FraudLine
from claimcourt.lines.options import Detail
from claimcourt.lines.types import Line


def offered(
    books: Iterable[Path] = (),
    tasks: Iterable[str] = (),
    advocate: str | None = None,
    base_url: str | None = None,
) -> Catalog:
    """The shipped tasks and the operator's, planned now so that no client waits for it."""
    added = [line for task in tasks if (line := added_line(task))]
    lines: list[Line] = [line_of_book(path, Catalog(added)) for path in books]
    with_a_book = set(map(type, lines))
    lines += [line for line in added if type(line) not in with_a_book]
    task_ids = [task_id for line in lines for task_id in line.tasks]
    if twice := [task_id for task_id in task_ids if task_ids.count(task_id) > 1]:
        raise ClaimcourtError(f"Two of these books or tables are both for the task {twice[0]}; give one.")
    if advocate:
        from claimcourt.agents.advocate import ModelAdvocate

        book = next((line.book for line in lines if isinstance(line, FraudLine)), None)
        lines.append(FraudLine(book, advocates=ModelAdvocate(advocate, base_url=base_url)))
    catalog = Catalog(lines)
    for line in set(catalog.values()):
        line.plan("train")
        line.plan("shift")
    return catalog


def in_space() -> bool:
    return "SPACE_ID" in os.environ


def watched(names: Iterable[str] = (), base_url: str | None = None) -> dict[str, tuple[Agent, Detail]]:
    """Agents by the names that visitors see, which show no folder. A Space adds the model in its secrets."""
    agents: dict[str, tuple[Agent, Detail]] = {}
    for name in names:
        shown = Path(name.removeprefix("hf:")).name
        url = base_url if name.startswith("openai:") else None  # it may be the advocate's alone
        agents[shown] = load_agent(name, base_url=url), default_detail(name)
    model, address, key = (os.environ.get(name, "") for name in ("MODEL_NAME", "API_BASE_URL", "HF_TOKEN"))
    if in_space() and model and address:
        agents[model] = load_agent(f"openai:{model}", base_url=address, api_key=key), "full"
    return agents
