from statistics import mean

import pytest

from claimcourt import ClaimcourtError
from claimcourt.agents.registry import load_agent
from claimcourt.lines.fraud.slices import SLICES
from tests.games import games


def ends(agent, claims, **options):
    dealt = games(range(claims), detail="brief", **options)
    return [game.observation for game in load_agent(agent).play(dealt)]


def test_the_checklist_beats_not_looking_and_loses_to_the_reference():
    blind, rules, reference = (
        mean(end.metadata["score"] for end in ends(agent, 500, reward="expected"))
        for agent in ("blind", "rules", "reference")
    )
    assert blind + 0.05 < rules < reference - 0.03


@pytest.mark.parametrize("task", SLICES)
def test_the_checklist_decides_in_time_and_raises_only_what_it_saw(task):
    for end in ends("rules", 100, task_id=task):
        assert end.status == "decided" and end.flags_raised == end.discovered_signals


def test_the_checklist_refuses_another_line():
    with pytest.raises(ClaimcourtError, match="fraud checklist"):
        ends("rules", 1, task_id="freight_docket")
