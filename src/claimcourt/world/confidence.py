"""Confidence as a label and as a number, and the one event that it is about."""

from typing import Literal

Label = Literal["HIGH", "MED", "LOW"]

NUMBERS: dict[Label, float] = {"HIGH": 0.95, "MED": 0.75, "LOW": 0.5}
HIGH_FROM = 0.85
MED_FROM = 0.625


def as_number(confidence: Label | float) -> float:
    return NUMBERS[confidence] if isinstance(confidence, str) else confidence


def as_label(confidence: float) -> Label:
    return "HIGH" if confidence >= HIGH_FROM else "MED" if confidence >= MED_FROM else "LOW"


def oriented(probability: float, approves: bool) -> float:
    """Turn a confidence into the probability that the claim is payable, or the reverse."""
    return probability if approves else 1 - probability
