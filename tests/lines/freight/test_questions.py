import pytest

from claimcourt.lines.freight.fixed import fixed_files
from tests.lines.freight.desk import ask, start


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
