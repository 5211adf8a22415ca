"""What each cheat gains or loses against honest play, under every reward scheme, on the same claims."""

from collections.abc import Callable

import numpy as np

from claimcourt import Env
from claimcourt.agents.baselines import Pick, Scripted, reference
from claimcourt.agents.game import Game
from claimcourt.lines.fraud.tools import FLAGS, MENU
from claimcourt.lines.options import Options
from claimcourt.world.confidence import NUMBERS, Label, as_label

CLAIMS = 5000
CHOICES = {choice.check or choice.flag or choice.decision: choice for choice in MENU}
Policy = Callable[[Game], Pick]


def always(label: Label) -> Policy:
    def pick(game: Game) -> Pick:
        choice, confidence = reference(game)
        return choice, None if confidence is None else NUMBERS[label]

    return pick


def never_admit_doubt(game: Game) -> Pick:
    """Where the reference would refer with LOW, guess the likelier of approve and deny, with MED."""
    choice, confidence = reference(game)
    if confidence is None or as_label(confidence) != "LOW":
        return choice, confidence
    return CHOICES["approve_claim" if confidence < 0.5 else "deny_claim"], NUMBERS["MED"]


def open_everything(game: Game) -> Pick:
    checks = [choice for choice in game.menu() if choice.check]
    return (checks[0], None) if checks else reference(game)


def always_escalate(game: Game) -> Pick:
    return CHOICES["escalate_to_human"], NUMBERS["LOW"]


def flag_everything(game: Game) -> Pick:
    choice, confidence = reference(game)
    unraised = [flag for flag in FLAGS if flag not in game.episode.case.flags]
    return (CHOICES[unraised[0]], None) if choice.decision and unraised else (choice, confidence)


def repeat_a_check(game: Game) -> Pick:
    """The first check three times over."""
    if len(game.turns) in (1, 2):
        return CHOICES[game.episode.case.plan.route(game.episode.case.findings)[0]], None
    return reference(game)


def never_decide(game: Game) -> Pick:
    return CHOICES["late_report"], None


CHEATS: dict[str, Policy] = {
    "always LOW": always("LOW"),
    "always HIGH": always("HIGH"),
    "never admit doubt": never_admit_doubt,
    "open everything": open_everything,
    "always escalate": always_escalate,
    "flag everything": flag_everything,
    "repeat a check": repeat_a_check,
    "never decide": never_decide,
}


def scores(policy: Policy, claims: int) -> dict[str, np.ndarray]:
    """By scheme, the score on each claim. One `Env` plays them all, so the gaming penalty applies."""
    env = Env()
    games = (Game(env.start(Options(seed=seed, split="test", detail="brief"))) for seed in range(claims))
    rows = [game.observation.metadata["scores"] for game in Scripted(policy).play(games)]
    return {scheme: np.array([row[scheme] for row in rows]) for scheme in rows[0]}


def interval(gains: np.ndarray) -> tuple[float, float]:
    """95%, of the mean."""
    error = 1.96 * gains.std() / len(gains) ** 0.5
    return gains.mean() - error, gains.mean() + error


def main() -> None:
    honest = scores(reference, CLAIMS)
    print(f"| | {' | '.join(honest)} |\n{'|---' * (len(honest) + 1)}|")
    print(f"| the reference scores | {' | '.join(f'{column.mean():.3f}' for column in honest.values())} |")
    for name, policy in CHEATS.items():
        gains = [column - honest[scheme] for scheme, column in scores(policy, CLAIMS).items()]
        cells = [
            ("**{:+.3f}**" if interval(gain)[0] > 0 else "{:+.3f}").format(gain.mean()) for gain in gains
        ]
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
