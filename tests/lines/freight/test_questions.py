from itertools import product
from pathlib import Path
from random import Random

import pytest
import tomli

from claimcourt.lines.freight.fixed import fixed_files
from claimcourt.lines.freight.questions import VOCABULARY_FILE, match
from claimcourt.lines.freight.shipment import Shipment
from claimcourt.lines.freight.tools import CHECKS, TOPICS
from tests.lines.freight.desk import ask, start

EVERYDAY = tomli.loads(Path(__file__).with_name("everyday_questions.toml").read_text(encoding="utf-8"))
ALL_TOPICS = (*TOPICS, "temperature", "theft", "damage")


@pytest.mark.parametrize(
    ("task", "question", "topic"),
    [
        ("simple_carrier_fault", "Was the packaging adequate?", "packing"),
        ("simple_carrier_fault", "Did the damage come from poor packing?", "packing"),
        ("simple_carrier_fault", "DID THE DRIVER REPORT AN ACCIDENT", "transit"),
        ("simple_carrier_fault", "What happened to the boxes in transit?", "transit"),
        ("simple_carrier_fault", "How much are the laptops worth?", "value"),
        ("simple_carrier_fault", "When was the damage discovered?", "damage"),
        ("simple_carrier_fault", "Were they dropped by the warehouse's forklift?", "storage"),
        ("split_liability", "Was there a temperature excursion?", "temperature"),
        ("split_liability", "Did the reefer break down on the road?", "transit"),
        ("split_liability", "Did the fridge break?", "transit"),
        ("simple_carrier_fault", "How much was each laptop?", "value"),
        ("split_liability", "Where was it stored?", "storage"),
        ("fraud_detection", "How many were stolen?", "theft"),
        ("simple_carrier_fault", "Were the boxes dropped in the warehouse?", "storage"),
        ("simple_carrier_fault", "Were the cartons crushed on the truck?", "transit"),
        ("simple_carrier_fault", "Did anyone check the goods before they left?", "packing"),
        ("simple_carrier_fault", "Did anyone move them?", "storage"),
        ("simple_carrier_fault", "Was there an accident with a forklift?", "storage"),
        ("simple_carrier_fault", "Did the shipper pay for them?", "value"),
        ("simple_carrier_fault", "Can you show a receipt?", "value"),
        ("simple_carrier_fault", "What went wrong?", "damage"),
        ("simple_carrier_fault", "Did anything happen on the way?", "transit"),
        ("split_liability", "How long was it out of range?", "temperature"),
        ("split_liability", "How long did the cartons sit on the dock?", "storage"),
        ("fraud_detection", "Who took the watches?", "theft"),
        ("fraud_detection", "Where was the van parked?", "transit"),
        ("fraud_detection", "Why were 12 watches released?", "storage"),
        ("fraud_detection", "What did you pay for them?", "value"),
    ],
)
def test_an_everyday_question_gets_the_answer_on_one_topic(task, question, topic):
    assert start(task).step(ask(question)).message == fixed_files()[task].question_hints[topic]


@pytest.mark.parametrize(
    "question", ["Who is at fault?", "", "¿Qué pasó?", "Is a stroad a tripod?", "a" * 4000]
)
def test_a_question_on_no_topic_gets_the_list_of_topics(question):
    env = start(seed=1)
    reply = env.step(ask(question))
    assert "no information" in reply.message
    assert "packing, transit, storage, value" in reply.message
    assert (reply.turn, env.episode.case.opened) == (1, 0)


def test_a_question_on_every_topic_opens_only_one():
    env = start(seed=1)
    env.step(ask("packing, transit, storage and value?"))
    assert env.episode.case.opened.bit_count() == 1


@pytest.mark.parametrize("task", fixed_files())
def test_each_listed_topic_answers_to_its_own_name(task):
    for topic, answer in fixed_files()[task].question_hints.items():
        assert start(task).step(ask(topic)).message == answer


def test_each_question_of_the_menu_finds_its_topic():
    asked = {check.check: check.action["question"] for check in CHECKS if "question" in check.action}
    assert [match(question, TOPICS) for question in asked.values()] == list(asked) == list(TOPICS)


@pytest.mark.parametrize(("off_topic", "least"), [(False, 0.95), (True, 0.9)])
def test_most_everyday_questions_are_matched_rightly(off_topic, least):
    right = []
    for task, groups in EVERYDAY.items():
        topics = start(task).episode.case.contents.topics
        for wanted, questions in groups.items():
            if (wanted == "none") == off_topic:
                right += [
                    (match(line, topics) or "none") in wanted.split() for line in questions.splitlines()
                ]
    assert sum(right) / len(right) >= least


@pytest.mark.parametrize(
    ("question", "topic"),
    [
        ("was it pakced properly", "packing"),
        ("warehose", "storage"),
        ("topic: 'packing'", "packing"),
        ("what was the tempurature", "temperature"),
        ("any paymentt", "value"),
        ("Was the prize a prince?", None),
        ("Were the chairs broken before they left?", "packing"),
        ("Were the chairs broken?", "damage"),
        ("Any sign of damage?", "damage"),
        ("Did anyone sign off?", "packing"),
        ("Did the driver make any stops?", "transit"),
        ("What’s the driver’s story?", "transit"),  # noqa: RUF001
        ("Which team does the driver support?", None),
        ("What is the price of gold?", None),
    ],
)
def test_slips_and_phrases_are_told_from_their_lookalikes(question, topic):
    assert match(question, ALL_TOPICS) == topic


def test_a_question_on_a_topic_that_the_file_lacks_does_not_open_another():
    assert match("Were the boxes stolen?", ALL_TOPICS) == "theft"
    assert match("Were the boxes stolen?", TOPICS) is None
    assert match("Were the boxes stolen on the road?", TOPICS) == "transit"


def test_naming_the_dockets_goods_firms_and_cities_does_not_mislead():
    rng = Random(0)
    for _ in range(300):
        s = Shipment("CLM-1", tuple(rng.randrange(10**6) for _ in range(32)), False, False, 0.5)
        assert match(f"Did {s.shipper} check the {s.goods} in {s.origin}?", TOPICS) == "packing"
        assert match(f"Did {s.carrier} stop near {s.destination}?", TOPICS) == "transit"
        assert match(f"Did {s.warehouse} move the {s.goods}?", TOPICS) == "storage"
        assert match(f"How much were the {s.goods} from {s.seller}?", TOPICS) == "value"


def test_every_entry_of_the_vocabulary_finds_its_topic():
    votes = tomli.loads(VOCABULARY_FILE.read_text(encoding="utf-8"))["votes"]
    for topic in ALL_TOPICS:
        for entry in " ".join(votes[topic].values()).split():
            for words in product(*(place.split("/") for place in entry.split("_"))):
                assert match(f"Was the cargo {' '.join(words)}", [topic]) == topic, words
