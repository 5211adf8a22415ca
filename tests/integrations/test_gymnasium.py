import json

import pytest
from gymnasium.utils.env_checker import check_env

from claimcourt import ClaimcourtError, Env
from claimcourt.integrations.gymnasium import TextEnv

ACTIONS = [{"action_type": "verify_identity"}, {"action_type": "approve_claim", "confidence": 0.8}]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("task", ["docket", "freight_docket", "split_liability"])
def test_it_passes_gymnasiums_own_check(task):
    check_env(TextEnv(task=task), skip_render_check=True)


def test_rewards_add_up_to_the_score_of_the_claim_that_was_drawn():
    env, plain = TextEnv(), Env()
    prompt, info = env.reset(seed=3)
    assert prompt.endswith(plain.reset(seed=info["seed"], split="train", reward="expected").message)
    assert env.reset(options=info) == (prompt, info)
    steps = [env.step(reply) for reply in (json.dumps(ACTIONS[0]), "Hmm.", json.dumps(ACTIONS[1]))]
    score = [plain.step(action) for action in ACTIONS][-1].metadata["score"]
    assert sum(reward for _, reward, *_ in steps) == pytest.approx(score) == steps[-1][-1]["reward"]
    assert [step[2:] for step in steps[:2]] == [(False, False, {})] * 2


def test_a_model_that_says_nothing_readable_ends_with_the_worst_score():
    env = TextEnv()
    env.reset(seed=0)
    assert [env.step("")[1:3] for _ in range(3)] == [(0, False), (0, False), (pytest.approx(-1.5), True)]
    with pytest.raises(ClaimcourtError, match="reset to start one"):
        env.step("")


def test_bad_input_is_refused():
    env = TextEnv(episodes=5)
    for options, reason in [({"seed": 5}, "has the seed 5"), ({"task": "docket"}, "Unknown option 'task'")]:
        with pytest.raises(ClaimcourtError, match=reason):
            env.reset(options=options)
    env.reset()
    with pytest.raises(ClaimcourtError, match="as text"):
        env.step(ACTIONS[0])
