import re

import pytest

from claimcourt import Env
from claimcourt.agents.game import Game
from claimcourt.web.papers import Block, PaperLayout, paper_layouts


def test_text_becomes_titles_fields_tables_and_prose():
    message = "[DOC-003] Bill\nPayee: A: B\nItem | Rs\nRoom | 900\nPaid in cash.\n\nNothing new."
    blocks = [
        Block("fields", [["Payee", "A: B"]]),
        Block("table", [["Item", "Rs"], ["Room", "900"]]),
        Block("prose", [["Paid in cash."]]),
    ]
    assert paper_layouts(message) == [
        PaperLayout("DOC-003", "Bill", blocks),
        PaperLayout("", "", [Block("prose", [["Nothing new."]])]),
    ]


@pytest.mark.parametrize("task_id", ["docket", "freight_docket", "fraud_detection"])
def test_a_visitor_reads_every_word_that_a_model_does(task_id):
    env = Env()
    for seed in range(20):
        for choice in env.catalog[task_id].menu:
            if choice.check:
                env.reset(task_id=task_id, seed=seed, split="test")
                game = Game(env.episode)
                message = f"{game.intake}\n\n{game.choose(choice).message}"
                laid_out = []
                for paper in paper_layouts(message):
                    cells = [cell for block in paper.blocks for row in block.rows for cell in row]
                    laid_out += [paper.reference, paper.title, *cells]
                assert re.findall(r"\w+", " ".join(laid_out)) == re.findall(r"\w+", message)


def test_a_sentence_is_no_label_and_tables_that_touch_stay_apart():
    (paper,) = paper_layouts(
        "Form\nScanned copy. He wrote: no.\nCar no.: 7\nA | B\n1 | 2\nC | D | E\n3 | 4 | 5"
    )
    assert [block.kind for block in paper.blocks] == ["prose", "fields", "table", "table"]


def test_the_first_row_of_a_brief_manual_is_no_title():
    manual, _ = paper_layouts(Env().reset(task_id="books_easy", seed=0, detail="brief").message)
    assert (manual.title, manual.blocks[0].rows[0]) == ("", ["payable yes no"])


@pytest.mark.parametrize("split", ["train", "test"])
def test_every_composed_fraud_paper_is_laid_out_whole_under_its_title(split):
    env = Env()
    for seed in range(40):
        env.reset(seed=seed, split=split)
        case = env.episode.case
        for item in (None, *case.plan.world.book.items):
            (paper,) = paper_layouts(case.text(item))
            assert paper.title == case.text(item).splitlines()[0]
