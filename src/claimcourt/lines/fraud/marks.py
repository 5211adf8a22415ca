"""The measures of an adjuster's work that go beyond the decision. Each lies between 0 and 1."""

import re
from collections.abc import Mapping

# Words that point to one finding, whether the writer says that it is there or that it is not.
_CUES = {
    "late_report": "late delay delayed notice prompt promptly",
    "high_amount": "large large-loss",
    "third_party_payee": "doc-001 payee account bank",
    "procedure_mismatch": "doc-002 procedure discharge surveyor surveyor's diagnosis",
    "inflated_charges": "doc-003 tariff inflated charges prices overcharged benchmark income",
    "date_mismatch": "doc-004 fir diary dates",
    "recent_policy": "inception renewed renewal commenced incepted",
    "repeat_claims": "earlier prior previous repeat",
    "identity_mismatch": "identity kyc birth dob impostor",
    "unregistered_provider": "registration registered unregistered unlisted rohini gstin",
    "shared_broker": "broker brokers linked intermediary",
    "cover_gap": "lapsed lapse premium grace waiting exclusion excluded licence uncovered",
    "evasive_reply": "reply evasive vague originals",
}
_FINDING_OF = {cue: name for name, cues in _CUES.items() for cue in (name, *cues.split())}
_WORD = re.compile(r"[\w'-]+")


def evidence(opened: int, needed: int, raised: int, supported: int, denies: bool) -> float:
    """How much was opened, against the reference on the same claim, times the share of flags that hold."""
    looked = min(1.0, opened.bit_count() / needed.bit_count()) if needed else 1.0
    return looked * (supported / raised if raised else not denies)


def efficiency(steps: int, max_steps: int) -> float:
    """1 for deciding at once, 0 for using every step."""
    return (max_steps - max(steps, 1)) / (max_steps - 1)


def payout(estimate: float, supported: int) -> float:
    return max(0.0, 1 - abs(estimate - supported) / supported)


def cited(text: str) -> set[str]:
    """The findings that a text speaks of."""
    return {_FINDING_OF[word] for word in _FINDING_OF.keys() & _WORD.findall(text.lower())}


def reasoning(cited: set[str], seen: Mapping[str, int]) -> float:
    """The share of findings cited that were seen, times the share of red flags seen that were cited."""
    if not cited:
        return 0.0
    present = {name for name in seen if seen[name]}
    covered = len(cited & present) / len(present) if present else 1.0
    return covered * len(cited & seen.keys()) / len(cited)
