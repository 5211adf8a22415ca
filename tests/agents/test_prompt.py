import json

import pytest
from jsonschema import Draft202012Validator

from claimcourt.agents.conversation import Conversation, plain
from claimcourt.agents.prompt import system_prompt, tool_schemas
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
        action = plain(*episode.read(episode.case.action(choice) | {"confidence": 0.5}))
        name, arguments = action["action_type"], action["parameters"]
        Draft202012Validator(schemas[name]).validate(arguments | {"confidence": 0.5})
        assert ("confidence" in schemas[name]["required"]) == bool(choice.decision)
        (row,) = (row for row in listing if row.startswith(f"- {name} {{"))
        assert all(f'"{argument}"' in row for argument in arguments)
