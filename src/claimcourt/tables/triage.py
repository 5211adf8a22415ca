"""From an evaluation run on a table: which claims can be approved without a person, and at what error."""

from pathlib import Path

from claimcourt.agents.game import Agent
from claimcourt.agents.local.card import read_card
from claimcourt.agents.registry import card_of, weights_digest
from claimcourt.errors import ClaimcourtError
from claimcourt.evaluation import store
from claimcourt.evaluation.manifest import Manifest
from claimcourt.evaluation.settings import Settings
from claimcourt.lines.table.line import TableLine
from claimcourt.tables import output
from claimcourt.tables.certificate import Certificate, Routed, certificate_of
from claimcourt.tables.routing import NewClaims
from claimcourt.tables.sheet import Hints


def triage(
    run: str | Path,
    out: str | Path,
    *,
    max_error: float | None = None,
    claims: str | Path | None = None,
    task: str | Path | None = None,
    agent: Agent | None = None,
    base_url: str | None = None,
    hints: Hints | None = None,
) -> Certificate:
    """Certify a threshold from the `eval` folder `run`, and route any new `claims` by it.

    `max_error` is by default 5%, or half the table's unpayable rate if that is less.
    `task` is the table's folder, if it has moved. `agent` is the run's, if its name does not load it.
    """
    run, out = Path(run), Path(out)
    if max_error is not None and not 0 < max_error < 1:
        raise ClaimcourtError(f"--max-error is a share between 0 and 1, such as 0.05, and not {max_error:g}.")
    manifest = store.read_manifest(run)
    settings = _located(run, manifest.settings)
    line = _held_out(run, manifest, settings, task)
    new = None if claims is None else NewClaims(Path(claims), line, hints or Hints())
    output.check_free(out, new.digest if new else None)
    certificate, decisions = certificate_of(run, manifest, line, max_error), None
    if new:
        options = settings.options(next(iter(line.tasks)))
        routed = new.route(agent or _agent(settings, base_url), options, certificate.threshold)
        approve, decisions = int((routed["decision"] == "approve").sum()), new.as_csv(routed)
        certificate.new_claims = Routed(
            approve=approve,
            review=len(routed) - approve,
            doubts=dict(routed["note"].drop_nulls().value_counts().sort("note").rows()),
            notes=new.notes,
            claims_digest=new.digest,
            decisions_digest=output.digest(decisions),
        )
    output.write(out, certificate, decisions)
    return certificate


def _located(run: Path, settings: Settings) -> Settings:
    """A training run's `after` knows its adapter by a bare name. That is the folder in which it lies."""
    if settings.label == run.resolve().name == "after":
        for folder in run.resolve().parents[:2]:
            if read_card(folder):
                return settings.model_copy(update={"agent": f"hf:{folder}"})
    return settings


def _held_out(run: Path, manifest: Manifest, settings: Settings, task: str | Path | None) -> TableLine:
    """The run's table, once it is sure that the agent was not fitted on the rows that it was scored on."""
    if manifest.line != TableLine.name:
        raise ClaimcourtError(f"{run} is a run on {manifest.task_id}; triage needs one on an imported table.")
    if settings.split != "test":
        raise ClaimcourtError(f"{run} was scored on rows used in fitting; run eval again with --split test.")
    if task is None and not Path(settings.task).is_dir():
        raise ClaimcourtError(
            f"The table of {run} is no longer at {settings.task}; name its folder with --task."
        )
    line = TableLine(task or settings.task)
    if line.digest != manifest.digest:
        raise ClaimcourtError(
            f"The rows or the spec in {line.folder} are not those of {run}; run eval again."
        )
    card = card_of(settings.agent)
    if card and set(card.tables) - {line.digest}:
        raise ClaimcourtError(
            f"{settings.agent} was fitted on another import or spec, and may have seen these test rows; "
            f"train it on {line.folder}."
        )
    return line


def _agent(settings: Settings, base_url: str | None) -> Agent:
    """The agent as the run had it, since the certificate covers no other."""
    if settings.weights and settings.weights != weights_digest(settings.agent):
        raise ClaimcourtError(f"{settings.agent} has moved or changed since the run; run eval again.")
    return settings.load_agent(base_url=base_url)
