import json

import pytest
from jsonschema import Draft202012Validator

from claimcourt.agents.conversation import Conversation
from claimcourt.agents.prompt import LAST_STEP, system_prompt, tool_schemas
from claimcourt.env.catalog import Catalog
from claimcourt.evaluation.dealer import Dealer

CATALOG = Catalog()


@pytest.mark.parametrize("native_tools", [False, True])
@pytest.mark.parametrize("task", CATALOG)
def test_a_model_is_never_shown_the_task_or_its_step_limit(task, native_tools):
    game = Dealer.of(task=task).game(0)
    line, limit = game.episode.line, game.episode.task.max_steps
    conversation = Conversation(game, native_tools=native_tools)
    conversation.reply("Which task is this?")
    conversation.reply('{"action_type": "help"}')
    shown = json.dumps([conversation.messages, tool_schemas(line)])
    assert task not in shown
    assert not any(f"{limit} {unit}" in shown for unit in ("steps", "turns", "actions"))


@pytest.mark.parametrize("task", ["docket", "freight_docket"])
def test_every_move_of_the_menu_fits_the_schema_and_the_listing_that_a_model_gets(task):
    episode = Dealer.of(task=task).game(0).episode
    schemas = {
        tool["function"]["name"]: tool["function"]["parameters"] for tool in tool_schemas(episode.line)
    }
    assert "$ref" not in json.dumps(schemas)
    listing = system_prompt(episode.line, "full").splitlines()
    for choice in episode.line.menu:
        action = episode.read(episode.case.action(choice) | {"confidence": 0.5}).plain()
        name, arguments = action["action_type"], action["parameters"]
        Draft202012Validator(schemas[name]).validate(arguments | {"probability_payable": 0.5})
        assert ("probability_payable" in schemas[name]["required"]) == bool(choice.decision)
        (row,) = (row for row in listing if row.startswith(f"- {name} {{"))
        assert all(f'"{argument}"' in row for argument in arguments)
        assert ('{"probability_payable": number' in row) == bool(choice.decision)


@pytest.mark.parametrize("native_tools", [False, True])
@pytest.mark.parametrize(
    ("task", "rules"),
    [
        (
            "docket",
            ["approve_claim: payable +1", "A check costs 0.015", "DOC-001 (form)", "DOC-004 (record)"],
        ),
        ("freight_docket", ["0.2 for a payout within 10%", "100 / 0 / 0 | 75%", "Critical documents: "]),
    ],
)
def test_a_brief_chat_tells_the_rules_that_it_is_scored_on(task, rules, native_tools):
    prompt = system_prompt(CATALOG[task], "brief", native_tools=native_tools)
    assert [rule for rule in rules if rule not in prompt] == []


@pytest.mark.parametrize("task", ["docket", "clean_claim", "freight_docket"])
def test_a_model_that_repeats_a_check_is_warned_once_and_can_still_decide(task):
    game = Dealer.of(task=task).game(0)
    chat, menu, action = Conversation(game), game.episode.line.menu, game.episode.case.action
    told = [chat.reply(json.dumps(action(menu[0])))[0] for _ in range(game.episode.task.max_steps - 1)]
    assert {message["content"] for message in told[1:-1]} == {"Nothing new."}
    assert told[-1]["content"] == f"Nothing new.\n\n{LAST_STEP}"
    (end,) = chat.reply(json.dumps(action(menu[-1]) | {"confidence": 0.5}))
    assert game.observation.status == "decided" and end["content"] == "Decision recorded."
