"""How many tokens a reference episode takes in `full` detail, as a chat model sees it. Target: 1,500."""

import json
from statistics import mean

from transformers import AutoTokenizer

from claimcourt import Env
from claimcourt.agents.baselines import Scripted, reference
from claimcourt.agents.conversation import opening
from claimcourt.agents.game import Game
from claimcourt.lines.options import Options

TOKENIZER, CLAIMS = "HuggingFaceTB/SmolLM2-135M-Instruct", 1000


def main() -> None:
    tokenizer, env = AutoTokenizer.from_pretrained(TOKENIZER), Env()
    games = (Game(env.start(Options(seed=seed, split="test"))) for seed in range(CLAIMS))
    whole = []
    for game in Scripted(reference).play(games):
        messages = opening(game)
        for turn in game.turns:
            messages.append({"role": "assistant", "content": json.dumps(turn.action)})
            messages.append({"role": "user", "content": turn.message})
        whole.append(len(tokenizer.apply_chat_template(messages, return_dict=False)))
    system = len(tokenizer.apply_chat_template(messages[:1], return_dict=False))
    print(f"system prompt, the same for every claim: {system}")
    print(f"with the system prompt: {mean(whole):.0f} (longest {max(whole)})")
    print(f"transcript: {mean(whole) - system:.0f}")


if __name__ == "__main__":
    main()
