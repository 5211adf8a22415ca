"""An adapter that a release stored is played with the prompt and menu that it learned."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

from claimcourt import Catalog, ClaimcourtError, Env, evaluate
from claimcourt.agents.game import Game
from claimcourt.agents.local.adapter_info import AdapterInfo
from claimcourt.agents.local.agent import LocalAgent
from claimcourt.agents.local.provenance import Provenance, prompt_of
from claimcourt.agents.local.rollout import Rollout
from claimcourt.agents.prompt import format_1_prompt
from claimcourt.evaluation.store import read_manifest
from claimcourt.lines.fraud import instructions
from claimcourt.lines.fraud.brief import SENTENCES
from claimcourt.lines.fraud.line import FIRST_EDITION
from claimcourt.lines.options import Options
from claimcourt.training.history import load_checkpoint
from claimcourt.training.recipe import Recipe
from claimcourt.training.run import train
from claimcourt.web.courtroom import Courtroom
from claimcourt.world.sampling import Sampler
from examples.loans.line import Loans
from tests.evaluation.agents import episodes
from tests.games import games
from tests.test_stored import PAST_EDITIONS
from tests.training.test_run import small, summary, weights

pytestmark = pytest.mark.usefixtures("fp32")

STORED = Path(__file__).with_name("stored") / "0.1.0"
WITH_PROMPTS = [STORED.with_name("0.3.0") / name for name in ("trained", "trained-notes", "trained-quotes")]
CURRENT = [folder for folder in WITH_PROMPTS if f"0.3.0/{folder.name}" not in PAST_EDITIONS]


@pytest.fixture(scope="module")
def agent():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CLAIMCOURT_DTYPE", "float32")
        return LocalAgent.load(str(STORED / "trained"))


def first_edition(**options):
    return Game(Env(book=FIRST_EDITION).start(Options(seed=0, detail="brief", **options)))


def test_on_its_own_book_it_plays_as_it_did_and_nothing_is_said(agent, monkeypatch, caplog):
    for stored in episodes(STORED / "trained" / "after"):
        told = " ".join([stored["intake"], *(turn["message"] for turn in stored["turns"])])
        findings = tuple(
            int(SENTENCES[name][-1] in told) for name in first_edition().episode.line.book.findings
        )
        monkeypatch.setattr(Sampler, "deal", lambda *_, findings=findings: (findings, 0))
        (game,) = agent.play([first_edition()])
        assert [(turn.action, turn.message) for turn in game.turns] == [
            (t["action"], t["message"]) for t in stored["turns"]
        ]
    assert not caplog.text


def test_on_the_second_edition_it_keeps_its_menu_and_says_which_book_is_its_own(agent, caplog):
    def flags_offered(game):
        rollout = Rollout(game, agent.codec)
        opening = agent.tokenizer.decode(rollout.ids).removesuffix(game.intake)
        rollout.answer(agent.tokenizer.encode(" flag")[0])
        return opening, rollout.request.support

    assert flags_offered(games([0], detail="brief")[0]) == flags_offered(first_edition())
    list(agent.play(games(range(2), detail="brief")))
    assert (
        caplog.text.count("was not trained on these claims") == 1 and f"--book {FIRST_EDITION}" in caplog.text
    )


def test_its_run_is_not_resumed_on_other_claims_and_can_be_trained_further(tmp_path):
    folder = shutil.copytree(STORED / "trained", tmp_path / "trained")
    with pytest.raises(ClaimcourtError, match="edition"):
        train(Recipe(**json.loads((folder / "recipe.json").read_text())["recipe"]), folder)
    train(
        Recipe(model=str(folder), episodes=2, demonstrations=2, imitation=1, eval_episodes=1),
        tmp_path / "further",
    )
    (prompt,) = json.loads((tmp_path / "further" / "claimcourt.json").read_text())["prompts"]
    assert ["flag", "cover"] in prompt["menu"]


@pytest.mark.parametrize(
    ("book", "task", "released"),
    [("fraud", "docket", "bf2c9d8ff40376a8"), ("freight", "freight_docket", "e582ffa6ceec5e6e")],
)
def test_a_format_1_book_is_put_in_the_words_that_format_1_adapters_learned(book, task, released):
    """Those adapters kept no prompt. The hashes are of what 0.2.0 gave."""
    line = Env(book=STORED / f"{book}.toml").catalog[task]
    words = [[format_1_prompt(line, detail) for detail in ("brief", "full")], [c.words for c in line.menu]]
    assert hashlib.sha256(repr(words).encode()).hexdigest()[:16] == released


def test_a_new_adapter_keeps_its_prompt_when_the_lines_words_change(tmp_path, monkeypatch, caplog):
    train(small(episodes=4, imitation=1, eval_episodes=1), tmp_path)
    learned = instructions.BRIEF
    monkeypatch.setattr(instructions, "BRIEF", "Other words.")
    agent = LocalAgent.load(str(tmp_path))
    assert agent.tokenizer.decode(Rollout(games([0], detail="brief")[0], agent.codec).ids).startswith(learned)
    for game, reason in ((first_edition(), "another book"), (games([0])[0], "in brief detail")):
        assert reason not in caplog.text
        list(agent.play([game]))
        assert reason in caplog.text


@pytest.mark.parametrize("task", ["docket", "freight_docket"])
def test_a_format_1_adapter_of_free_mode_keeps_the_chat_prompt_that_it_learned(agent, tmp_path, task):
    provenance = Provenance(tmp_path, AdapterInfo(format=1, detail="brief", mode="free"))
    free = LocalAgent(agent.model, agent.tokenizer, "free", provenance=provenance)
    shown = agent.tokenizer.decode(Rollout(games([0], task_id=task, detail="brief")[0], free.codec).ids)
    assert f"system\n{format_1_prompt(Env(book=FIRST_EDITION).catalog[task], 'brief')}<|im_end|>" in shown


@pytest.mark.parametrize("stored", WITH_PROMPTS, ids=lambda folder: folder.name)
def test_an_adapter_of_each_mode_plays_and_takes_notes_as_it_did(stored, tmp_path, monkeypatch, caplog):
    def played(run):
        return [([turn["action"] for turn in one["turns"]], one["notes"]) for one in episodes(run)]

    monkeypatch.chdir(stored.parent)
    settings = read_manifest(stored / "after").settings
    agent = settings.load_agent()
    assert evaluate(agent, settings, tmp_path).episodes.scored == settings.episodes
    assert load_checkpoint(stored, agent.model)[0].updates == summary(stored)["updates"]
    if stored in CURRENT:
        assert played(tmp_path) == played(stored / "after")
        assert "not trained on" not in caplog.text


@pytest.mark.parametrize("stored", CURRENT[:1], ids=lambda folder: folder.name)
def test_a_finished_run_resumes_with_nothing_left_to_learn(stored, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = shutil.copytree(stored, Path(stored.name))
    train(Recipe(**json.loads((folder / "recipe.json").read_text())["recipe"]), folder)
    assert summary(folder)["updates"] == summary(stored)["updates"]
    assert weights(folder).equal(weights(stored))


def test_the_page_does_not_offer_an_adapter_on_a_book_that_lacks_its_decisions(agent, tmp_path):
    loans = Loans()
    learned = prompt_of(loans, "brief", agent.codec).model_copy(update={"menu": (("bank",), ("lend",))})
    info = AdapterInfo(detail="brief", mode="menu", prompts=(learned,))
    lender = agent.with_provenance(Provenance(tmp_path, info))
    courtroom = Courtroom(Catalog([loans]), {"lender": (lender, "brief"), "other": (agent, "brief")})
    assert courtroom.players("loans") == ["reference", "blind", "other"]
    assert "lender" in courtroom.players("docket")
    with pytest.raises(ClaimcourtError, match="none of this book's decisions"):
        list(lender.play([Game(Env(courtroom.catalog).start(Options(task_id="loans", seed=0)))]))
