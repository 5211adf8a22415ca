"""The court panel: a prosecutor and a defender who argue from what the agent has seen, and nothing else."""

import logging
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from math import fsum
from typing import Literal

from claimcourt.lines.fraud import brief, papers
from claimcourt.lines.fraud.claim import Debate, Lean, Strength
from claimcourt.lines.fraud.facts import Facts
from claimcourt.lines.unchecked import unchecked

Side = Literal["prosecutor", "defender"]
Advocate = Callable[[Side, str], str]
"""From a side and the papers seen so far to that side's argument. It may be slow, and may raise."""

MAX_ARGUMENT = 1500

# In log odds, as the weights are. The panel shows only these coarse bands, and adds the findings up as if
# they were unrelated, so it is never the posterior.
_STRONG, _MODERATE, _MARGIN = 2.0, 1.0, 0.75

_VERDICTS: dict[Lean, str] = {
    "prosecution": "On the papers seen, the prosecutor has the better case.",
    "defence": "On the papers seen, the defender has the better case.",
    "split": "On the papers seen, neither side prevails.",
}
_log = logging.getLogger(__name__)


def convene(weights: Mapping[str, Sequence[float]], seen: Mapping[str, int], facts: Facts | None) -> Debate:
    """The scripted debate on the grades `seen`. Without `facts`, in the sentences of `brief`."""
    ranked = sorted(seen, key=lambda name: -abs(weights[name][seen[name]]))
    flags, clear = [name for name in ranked if seen[name]], [name for name in ranked if not seen[name]]
    if facts is None:
        charges = [brief.SENTENCES[name][seen[name]] for name in flags]
        answers = [brief.SENTENCES[name][0] for name in clear]
    else:
        points = facts.cover.panel
        charges = [papers.charge(facts, name, seen) for name in flags]
        answers = [points[name].excuses[seen[name] - 1] for name in flags]
        answers += [points[name].clear for name in clear]
    against = fsum([weights[name][seen[name]] for name in flags])
    support = -fsum([weights[name][0] for name in clear])
    margin = against - support
    lean: Lean = "prosecution" if margin > _MARGIN else "defence" if margin < -_MARGIN else "split"
    return unchecked(
        Debate,
        {
            "prosecutor_argument": " ".join(charges) or "Nothing seen so far tells against this claim.",
            "prosecutor_strength": _strength(against),
            "defender_argument": " ".join(answers) or "Nothing seen so far speaks for this claim.",
            "defender_strength": _strength(support),
            "panel_verdict": _VERDICTS[lean],
            "panel_lean": lean,
        },
    )


def _strength(weight: float) -> Strength:
    return "STRONG" if weight >= _STRONG else "MODERATE" if weight >= _MODERATE else "WEAK"


def reargue(scripted: Debate, advocate: Advocate, file: str) -> Debate:
    """The same debate in the advocates' own words. A side that fails keeps its script, and says so."""
    with ThreadPoolExecutor(2) as pool:
        prosecutor, defender = (
            pool.submit(advocate, "prosecutor", file),
            pool.submit(advocate, "defender", file),
        )
    return scripted.model_copy(
        update={
            "prosecutor_argument": _heard(prosecutor, scripted.prosecutor_argument),
            "defender_argument": _heard(defender, scripted.defender_argument),
        }
    )


def _heard(speech: Future[str], script: str) -> str:
    error = speech.exception()
    if error is None and (text := " ".join(speech.result().split())):
        return "".join(filter(str.isprintable, text[:MAX_ARGUMENT]))
    # The kind of error and no more: its text may quote the request, key and all.
    _log.warning(
        "An advocate failed (%s); its scripted argument stands.", type(error).__name__ if error else "no text"
    )
    return f"(The advocate did not appear; read from the script.) {script}"


def minutes(debate: Debate) -> str:
    return (
        f"Prosecutor ({debate.prosecutor_strength}): {debate.prosecutor_argument}\n"
        f"Defender ({debate.defender_strength}): {debate.defender_argument}\n"
        f"Panel: {debate.panel_verdict}"
    )
