"""From an evaluation run on a table: which claims can be approved without a person, and at what error."""

from pathlib import Path
from typing import Literal

import polars as pl
from pydantic import BaseModel, ValidationError

from claimcourt.agents.game import Agent
from claimcourt.agents.local.card import read_card
from claimcourt.agents.registry import load_agent, weights_digest
from claimcourt.errors import ClaimcourtError
from claimcourt.evaluation import store
from claimcourt.evaluation.settings import Manifest, Settings
from claimcourt.lines.table.line import TableLine
from claimcourt.tables import certify
from claimcourt.tables.routing import NewClaims
from claimcourt.tables.sheet import Hints

CERTIFICATE, DECISIONS = "triage.json", "decisions.csv"
CAVEAT = (
    "The labels are past decisions, not proof of fraud, and the bound holds only while new claims are "
    "like these. No claim is denied: all that are not approved go to a person."
)


class Money(BaseModel):
    column: str
    approved: float
    wrongly_approved: float
    unknown: int
    """Approved claims that have no amount."""


class Routed(BaseModel):
    approve: int
    review: int
    doubts: dict[str, int]
    """Why claims went to review whatever their probability, and how many for each reason."""
    notes: tuple[str, ...]


class Certificate(BaseModel):
    """`triage.json`. The counts are of the run's distinct claims."""

    format: Literal[1] = 1
    agent: str
    digest: str
    max_error: float
    confidence: float = certify.CONFIDENCE
    claims: int
    unplayed: int
    """Rows of the `test` split that the run did not score."""
    threshold: float | None
    """Approve a claim whose probability is above this. None where nothing can be certified."""
    approved: int
    wrongly_approved: int
    automated: float
    money: Money | None
    lowest_error: float | None
    more_claims: int | None
    """Where nothing is certified: about how many more it would take, or None if no number would."""
    new_claims: Routed | None = None
    caveat: str = CAVEAT


def triage(
    run: str | Path,
    out: str | Path,
    *,
    max_error: float = 0.05,
    claims: str | Path | None = None,
    task: str | Path | None = None,
    agent: Agent | None = None,
    base_url: str | None = None,
    hints: Hints | None = None,
) -> Certificate:
    """Certify a threshold from the `eval` folder `run`, and route any new `claims` by it.

    `task` is the table's folder, if it has moved. `agent` is the run's, if its name does not load it.
    """
    run, out = Path(run), Path(out)
    if not 0 < max_error < 1:
        raise ClaimcourtError(f"--max-error is a share between 0 and 1, such as 0.05, and not {max_error:g}.")
    manifest = store.read_manifest(run)
    line = _held_out(run, manifest, task)
    _may_write(out, None if claims is None else Path(claims))
    certificate = _certificate(run, manifest, line, max_error)
    out.mkdir(parents=True, exist_ok=True)
    if claims is not None:
        new = NewClaims(Path(claims), line, hints or Hints())
        options = manifest.settings.options(next(iter(line.tasks)))
        routed = new.route(agent or _agent(manifest.settings, base_url), options, certificate.threshold)
        approve = int((routed["decision"] == "approve").sum())
        doubts = dict(routed["note"].drop_nulls().value_counts().sort("note").rows())
        certificate.new_claims = Routed(
            approve=approve, review=len(routed) - approve, doubts=doubts, notes=new.notes
        )
        with store.replacing(out / DECISIONS) as file:
            new.write(routed, file)
    with store.replacing(out / CERTIFICATE) as file:
        file.write(certificate.model_dump_json(indent=2).encode() + b"\n")
    return certificate


def _held_out(run: Path, manifest: Manifest, task: str | Path | None) -> TableLine:
    """The run's table, once it is sure that the agent was not fitted on the rows that it was scored on."""
    settings = manifest.settings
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
    card = read_card(Path(settings.agent.removeprefix("hf:"))) if settings.agent.startswith("hf:") else None
    if card and set(card.tables) - {line.digest}:
        raise ClaimcourtError(
            f"{settings.agent} was fitted on another import or spec, and may have seen these test rows; "
            f"train it on {line.folder}."
        )
    return line


def _certificate(run: Path, manifest: Manifest, line: TableLine, max_error: float) -> Certificate:
    options, amount = manifest.settings.options(manifest.task_id), line.spec.amount
    played = pl.DataFrame(
        [
            (
                r["claim_id"],
                r["stated"] or 0.0,
                r["payable"],
                amount and line.deal(options, r["seed"]).cells[amount],
            )
            for r in store.records([run], manifest)
        ],
        {"claim": pl.String, "stated": pl.Float64, "payable": pl.Boolean, "amount": pl.Float64},
        orient="row",
    )
    if played.is_empty():
        raise ClaimcourtError(f"{run} has no scored episodes.")
    distinct = played.unique("claim", keep="first")  # a duplicate row is no further evidence
    stated, payable = distinct["stated"].to_numpy(), distinct["payable"].to_numpy()
    threshold = certify.certify(stated, payable, max_error)
    needed = certify.claims_needed(stated, payable, max_error) if threshold is None else None
    approved = distinct.clear() if threshold is None else distinct.filter(pl.col("stated") > threshold)
    wrong = approved.filter(~pl.col("payable"))
    money = None
    if amount:
        money = Money(
            column=amount,
            approved=round(float(approved["amount"].sum()), 2),
            wrongly_approved=round(float(wrong["amount"].sum()), 2),
            unknown=approved["amount"].null_count(),
        )
    return Certificate(
        agent=manifest.settings.agent,
        digest=manifest.digest,
        max_error=max_error,
        claims=len(distinct),
        unplayed=line.size("test") - len(played),
        threshold=threshold,
        approved=len(approved),
        wrongly_approved=len(wrong),
        automated=len(approved) / len(distinct),
        money=money,
        lowest_error=certify.lowest_error(stated, payable),
        more_claims=needed and needed - len(distinct),
    )


def _agent(settings: Settings, base_url: str | None) -> Agent:
    """The agent as the run had it, since the certificate covers no other."""
    if settings.weights and settings.weights != weights_digest(settings.agent):
        raise ClaimcourtError(f"{settings.agent} has moved or changed since the run; run eval again.")
    if settings.endpoint or base_url:
        from claimcourt.agents.endpoint import origin

        if (base_url and origin(base_url)) != settings.endpoint:
            where = settings.endpoint or "the default endpoint"
            raise ClaimcourtError(f"The run's agent was at {where}; give the same --base-url as to eval.")
    options = settings.model_dump(
        include={"mode", "native_tools", "temperature", "max_tokens"}, exclude_defaults=True
    )
    return load_agent(settings.agent, base_url=base_url, **options)


def _may_write(out: Path, claims: Path | None) -> None:
    """Only an earlier triage's files are replaced, and never so that the two disagree."""
    if out.is_file():
        raise ClaimcourtError(f"{out} is a file; --out names a folder.")
    routed = None
    if (out / CERTIFICATE).exists():
        try:
            routed = Certificate.model_validate_json((out / CERTIFICATE).read_bytes()).new_claims
        except ValidationError:
            raise ClaimcourtError(f"{out / CERTIFICATE} is not ours; choose another --out.") from None
    decisions = out / DECISIONS
    if decisions.exists() and not (routed and claims and claims.resolve() != decisions.resolve()):
        raise ClaimcourtError(f"{decisions} exists, and this triage is not its repeat; choose another --out.")
