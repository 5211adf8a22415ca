"""A finished game as a line of `episodes.jsonl`."""

from collections.abc import Hashable
from functools import lru_cache
from typing import Any, NamedTuple, cast
from weakref import WeakKeyDictionary

from typing_extensions import NotRequired, TypedDict

from claimcourt.agents.game import Game
from claimcourt.env import rewards
from claimcourt.env.episode import Episode
from claimcourt.env.prices import Kind, Price, history, names, prices
from claimcourt.evaluation.manifest import TABLE, Manifest
from claimcourt.evaluation.regret import Lost, lost
from claimcourt.world.confidence import Label
from claimcourt.world.plan import Plan


class Usage(TypedDict):
    retries: int
    prompt_tokens: int
    completion_tokens: int


class Step(TypedDict):
    action: dict[str, Any]
    message: str
    reward: float
    posterior: float | None
    """The exact probability that the claim is payable, after this step."""


class Priced(TypedDict):
    """A `Price`, in short."""

    kind: Kind
    move: str | None
    best: str
    value: float
    lost: dict[str, float]
    """The parts of `Lost` that are not 0."""
    luck: float
    losses: str
    """What each entry of the record's `menu` would have lost against `value`, to six places.

    They are one text, with spaces between them, because as a list they take longer to store than to play.
    """


class Unreadable(TypedDict):
    """A reply that could not be read, after so many turns."""

    turn: int
    reply: str
    reason: str


class Reading(TypedDict):
    """A `Note` that the model wrote on one finding, after so many turns."""

    turn: int
    finding: str
    text: str
    level: str
    right: bool


class Raw(TypedDict):
    """A `Reply`."""

    turn: int
    text: str
    thinking: str
    calls: list[dict[str, Any]]
    is_sample: bool


class Reference(TypedDict):
    """What the book says about one claim. Rewards are `expected`."""

    checks: list[str]
    decision: str
    confidence: float
    posterior: float
    reward: float
    blind_reward: float
    intake_posterior: float
    next_check: str | None
    """What it would have gone on to check from where the agent stopped."""
    excess_findings: NotRequired[float]
    """How many more of the claim's findings are amiss than on the book's average claim."""


class Record(TypedDict):
    """The keys that are not required are those that releases before 0.3 did not write."""

    seed: int
    claim_id: str
    labels: dict[str, str]
    ground_truth: str
    payable: bool
    decision: str | None
    approves: bool
    right: bool
    confidence: Label | float | None
    """As it was sent, or else what `probability_payable` gave to the side that it took."""
    label: Label | None
    stated: float | None
    """The agent's probability that the claim is payable."""
    posterior: float | None
    score: float
    scores: dict[str, float]
    components: dict[str, float]
    matrix_score: float
    gaming_penalty: float
    ambiguity: float
    evidence: float
    efficiency: float
    steps: int
    costs: float
    illegal: int
    refused: list[Unreadable]
    usage: Usage
    lost: Lost | None
    reference: Reference | None
    intake: str
    turns: list[Step]
    repeats: NotRequired[str | None]
    """Episodes that share this value were played on copies of one claim."""
    notes: NotRequired[list[Reading]]
    replies: NotRequired[list[Raw]]
    probabilities: NotRequired[dict[str, float]]
    """That the claim is payable, by each other way of asking: `tokens`, `samples` or the agent's own."""
    chance_right: NotRequired[float]
    """The exact probability that its decision is the ground truth, given what it had seen."""
    flags: NotRequired[dict[str, bool]]
    """Each flag that was raised, and whether what the agent had seen supported it."""
    menu: NotRequired[list[str]]
    prices: NotRequired[list[Priced]]
    """One for each turn, and one more where the agent gave up. Only a claim with a book has them."""
    book: NotRequired[dict[str, Any]]
    """Where it was drawn for this claim. `Book.model_validate` reads it."""


class Failure(TypedDict):
    """A line of `failures.jsonl`: one try at an episode that the network or the provider lost."""

    seed: int
    reason: str
    usage: Usage
    scores: NotRequired[dict[str, float]]
    """What the claim scores if it is left undecided."""


def usage(game: Game) -> Usage:
    return Usage(
        retries=game.retries, prompt_tokens=game.prompt_tokens, completion_tokens=game.completion_tokens
    )


def failure(game: Game) -> Failure:
    episode = game.episode
    assert game.failure is not None
    undecided = Game(Episode(episode.line, episode.options, episode.seed))
    undecided.own_reward = game.own_reward
    undecided.abandon()
    scores = undecided.observation.metadata["scores"]
    return Failure(seed=episode.seed, reason=game.failure, usage=usage(game), scores=scores)


def record(game: Game) -> Record:
    episode = game.episode
    case, outcome, metadata = episode.case, episode.outcome, episode.observation.metadata
    assert outcome, "an agent yields a game only when it has ended or failed"
    plan, settlement = case.plan, outcome.settlement
    supported = getattr(episode.observation, "discovered_signals", ())  # only a line with flags has them
    worked = _worked_out(episode, plan) if plan else None
    kept = Record(
        seed=episode.seed,
        claim_id=case.claim_id,
        labels=case.labels(),
        ground_truth=case.ground_truth,
        payable=case.payable,
        decision=settlement.decision,
        approves=settlement.approves,
        right=settlement.right,
        confidence=metadata["agent_confidence"],
        label=outcome.label,
        stated=outcome.stated,
        posterior=metadata["posterior"],
        score=metadata["score"],
        scores=metadata["scores"],
        components=metadata["components"],
        matrix_score=rewards.matrix(outcome),
        gaming_penalty=outcome.gaming,
        ambiguity=outcome.ambiguity,
        evidence=settlement.evidence,
        efficiency=settlement.efficiency,
        steps=outcome.steps,
        costs=outcome.costs,
        illegal=episode.illegal,
        refused=[Unreadable(turn=turn, reply=reply, reason=reason) for turn, reply, reason in game.refused],
        usage=usage(game),
        lost=worked.lost.copy() if worked else None,
        reference=_reference(episode, plan) if plan else None,
        intake=game.intake,
        turns=[
            Step(
                action=dict(turn.action),
                message=turn.message,
                reward=turn.reward,
                posterior=worked.posteriors[turn.opened] if worked else None,
            )
            for turn in game.turns
        ],
        repeats=case.repeats,
        notes=[
            Reading(turn=note.turn, finding=note.finding, text=note.text, level=note.level, right=note.right)
            for note in game.notes
        ],
        flags={flag: flag in supported for flag in getattr(episode.observation, "flags_raised", ())},
    )
    if game.replies:
        kept["replies"] = [
            cast(Raw, reply._asdict() | {"calls": list(reply.calls)}) for reply in game.replies
        ]
    if game.probabilities and settlement.decision:
        kept["probabilities"] = game.probabilities
    if outcome.belief and (truths := case.truths()):
        kept["chance_right"] = outcome.belief.expect([truth == settlement.decision for truth in truths])
    if worked:
        kept["menu"], kept["prices"] = list(names(episode.line)), list(worked.prices)
    if plan and episode.line.draws_books:
        kept["book"] = plan.world.book.model_dump(mode="json", exclude_defaults=True)
    return kept


class _Worked(NamedTuple):
    lost: Lost
    prices: list[Priced]
    posteriors: dict[int, float]
    """By what was open."""


_WORKED: WeakKeyDictionary[Plan, dict[Hashable, _Worked]] = WeakKeyDictionary()
_REMEMBERED = 4096


def _worked_out(episode: Episode, plan: Plan) -> _Worked:
    """A steady policy repeats its histories, and pricing one takes a third as long as playing it."""
    known = _WORKED.setdefault(plan, {})
    if not (worked := known.get(key := history(episode))):
        if len(known) >= _REMEMBERED:
            known.clear()
        priced, belief, case = prices(episode), plan.world.belief, episode.case
        stages = {case.opened, *(opened for _, opened, _ in episode.trail)}
        posteriors = {opened: belief(opened, case.findings).payable for opened in stages}
        worked = known[key] = _Worked(lost(priced), [_priced(price) for price in priced], posteriors)
    return worked


@lru_cache(_REMEMBERED)  # histories that differ share their first moves
def _priced(price: Price) -> Priced:
    kind, move, best, value, values, parts, luck = price
    lost = {part: amount for part, amount in parts._asdict().items() if amount} if any(parts) else {}
    return {
        "kind": kind,
        "move": move,
        "best": best,
        "value": round(value, 12),
        "lost": lost,
        "luck": round(luck, 6),
        "losses": _losses(value, values),
    }


@lru_cache(2048)
def _losses(best: float, values: tuple[float, ...]) -> str:
    return " ".join([f"{best - value:.6f}".strip("-0").rstrip(".") or "0" for value in values])


def menu_losses(record: Record, step: int) -> dict[str, float]:
    """What each entry of the menu would have lost at a step, counted from 0."""
    return dict(zip(record["menu"], map(float, record["prices"][step]["losses"].split()), strict=True))


def _reference(episode: Episode, plan: Plan) -> Reference:
    case = episode.case
    turn_left = case.steps < episode.task.max_steps
    ending, blind = plan.ending(case.findings), plan.world.stop(0, case.findings)
    return Reference(
        checks=list(ending.route),
        decision=plan.world.stakes.names[ending.decision],
        confidence=ending.confidence,
        posterior=ending.payable,
        reward=ending.reward,
        blind_reward=blind.value,
        intake_posterior=blind.payable,
        next_check=plan.check(case.opened, case.findings, len(episode.trail)) if turn_left else None,
        excess_findings=round(len(case.findings) - case.findings.count(0) - plan.world.mean_amiss, 6),
    )


def replays(record: Record, episode: Episode) -> bool:
    """Whether a fresh episode of the same seed shows the same intake and items. A panel may differ."""
    shown = [(record["intake"], episode.intake)]
    for turn in record["turns"]:
        if episode.line.waits(turn["action"]["action_type"]):
            break
        opened, message = episode.case.opened, episode.step(turn["action"]).message
        if episode.case.opened != opened:
            shown.append((turn["message"], message))
    return all(then == now for then, now in shown)


def repeats(record: Record, manifest: Manifest) -> str:
    """What an episode shares with those on copies of its claim; empty where there are none.

    In a record from before `repeats` was stored, a table's copies still share their id.
    """
    return record.get("repeats", record["claim_id"] if manifest.line == TABLE else None) or ""


def misreadings(record: Record) -> dict[str, float]:
    """For each finding that was noted, 1 if it was misread; for each that was flagged, 1 if unsupported."""
    notes = record.get("notes", [])
    wrong = {note["finding"] for note in notes if not note["right"]}
    return {
        **{f"misread.{note['finding']}": float(note["finding"] in wrong) for note in notes},
        **{f"unsupported.{flag}": float(not held) for flag, held in record.get("flags", {}).items()},
    }


def avoidable(record: Record) -> Lost | None:
    """An episode's losses, less the luck that would make a sound episode look like a blunder.

    Prices hold none. A record without them measured one route against another, and there an agent
    that looks further than the reference may find doubt where the reference stayed sure. That evens out
    over many claims. On one, unless it stopped too soon, its checks lost at most their price.
    """
    lost, reference = record["lost"], record["reference"]
    if "prices" in record or not lost or not reference or reference["next_check"]:
        return lost
    return {**lost, "investigating": min(lost["investigating"], record["costs"])}


def with_gaming(record: Record, gaming: float, manifest: Manifest) -> Record:
    """The same episode under this gaming penalty, which only the `evaluation` scheme prices."""
    if gaming == record["gaming_penalty"]:
        return record
    scores = record["scores"]
    if "evaluation" in scores:
        score = rewards.evaluation_score(
            record["decision"], record["label"], record["matrix_score"], record["ambiguity"],
            record["evidence"], record["efficiency"], gaming,
        )  # fmt: skip
        scores = {**scores, "evaluation": score}
    return {**record, "gaming_penalty": gaming, "scores": scores, "score": scores[manifest.scheme]}
