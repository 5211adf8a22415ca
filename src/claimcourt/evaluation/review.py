"""A finished episode's moves in plain words: what each lost, what was best and why, and what was luck."""

from typing import Literal, NamedTuple

from claimcourt.evaluation.record import Priced, Record, menu_losses
from claimcourt.lines.fraud.tools import DOCUMENTS

Grade = Literal["best", "close", "mistake", "blunder"]

_SHOWS = 0.0005  # the least amount that three decimals show
_GRADES: dict[Grade, float] = {"blunder": 0.1, "mistake": 0.02, "close": _SHOWS, "best": 0.0}
"""The least that a move of each grade lost."""
_LUCKY = 0.05  # the least luck that is worth a sentence
_LIKELY = 0.7  # a truth with this chance or more is no stroke of luck
DECIDING = {"approve_claim": "approving", "deny_claim": "denying", "escalate_to_human": "escalating"}
_UNNAMED = {
    "idle": "a step that showed nothing new",
    "illegal": "an illegal action",
    "no decision": "not deciding",
}


class ReviewedMove(NamedTuple):
    """Amounts are in reward under the `proper` scheme."""

    step: int
    """From 1. It is one past the record's `turns` where the agent gave up."""
    move: str
    """Such as "checking policy" or "denying"."""
    grade: Grade
    lost: float
    """Against the best move, on what had been seen by then. Never negative."""
    best: str
    why: str
    luck: float
    """How much better the move came out than could be expected: in what a check showed, or in the truth."""
    fortune: str
    """A sentence on that luck, or nothing where it was slight."""
    options: list[tuple[str, float]]
    """Every move that was open and its value, best first."""


class Review(NamedTuple):
    """The score under `proper` is `value`, less `lost`, plus `luck`."""

    moves: list[ReviewedMove]
    value: float
    """What the best play could expect from the claim as filed."""
    lost: float
    luck: float
    summary: str


def review(record: Record) -> Review | None:
    """None where the moves have no price: on a claim with no book, or one played before release 0.3."""
    reference, prices = record["reference"], record.get("prices")
    if not reference or not prices:
        return None
    beliefs = [reference["intake_posterior"], *(turn["posterior"] or 0.0 for turn in record["turns"])]
    moves = [_reviewed(record, index, beliefs[index]) for index in range(len(prices))]
    value, lost = prices[0]["value"], sum(move.lost for move in moves)
    luck = record["scores"]["proper"] - value + lost
    return Review(moves, value, lost, luck, _summary(moves, value, lost, luck))


def _reviewed(record: Record, index: int, belief: float) -> ReviewedMove:
    price = record["prices"][index]
    losses = menu_losses(record, index)
    lost, luck = sum(price["lost"].values()), price["luck"]
    if price["kind"] == "decision":
        why = _why_decided(record, price, losses, belief)
    else:
        why = _why(record, index, losses, belief)
    return ReviewedMove(
        step=index + 1,
        move=_words(price["move"]) if price["move"] else _UNNAMED[price["kind"]],
        grade=next(grade for grade, least in _GRADES.items() if lost >= least),
        lost=lost,
        best=_words(price["best"]),
        why=why,
        luck=luck,
        fortune=_fortune(record, price, luck, belief),
        options=[
            (_words(name), price["value"] - losses[name]) for name in sorted(losses, key=losses.__getitem__)
        ],
    )


def _words(name: str) -> str:
    verb, _, what = name.partition(" ")
    if verb == "decide":
        ruling, *terms = what.split()  # a freight decision also says whose fault it was, and how much is due
        told = DECIDING.get(ruling) or DECIDING.get(f"{ruling}_claim") or f"deciding {ruling}"
        return f"{told} ({', '.join(terms)})" if terms else told
    if verb == "check":
        papers = what.split("_")  # two documents that are compared share one check
        return "checking " + (" and " if {*papers} <= {*DOCUMENTS.values()} else " ").join(papers)
    if verb == "flag":
        return f"flagging {what.replace('_', ' ')}"
    return "hearing the panel" if name == "panel" else name


def _percent(probability: float) -> str:
    return "under 1%" if probability < 0.005 else "over 99%" if probability >= 0.995 else f"{probability:.0%}"


def _gain(losses: dict[str, float]) -> float:
    """How much more the best move was worth than the best decision."""
    return min(loss for name, loss in losses.items() if name.startswith("decide "))


def _instead(price: Priced, losses: dict[str, float], belief: float) -> str:
    best, chance = _words(price["best"]), f"With the claim {_percent(belief)} likely to be payable"
    if price["best"].startswith("check "):
        return (
            f"{chance}, {best} was best: after its cost it was worth {_gain(losses):.3f} more than deciding."
        )
    if price["best"].startswith("flag "):
        return f"{chance}, no check was worth its cost: {best} and then deciding was best."
    return f"{chance}, no check was worth its cost: {best} was best."


def _why(record: Record, index: int, losses: dict[str, float], belief: float) -> str:
    price = record["prices"][index]
    kind, lost, move = price["kind"], sum(price["lost"].values()), price["move"]
    if kind == "no decision":
        ending = "The steps ran out" if index < len(record["turns"]) else "The claim was given up"
        best = min((name for name in losses if name.startswith("decide ")), key=losses.__getitem__)
        return f"{ending} with no decision, which scores worst of all. The best decision was {_words(best)}."
    if kind == "flag" and move:
        if "deciding" in price["lost"]:
            return "Nothing that was opened showed this finding, and a flag without support is penalised."
        if losses[move] > lost + _SHOWS:
            return "A guess, since nothing had shown this finding yet. A later check bore it out."
        return "The papers had shown this finding, so the flag was supported."
    if kind == "check":
        best = _words(price["best"])
        if move == price["best"]:
            return _instead(price, losses, belief)
        if lost < _SHOWS:
            return f"As good as {best}."
        if lost < _gain(losses) and price["best"].startswith("check "):
            return f"Better than deciding, but {best} was worth {lost:.3f} more."
    if lost < _SHOWS:
        return "It showed nothing new, and cost nothing."
    fault = {"idle": "It showed nothing new. ", "illegal": "It was refused, and still paid for. "}
    return fault.get(kind, "") + _instead(price, losses, belief)


def _why_decided(record: Record, price: Priced, losses: dict[str, float], belief: float) -> str:
    lost = {part: amount for part, amount in price["lost"].items() if amount >= _SHOWS}
    decisions = [name for name in losses if name.startswith("decide ")]
    best, chance = min(decisions, key=losses.__getitem__), _percent(belief)
    said = []
    if amount := lost.get("investigating"):
        if price["best"].startswith("check "):
            said.append(
                f"It was too soon: {_words(price['best'])} was worth {amount:.3f} more than deciding."
            )
        else:
            said.append(f"No step was left for a check that was worth {amount:.3f} more than deciding.")
    if amount := lost.get("deciding"):
        if price["move"] == "decide deny_claim" and _is_ungrounded(record):
            said.append("A denial with no supported flag is penalised.")
        # Where no decision is worth as much as the best ending, that ending needs a flag first.
        needs_flag = losses[best] > price["lost"].get("investigating", 0.0) + _SHOWS
        best_way = "flagging what was found and then denying" if needs_flag else _words(best)
        said.append(f"With the claim {chance} likely to be payable, {best_way} was worth {amount:.3f} more.")
    if (amount := lost.get("misstating")) and record["stated"] is not None:
        said.append(
            f"The confidence put the chance that it is payable at {_percent(record['stated'])}, "
            f"where the evidence gave {chance}, which lost {amount:.3f}."
        )
    return " ".join(said) or (
        f"With the claim {chance} likely to be payable, no check was worth its cost, and both the decision "
        "and the confidence fit the evidence."
    )


def _is_ungrounded(record: Record) -> bool:
    return any(name.startswith("flag ") for name in record["menu"]) and not any(record["flags"].values())


def _fortune(record: Record, price: Priced, luck: float, belief: float) -> str:
    if abs(luck) < _LUCKY:
        return ""
    kind = f"{'Good' if luck > 0 else 'Bad'} luck ({luck:+.3f})"
    if price["kind"] == "check":
        return f"{kind}: what it showed made the claim {'easier' if luck > 0 else 'harder'} to call."
    truth, chance = ("payable", belief) if record["payable"] else ("not payable", 1 - belief)
    if (luck > 0) != (record["approves"] == record["payable"]):  # which cause it was mattered more
        return f"{kind}: the true cause paid {'more' if luck > 0 else 'less'} than the evidence promised."
    if chance >= (_LIKELY if luck > 0 else 0.5):  # to lose a bet against the odds is never bad luck
        kind = "No surprise"
    return f"{kind}: the claim was {truth}, which on this evidence had a chance of {_percent(chance)}."


def _summary(moves: list[ReviewedMove], value: float, lost: float, luck: float) -> str:
    worst = max(moves, key=lambda move: move.lost)
    if lost < _SHOWS:
        play = "No move lost anything"
    elif len([move for move in moves if move.lost >= _SHOWS]) > 1:
        play = f"The moves lost {lost:.3f}, most of all at step {worst.step}"
    else:
        play = f"Step {worst.step} lost {lost:.3f}"
    chance = f"{'chance added' if luck > 0 else 'chance took'} {abs(luck):.3f}"
    return (
        f"The best play could expect {value:.3f} from this claim as filed. "
        f"{play}, and {chance if abs(luck) >= _SHOWS else 'chance played no part'}."
    )
