"""A server that would show or score anything otherwise than this side is refused."""

from dataclasses import replace

import pytest

from claimcourt import ClaimcourtError, Env
from claimcourt.agents.agreement import check_line, check_observation
from claimcourt.agents.registry import load_agent
from claimcourt.env.catalog import Catalog
from claimcourt.evaluation.dealer import Dealer
from claimcourt.evaluation.runner import evaluate
from claimcourt.evaluation.settings import Settings
from claimcourt.lines.fraud.line import FraudLine
from claimcourt.training.recipe import Recipe
from claimcourt.training.run import train
from tests.models import tiny
from tests.server.running import APPROVE, CHECK, running
from tests.tables.tables import claims, imported


def with_cheap_escalation():
    book = FraudLine().book
    escalate = book.decisions["escalate_to_human"]
    changed = escalate.model_copy(update={"payoff": tuple(0.9 * paid for paid in escalate.payoff)})
    return FraudLine(book.model_copy(update={"decisions": book.decisions | {"escalate_to_human": changed}}))


class NextEdition(FraudLine):
    edition = FraudLine.edition + 1


class Reworded(FraudLine):
    def deal(self, options, seed):
        case = super().deal(options, seed)
        case.intake = lambda: "Another wording."
        return case


class Rescored(FraudLine):
    def deal(self, options, seed):
        case = super().deal(options, seed)
        case.settle = lambda *how, settle=case.settle: settle(*how)._replace(penalty=0.5)
        return case


def with_more_steps():
    line = FraudLine()
    line.tasks["docket"] = replace(line.tasks["docket"], max_steps=99)
    return line


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (with_cheap_escalation, "another book"),
        (NextEdition, "deals edition"),
        (Reworded, "another message"),
        (Rescored, "another (message|reward)"),
        (with_more_steps, "another (message|max_steps)"),
    ],
)
def test_an_evaluation_records_nothing_from_such_a_server(line, reason, tmp_path):
    settings = Settings(agent="blind", episodes=2)
    with running(Catalog([line()])) as url, pytest.raises(ClaimcourtError, match=reason):
        evaluate(load_agent("blind"), settings, tmp_path, env_url=url)
    assert not any(path.read_text() for path in tmp_path.glob("*.jsonl"))
    assert not (tmp_path / "summary.json").exists()


def test_training_learns_nothing_from_a_server_with_other_payoffs(tmp_path):
    recipe = Recipe(model=tiny(), detail="brief", episodes=4, eval_episodes=2)
    with running(Catalog([with_cheap_escalation()])) as url, pytest.raises(ClaimcourtError, match="book"):
        train(recipe, tmp_path, env_url=url)
    assert not any(tmp_path.iterdir())


def test_training_keeps_no_update_that_the_server_scores_otherwise(tmp_path):
    class RescoredInTraining(Rescored):
        def deal(self, options, seed):
            return (Rescored if options.split == "train" else FraudLine).deal(self, options, seed)

    recipe = Recipe(model=tiny(), detail="brief", episodes=4, demonstrations=2, eval_episodes=1)
    with (
        running(Catalog([RescoredInTraining()])) as url,
        pytest.raises(ClaimcourtError, match="another reward"),
    ):
        train(recipe, tmp_path, env_url=url)
    assert (tmp_path / "before/summary.json").exists() and not (tmp_path / "checkpoint.pt").exists()


def test_training_is_refused_at_once_by_a_server_that_withholds_its_test_rows(tmp_path):
    _, table = imported(tmp_path, claims())
    recipe = Recipe(model="./never/loaded", tasks=[str(table.folder)])
    with running(Catalog([table])) as url, pytest.raises(ClaimcourtError, match="--offer-test"):
        train(recipe, tmp_path / "run", env_url=url)
    assert not (tmp_path / "run").exists()


def test_a_server_that_does_not_say_what_it_deals_from_is_refused():
    with pytest.raises(ClaimcourtError, match="older release"):
        check_line(None, FraudLine())


def test_the_servers_advocates_speak_in_their_own_words():
    with running(Catalog([FraudLine(advocates=lambda side, papers: f"I am the {side}.")])) as url:
        game = Dealer.of(url).game(0)
        assert "I am the defender." in game.step({"action_type": "convene_debate_panel"}).message
        game.step(CHECK)
        assert game.step(APPROVE).done


def test_scores_may_differ_in_their_last_bits_and_no_further():
    env = Env()
    env.reset(seed=0)
    ours = env.step(APPROVE)

    def off_by(error):
        return ours.model_copy(update={"metadata": ours.metadata | {"score": ours.metadata["score"] + error}})

    check_observation(off_by(1e-14), ours, verbatim=True)
    with pytest.raises(ClaimcourtError, match="another metadata"):
        check_observation(off_by(1e-6), ours, verbatim=False)
