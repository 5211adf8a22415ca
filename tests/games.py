"""Games by their seeds, fresh or played."""

from claimcourt import Env
from claimcourt.agents.baselines import Scripted
from claimcourt.agents.game import Game
from claimcourt.env.env import ResetOptions


def games(seeds, **options):
    return [Game(Env().start(ResetOptions(seed=seed, **options))) for seed in seeds]


def played(pick, seeds, **options):
    return list(Scripted(pick).play(games(seeds, **options)))
