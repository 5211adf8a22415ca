"""From an evaluation run on a table: which claims can be approved without a person, and at what error."""

from pathlib import Path
from typing import Any

import polars as pl

from claimcourt.agents.game import Agent
from claimcourt.agents.identity import weights_digest
from claimcourt.agents.registry import adapter_info_of
from claimcourt.env.episode import Episode
from claimcourt.errors import ClaimcourtError
from claimcourt.evaluation import store
from claimcourt.evaluation.evaluated import evaluated_agent
from claimcourt.evaluation.manifest import Manifest
from claimcourt.lines.table.line import TableLine
from claimcourt.lines.table.store import CLAIM, TEST, read_rows
from claimcourt.tables import limits, output
from claimcourt.tables.batch import Batch, as_csv, doubt_of_drift
from claimcourt.tables.certificate import Certificate, Routed, certificate_of
from claimcourt.tables.drift import unlike
from claimcourt.tables.past import Past
from claimcourt.tables.routing import route
from claimcourt.tables.screening import screen
from claimcourt.tables.sheet import Hints


def triage(
    run: str | Path,
    out: str | Path,
    *,
    max_error: float | None = None,
    claims: str | Path | None = None,
    task: str | Path | None = None,
    agent: Agent | str | None = None,
    base_url: str | None = None,
    request: dict[str, Any] | None = None,
    hints: Hints | None = None,
) -> Certificate:
    """Certify a threshold from the `eval` folder `run`, and route any new `claims` by it.

    `max_error` is by default 5%, or half the table's unpayable rate if that is less.
    `task` is the table's folder, and `agent` the agent's name, if they have moved. `agent` may also be the
    run's agent itself, if no name loads it.
    """
    run, out = Path(run), Path(out)
    limits.check_share(max_error)
    manifest = store.read_manifest(run)
    settings, line = manifest.settings, _table(run, manifest, task)
    _check_held_out(run, manifest, agent if isinstance(agent, str) else settings.located(run))
    new = None if claims is None else Batch(Path(claims), line.spec, Past.of(line), hints or Hints())
    output.check_free(out, new.digest if new else None)
    certificate, decisions = certificate_of(run, manifest, line, max_error), None
    if new:
        options = settings.options(next(iter(line.tasks)))
        if changed := manifest.difference(Manifest.of(settings, Episode(line, options, 0))):
            raise ClaimcourtError(
                f"New claims would differ from those of {run} in {changed}; run eval again."
            )
        player = evaluated_agent(run, agent, base_url=base_url, request=request)
        differing = unlike((profile, profile.ranges(new.rows), None) for profile in new.past.profiles)
        doubts = new.doubts().fill_null(doubt_of_drift(differing)) if differing else new.doubts()
        routed = route(line.with_claims(new.rows), doubts.to_list(), player, options, certificate.threshold)
        decisions = as_csv(new.with_routes(routed))
        certificate.new_claims = Routed.of(
            routed,
            unlike=differing,
            notes=new.notes,
            claims_digest=new.digest,
            decisions_digest=output.digest(decisions),
        )
    output.write(out, certificate, decisions)
    return certificate


def _table(run: Path, manifest: Manifest, task: str | Path | None) -> TableLine:
    if manifest.line != TableLine.name:
        raise ClaimcourtError(f"{run} is a run on {manifest.task_id}; triage needs one on an imported table.")
    folder = task or manifest.settings.task
    if task is None and not Path(folder).is_dir():
        raise ClaimcourtError(f"The table of {run} is no longer at {folder}; name its folder with --task.")
    line = TableLine(folder)
    if line.digest != manifest.digest:
        raise ClaimcourtError(
            f"The rows or the spec in {line.folder} are not those of {run}; run eval again."
        )
    check_copies(line)
    return line


def check_copies(line: TableLine) -> None:
    """Copies that the import missed lie on both sides of its split, and would each count as evidence."""
    if line.layout.format > 1:
        return
    columns = line.layout.columns
    rows = read_rows(line.folder, columns)
    sure = {name for name in columns if columns[name].unit or name == line.spec.amount}
    found = screen(rows.drop(TEST, CLAIM), list(columns), (), sure).claims
    if missed := pl.DataFrame({"found": found, CLAIM: rows[CLAIM]}).n_unique() - found.n_unique():
        raise ClaimcourtError(
            f"An earlier version of the import took {missed:,} copies in {line.folder} for distinct claims; "
            "import the table again, then run eval or fit again."
        )


def _check_held_out(run: Path, manifest: Manifest, agent: str) -> None:
    """That the agent was not fitted on the rows that it was scored on."""
    settings = manifest.settings
    if settings.split != "test":
        raise ClaimcourtError(f"{run} was scored on rows used in fitting; run eval again with --split test.")
    # Only the `AdapterInfo` beside the run's own weights says what they were fitted on.
    if settings.agent.startswith("hf:") and settings.weights and settings.weights != weights_digest(agent):
        raise ClaimcourtError(
            f"{agent} has moved or changed since the run; give --agent hf:FOLDER, or run eval again."
        )
    info = adapter_info_of(agent)
    if info and set(info.tables) - {manifest.digest}:
        raise ClaimcourtError(
            f"{agent} was fitted on another import or spec, and may have seen these test rows; "
            "train it on this one."
        )
