import re
from pathlib import Path
from random import Random

import numpy as np
import pytest

from claimcourt.agents.local import notes
from claimcourt.agents.local.adapter_info import AdapterInfo
from claimcourt.agents.local.agent import LocalAgent
from claimcourt.agents.local.notes import NotesCodec
from claimcourt.agents.local.provenance import Provenance, prompt_of
from claimcourt.lines.fraud.case import FraudCase
from claimcourt.lines.freight.case import FreightCase
from claimcourt.lines.types import Question
from claimcourt.training.drills import Drills
from claimcourt.training.excerpts import excerpt
from claimcourt.training.imitation import demonstrate
from claimcourt.training.schedule import teacher
from tests.games import games
from tests.models import tiny

pytestmark = [pytest.mark.usefixtures("fp32"), pytest.mark.parametrize("task", ["docket", "freight_docket"])]


@pytest.fixture
def agent(monkeypatch):
    monkeypatch.setattr(notes, "MAX_NOTE_TOKENS", 3)
    return LocalAgent.load(tiny(), "notes")


def test_the_model_reads_only_what_it_was_shown_and_no_code_reads_for_it(task, agent, monkeypatch):
    prompts = []

    def write(codec, engine, asked, write=NotesCodec.write):
        prompts.extend(asked)
        return write(codec, engine, asked)

    monkeypatch.setattr(NotesCodec, "write", write)
    for case in (FraudCase, FreightCase):
        monkeypatch.setattr(case, "answer", lambda *_: pytest.fail("the teacher was asked"))
    for seed in range(4):
        prompts.clear()
        (game,) = agent.play(games([seed], task_id=task))
        shown = "\n".join([game.intake, *(turn.message for turn in game.turns)])
        papers = {agent.tokenizer.decode(prompt).rpartition("\n\n")[0] for prompt in prompts}
        assert papers and all(paper in shown for paper in papers)
        assert len(set(map(tuple, prompts))) == len(prompts)


def test_a_note_is_kept_for_each_finding_seen_and_says_whether_it_was_right(task, agent):
    played = list(agent.play(games(range(6), task_id=task)))
    for game in played:
        case = game.episode.case
        world, truth = case.plan.world, case.plan.world.found(case.opened, case.findings)
        assert sorted(world.positions[note.finding] for note in game.notes) == list(world.seen(case.opened))
        for note in game.notes:
            assert note.right == (
                note.level == truth.get(note.finding, world.levels[world.positions[note.finding]][0])
            )
    assert {note.right for game in played for note in game.notes} == {True, False}


def test_notes_do_not_depend_on_the_batch(task, agent, monkeypatch):
    def noted():
        return {
            game.episode.seed: (game.notes, game.turns) for game in agent.play(games(range(3), task_id=task))
        }

    together = noted()
    monkeypatch.setattr(notes, "_TOKENS_AT_ONCE", 1)
    assert noted() == together


def test_a_demonstration_holds_the_levels_and_no_paper(task, agent):
    for game in games(range(10), task_id=task):
        text = agent.tokenizer.decode(demonstrate(game, agent.codec, teacher, Random(0)).ids)
        case = game.episode.case
        found = case.plan.world.found(case.opened, case.findings)
        assert re.findall(" (slip|gross|present)", text) == [
            note.level for note in game.notes if note.finding in found
        ]
        assert len(text) < 600


def questions_of(line):
    return list(dict.fromkeys(question for questions in line.questions.values() for question in questions))


@pytest.mark.parametrize("whole", [False, True])
def test_a_drill_asks_one_of_the_lines_questions_or_for_each_level(task, whole, agent):
    (game,), decode = games([0], task_id=task), agent.tokenizer.decode
    line, drills, rng = game.episode.line, Drills(agent.codec, game), Random(0)
    words = {question.words for question in questions_of(line)}
    for question in questions_of(line) * 3:
        for ids, _, targets in drills.reading(question, whole, 0, rng):
            paper, _, question = decode(ids[: min(targets)]).rpartition("\n\n")
            assert paper and question.removesuffix(":") in words
            assert decode(ids[min(targets) :]).endswith("\n") and len(targets) < 24
    for finding in list(line.questions) * 3:
        examples = drills.comparing(finding, 0, rng)
        taught = {tuple(ids): decode(list(targets[len(ids)])) for ids, _, targets in examples}
        assert list(taught.values()) in ([" absent", " present"], [" clean", " slip", " gross"])


def test_levels_count_alike_at_first_and_at_last_as_often_as_they_occur(task, agent):
    (game,) = games([0], task_id=task)
    drills, world = Drills(agent.codec, game), game.episode.case.plan.world
    for finding, rates in zip(world.positions, world.rates, strict=True):
        first, last = (
            np.array(
                [
                    sum(targets[len(ids)].values())
                    for ids, _, targets in drills.comparing(finding, p, Random(0))
                ]
            )
            for p in (0, 1)
        )
        assert np.ptp(first) == 0 and last / last.sum() == pytest.approx(np.dot(rates, world.priors))


def test_an_excerpt_is_short_and_holds_the_quote_of_all_that_it_is_asked(task):
    kept = whole = 0
    for game in games(range(20), task_id=task):
        case, questions = game.episode.case, questions_of(game.episode.line)
        for question in questions:
            text = case.text(question.item)
            quotes = {one: case.quote(one) for one in questions if one.item == question.item}
            shown, asked = excerpt(text, quotes, question, Random(whole))
            assert question in asked
            assert all(quotes[one] in shown if quotes[one] in text else shown == text for one in asked)
            assert quotes[question] or shown == text
            kept, whole = kept + len(shown), whole + len(text)
    assert kept < 0.8 * whole


def test_a_drill_is_what_the_model_meets_in_play(task, agent, monkeypatch):
    (game,), asked = games([0], task_id=task), []
    case, line = game.episode.case, game.episode.line
    monkeypatch.setattr(line, "variant", lambda *_: case)
    drills = [
        Drills(agent.codec, game).reading(question, True, 0, Random(0)) for question in questions_of(line)
    ]
    drilled = {tuple(ids[: min(targets)]) for drill in drills for ids, _, targets in drill}
    monkeypatch.setattr(
        NotesCodec, "write", lambda _, engine, prompts: asked.extend(prompts) or [""] * len(prompts)
    )
    agent.note_taker()([(game, finding) for finding in line.questions])
    assert set(map(tuple, asked)) == drilled


def test_an_adapter_is_asked_in_the_words_that_it_learned(task, agent):
    (game,) = games([0], task_id=task)
    prompt = prompt_of(game.episode.line, "full", agent.codec)
    finding = next(iter(prompt.questions))
    prompt.questions[finding] = (Question(None, "old words"),)
    info = AdapterInfo.model_validate_json(
        AdapterInfo(detail="full", mode="notes", prompts=(prompt,)).model_dump_json()
    )
    (note,) = agent.with_provenance(Provenance(Path("old"), info)).note_taker()([(game, finding)])
    assert note.text.startswith("old words:")
