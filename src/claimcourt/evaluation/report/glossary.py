"""How each metric is named, explained and printed."""

from collections.abc import Mapping
from typing import NamedTuple

from claimcourt.evaluation.intervals import Metric
from claimcourt.evaluation.report.conclusion import leans
from claimcourt.lines.freight import grade


class Term(NamedTuple):
    title: str
    meaning: str
    better: int = 0
    """1 where more is better, -1 where less is, and 0 where neither."""
    digits: str = ".3f"

    def show(self, value: float, sign: str = "") -> str:
        text = format(value, sign + self.digits)
        return format(0.0, self.digits) if not text.strip("+-0.%") else text

    def interval(self, metric: Metric, sign: str = "") -> str:
        if metric.low is None or metric.high is None:
            return "no interval"
        return f"{self.show(metric.low, sign)} to {self.show(metric.high, sign)}"

    def change(self, difference: Metric) -> str:
        side = leans(difference)
        if side and not self.better:
            return "higher" if side > 0 else "lower"
        return {1: "better", -1: "worse", 0: "no clear change"}[side * self.better]


MAIN = {
    "reward": Term("Reward", "The mean score under the run's reward scheme.", 1),
    "skill": Term("Skill", "0 is deciding with no check; 1 is the best possible.", 1, ".2f"),
    "regret": Term("Regret", "Expected reward lost against the best possible agent.", -1),
    "posterior_gap": Term(
        "Posterior gap", "Mean distance from the exact probability. No merit alone: blind has 0.", -1
    ),
    "brier": Term("Brier score", "Squared error of its probability that the claim is payable.", -1),
    "ece": Term("ECE", "Expected calibration error: its probabilities against outcomes, in ten bins.", -1),
    "auroc": Term("AUROC", "How well it ranks payable claims; 0.5 is chance.", 1),
    "accuracy": Term(
        "Accuracy", "Decisions that were the right answer. A needless referral is not.", 1, ".1%"
    ),
    "matrix_score": Term(
        "Matrix score", "Mean payment for being right or wrong at HIGH, MED or LOW confidence.", 1
    ),
    "referral_rate": Term("Referral rate", "Claims escalated or left undecided.", 0, ".1%"),
    "invalid_rate": Term("Invalid rate", "Episodes with a bad reply or action, or no decision.", -1, ".1%"),
    "steps": Term("Steps", "Actions a claim, the decision included.", 0, ".1f"),
}
LOSSES = {
    "regret_investigating": Term(
        "Investigating", "Checks skipped that were worth making, and checks paid for that were not.", -1
    ),
    "regret_deciding": Term(
        "Deciding", "A worse decision than its own evidence called for, and penalties.", -1
    ),
    "regret_misstating": Term(
        "Misstating confidence", "Stating more or less than its evidence supports.", -1
    ),
}
OTHERS = {
    "ece_floor": Term("ECE floor", "The ECE that a perfectly calibrated agent would show here."),
    "recalibration_gain": Term(
        "Recalibration gain", "The Brier score saved by Platt scaling that was fitted to other episodes."
    ),
    "right_gap": Term("Gap", "Its confidence against the exact chance that its decision is right.", -1),
    "undecided_rate": Term("Undecided rate", "Episodes that ended with no decision.", -1, ".1%"),
    "reference_reward": Term("Reference reward", "The best agent's expected reward on these claims."),
    "blind_reward": Term("Blind reward", "The best expected reward from the intake alone."),
    "gaming_penalty": Term("Gaming penalty", "The price of hiding behind one confidence label.", -1),
}

WAYS = {
    "stated": Term("Stated", "The probability that it gave with its decision."),
    "tokens": Term("Tokens", "Its probability of the token that approves, among those that decide."),
    "samples": Term("Samples", "The share that approve, when its decision is sampled again."),
}
WAY_COLUMNS = ("posterior_gap", "brier", "ece", "auroc", "recalibration_gain")

COMPONENTS = {
    "decision_accuracy": "Decisions that were the right answer.",
    "calibration": "1 less the Brier score.",
    "fraud_detection": "It approved a payable claim, or denied or escalated one that is not.",
    "evidence_quality": "How much it opened, against the reference, times the share of its flags that held.",
    "reasoning_quality": "Its reasons cite the red flags that it saw, and nothing that it did not see.",
    "payout_accuracy": "1 less the relative error of its payout estimate.",
    "money_saved": "On each claim, against paying them all, after the cost of checks and reviews.",
    "approval": f"{grade.APPROVAL:g} for rightly paying or refusing.",
    "liability": f"{grade.EACH_SHARE:g} for each party's share within {grade.SHARE_TOLERANCE} points.",
    "payout": f"{grade.PAYOUT:g} for a payout within {grade.PAYOUT_TOLERANCE:.0%}.",
    "efficiency": f"Up to {grade.EFFICIENCY:g} for turns left unused.",
    "doc_penalty": f"Up to {grade.MISSING_DOCUMENTS:g} off for critical documents not collected.",
}
SCHEMES = {
    "proper": "payoff, less the Brier score, costs and penalties",
    "expected": "the same as proper, averaged over the exact probabilities to take out luck",
    "log": "payoff, plus the log of the probability given to the truth, less costs and penalties",
    "rlcr": "1 for the right answer, less the Brier score",
    "own": "the function that --reward named",
    "matrix": "the matrix score",
    "accuracy": "1 for the right answer",
    "training": "for the right answer, supported flags and confidence, less a price for each step",
    "evaluation": "a blend of the matrix score, escalation, evidence and efficiency, from 0 to 1",
    "grade": "the sum of the parts of a freight decision, from 0 to 1",
}


def change(name: str, differences: Mapping[str, Metric]) -> str:
    """A smaller posterior gap is not called better where it came with more regret."""
    words = term(name).change(differences[name])
    is_bought = name == "posterior_gap" and words == "better" and differences["regret"].value > 0
    return "lower, with more regret" if is_bought else words


def way(name: str) -> Term:
    return WAYS.get(name, Term(name, "A probability that the agent gave beside its decision."))


def term(name: str) -> Term:
    if known := (MAIN | LOSSES | OTHERS).get(name):
        return known
    if name.startswith("reward_") and (scheme := name.removeprefix("reward_")) in SCHEMES:
        return Term(f"Reward: {scheme}", f"The mean score under {scheme}: {SCHEMES[scheme]}.", 1)
    for measure in (*WAY_COLUMNS, "ece_floor"):
        if (way := name.removesuffix(f"_{measure}")) != name:
            base = term(measure)
            of = "its confidence, as the chance that its decision is right" if way == "right" else f"“{way}”"
            return base._replace(meaning=f"{base.title} of {of}.")
    return Term(name.replace("_", " ").capitalize(), COMPONENTS.get(name, "A measure of this line's own."))
