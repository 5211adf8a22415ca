import pytest

from claimcourt import Action, ClaimcourtError, Env, generate_claim
from claimcourt.errors import EpisodeOver, MalformedAction

APPROVE = {"action_type": "approve_claim", "confidence": 0.9}


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"task_id": "dockets"}, "Unknown task 'dockets'; choose from docket, "),
        ({"sead": 1}, "Unknown option 'sead'; choose from task_id, seed, "),
        ({"split": "dev"}, "split: Input should be 'train', 'test' or 'shift'"),
        ({"seed": -1}, "seed: Input should be greater than or equal to 0"),
        ({"reward": "grade"}, "Unknown reward for docket 'grade'"),
        ({"task_id": "freight_docket", "fraud_type": "none"}, "fraud_type does not apply"),
    ],
)
def test_a_bad_reset_is_refused_by_name_and_the_episode_goes_on(options, reason):
    env = Env()
    first = env.reset(seed=1)
    with pytest.raises(ClaimcourtError, match=reason):
        env.reset(**options)
    assert env.step(APPROVE).claim_id == first.claim_id


@pytest.mark.parametrize(
    "action",
    [
        {},
        "approve_claim",
        {"action_type": "shred"},
        {"action_type": "approve_claim"},
        {"action_type": "validate_document"},
        *({**APPROVE, "confidence": value} for value in (1.5, -0.1, float("nan"), True, "sure")),
        {**APPROVE, "reasoning": "x" * 4001},
        {"action_type": "estimate_payout", "amount_inr": float("inf")},
    ],
)
def test_a_malformed_action_costs_nothing(action):
    env = Env()
    env.reset(seed=1)
    with pytest.raises(MalformedAction) as refusal:
        env.step(action)
    assert len(str(refusal.value)) < 400
    assert env.step(APPROVE).step_number == 1


def test_an_illegal_action_is_a_step_that_explains_itself():
    env = Env()
    env.reset(seed=1)
    observation = env.step(Action(action_type="validate_document", parameters={"doc_id": "DOC-9"}))
    assert (observation.step_number, observation.reward, observation.done) == (1, -0.02, False)
    assert "DOC-001" in observation.message


def test_a_null_field_counts_as_left_out():
    env = Env()
    env.reset(seed=1, task_id=None)
    assert env.step(APPROVE | {"parameters": None, "reasoning": None, "reason": None}).status == "decided"


def test_steps_need_an_open_episode():
    env = Env()
    with pytest.raises(EpisodeOver):
        env.step(APPROVE)
    env.reset(seed=1)
    env.step(APPROVE)
    with pytest.raises(EpisodeOver):
        env.step(APPROVE)


def test_a_drawn_seed_is_told_only_at_the_end_and_deals_the_claim_again():
    env = Env()
    first = env.reset()
    assert first.metadata == {}
    assert generate_claim(env.step(APPROVE).metadata["seed"]).claim_id == first.claim_id


def test_splits_and_salts_share_no_claim():
    env = Env()
    sets = [{}, {"split": "test"}, {"split": "shift"}, {"salt": "ours"}]
    assert len({env.reset(seed=seed, **options).claim_id for options in sets for seed in range(500)}) == 2000


@pytest.mark.parametrize("task", ["docket", "freight_docket", "split_liability"])
def test_a_fork_plays_as_its_episode_would_and_leaves_it_untouched(task):
    def started():
        env = Env()
        env.reset(task_id=task, seed=1)
        env.step(env.episode.line.menu[0].action)
        return env.episode

    def play_out(episode, choices):
        seen = [episode.step(choice.action) for choice in choices]
        return [*seen, episode.abandon()], episode.trail

    episode = started()
    moves = [choice for choice in episode.line.menu if not choice.decision]
    one, other = [*moves[1:3], *moves[-3:]], moves[3:5]
    assert play_out(episode.fork(), one) == play_out(started(), one)
    assert play_out(episode, other) == play_out(started(), other)


def test_forks_add_nothing_to_the_gaming_history():
    env = Env()
    env.reset(seed=1)
    for _ in range(12):
        env.episode.fork().step(APPROVE)
    assert env.step(APPROVE).metadata["gaming_penalty"] == 0
