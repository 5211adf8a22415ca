import pytest

from claimcourt import ClaimcourtError
from claimcourt.training import monitor
from claimcourt.training.config import configure, scheduled_share
from claimcourt.training.recipe import Recipe
from claimcourt.training.run import train
from tests.cli.commands import claimcourt
from tests.training.test_run import small, summary, weights

pytestmark = pytest.mark.usefixtures("fp32")


def test_a_run_resumes_with_its_own_optimizer_and_the_policy_that_its_kl_term_began_from(
    tmp_path, monkeypatch
):
    def interrupt(self, learner, call=monitor.Monitor.__call__):
        call(self, learner)
        if len(learner.history.updates) == 2:
            raise KeyboardInterrupt

    settings = {"beta": 0.1, "num_iterations": 2, "optim": "adamw_torch", "learning_rate": 0.01}
    recipe = small(episodes=12, imitation=0.3, eval_episodes=1, advantages="group", grpo=settings)
    train(recipe, tmp_path / "unbroken")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(monitor, "CHECKPOINT_SECONDS", 0)
        patch.setattr(monitor.Monitor, "__call__", interrupt)
        train(recipe, tmp_path / "broken")
    train(recipe, tmp_path / "broken")
    ours, theirs = (summary(tmp_path / name)["updates"] for name in ("broken", "unbroken"))
    assert [update["episodes"] for update in ours] == [4, 8, 12]
    assert ours[2]["kl"] == pytest.approx(theirs[2]["kl"], rel=1e-4) and ours[2]["kl"] > ours[1]["kl"] > 0
    assert weights(tmp_path / "broken").allclose(weights(tmp_path / "unbroken"), atol=1e-5)


def test_exact_advantages_are_the_default_where_they_apply_and_no_option_of_grpo_is_given():
    assert (Recipe(detail="brief").advantages, Recipe(detail="brief").temperature) == ("exact", 0)
    for given in (
        {"reward": "expected"},
        {"generations": 4},
        {"mode": "free"},
        {"tasks": ["split_liability"]},
    ):
        recipe = Recipe(detail="brief", **given)
        assert (recipe.advantages, recipe.grpo_rate) == ("group", 1e-4)


def test_a_chosen_schedule_runs_over_the_budget(tmp_path):
    recipe = Recipe(grpo={"lr_scheduler_type": "cosine", "warmup_steps": 10})
    config = configure(recipe, 16, 128, output_dir=str(tmp_path))
    shares = [scheduled_share(recipe, config, done, done / 110) for done in (0, 5, 10, 60, 110)]
    assert shares == pytest.approx([0, 0.5, 1, 0.5, 0])


@pytest.mark.parametrize(
    ("mistake", "reason"),
    [
        ("--task dockets", "Unknown task 'dockets'"),
        ("--task split_liability", "no reference to imitate"),
        ("--task freight_docket --curriculum", "difficulty does not apply"),
        ("--minutes 1 --episodes 1", "minutes or episodes, not both"),
        ("--minutes 0", "minutes: Input should be greater than 0"),
        ("--detail short", "detail: Input should be 'full' or 'brief'"),
        ("--reward grade", "Unknown reward for docket"),
        ("--model ./no/such/model", "Cannot load the model"),
        ("--grpo beta", "should be NAME=VALUE"),
        ("--grpo bta=0.1", "did you mean beta"),
        ("--grpo beta=much", "beta: Input should be a valid number"),
        ("--grpo beta=NaN", "beta.*finite"),
        ("--grpo loss_type=ppo", "loss_type: Input should be 'grpo'"),
        ("--grpo num_generations=1 --advantages group", "at least 2 generations"),
        ("--grpo use_vllm=True", "TRL generates nothing"),
        ("--grpo mask_truncated_completions=true", "all would be masked"),
        ("--grpo weight_decay=0.1", "needs an optim"),
        ("--grpo epsilon=0.1 --advantages exact", "needs --advantages group"),
        ("--advantages exact --reward proper", "those of the expected reward"),
        ("--advantages exact --mode free", "need menu or notes mode"),
        ("--advantages exact --task split_liability --imitation 0", "has no book"),
        ("--advantages group --temperature 0", "all alike"),
    ],
)
def test_a_mistake_gets_one_sentence_before_anything_is_written(mistake, reason, tmp_path):
    with pytest.raises(ClaimcourtError, match=reason) as refusal:
        claimcourt("train", *mistake.split(), "--out", tmp_path / "run")
    assert "\n" not in str(refusal.value)
    assert not (tmp_path / "run").exists()
