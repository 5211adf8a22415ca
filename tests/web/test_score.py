import re

import pytest

from claimcourt import Env
from claimcourt.agents.baselines import Scripted, chance
from claimcourt.agents.game import Game
from claimcourt.env.catalog import Catalog
from claimcourt.lines.freight.fixed import fixed_files
from claimcourt.web.captions import dollars
from claimcourt.web.score import parts
from claimcourt.web.verdict import verdict


def dealt(task_id, seed=0):
    env = Env()
    env.reset(task_id=task_id, seed=seed)
    return Game(env.episode)


@pytest.mark.parametrize("task_id", list(Catalog()))
def test_the_parts_add_up_to_the_score_however_a_claim_is_played(task_id):
    unknown = {
        "fraud": {"action_type": "validate_document", "doc_id": "x"},
        "freight": {"action_type": "request_document", "document_name": "x"},
    }.get(Catalog()[task_id].name, {"action_type": "run_check", "check": "x"})
    for seed in range(24):
        game = dealt(task_id, seed)
        if seed % 2:
            game.step(unknown)
        if seed % 3 == 0:
            game.abandon()
        (game,) = Scripted(chance).play([game])
        assert sum(value for _, value in parts(game)) == pytest.approx(verdict(game).score)


@pytest.mark.parametrize("file", fixed_files().values(), ids=list(fixed_files()))
def test_a_fixed_tasks_working_ends_at_its_payout(file):
    assert re.search(r"is (\$[\d,]*\d)", file.working)[1] == dollars(file.ground_truth.payout_usd)
