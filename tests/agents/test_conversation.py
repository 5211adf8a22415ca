import json

import pytest

from claimcourt.agents.conversation import PATIENCE, Conversation
from tests.endpoint import APPROVE
from tests.games import games

CHECK = json.dumps({"action_type": "verify_identity"})


@pytest.mark.parametrize("ending", [[json.dumps(APPROVE)], ["Hm."] * PATIENCE], ids=["decided", "abandoned"])
def test_the_rewards_after_each_reply_add_up_to_the_score(ending):
    (game,) = games([0], reward="training")
    chat, rewards = Conversation(game), []
    for reply in [CHECK, "Hm.", CHECK, *ending]:
        chat.reply(reply)
        rewards.append(game.observation.reward)
    assert rewards[:3] == [-0.05, 0, -0.05]
    assert sum(rewards) == chat.earned == pytest.approx(game.observation.metadata["score"])


def test_what_is_earned_counts_every_call_of_a_reply():
    (game,) = games([0], reward="training")
    chat = Conversation(game, native_tools=True)
    chat.reply("", [{"function": {"name": name}} for name in ("verify_identity", "request_information", "?")])
    assert chat.earned == pytest.approx(-0.1)
