import json
import re
from math import isfinite

import pytest
import torch
import trl
from datasets import Dataset
from tokenizers.pre_tokenizers import ByteLevel
from transformers import Qwen2Config, Qwen2ForCausalLM, Qwen2Tokenizer
from transformers.utils import get_json_schema
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer
from trl.chat_template_utils import qwen2_5_chat_template
from trl.data_utils import is_conversational

from claimcourt import Env
from claimcourt.agents.prompt import tool_schemas
from claimcourt.agents.registry import load_agent
from claimcourt.env.catalog import Catalog
from claimcourt.evaluation.dealer import Dealer
from claimcourt.evaluation.export import CLAIMS, DEMONSTRATIONS, export
from claimcourt.integrations.trl import grpo_environment
from tests.integrations.examples import examples

QUIET = {
    "max_steps": 1,
    "report_to": [],
    "save_strategy": "no",
    "use_cpu": True,
    "bf16": False,
    "logging_steps": 1,
}


def call(name, **arguments):
    return f"<tool_call>\n{json.dumps({'name': name, 'arguments': arguments})}\n</tool_call><|im_end|>"


@pytest.fixture
def tokenizer():
    """Qwen's chat template over bytes, with a few words so that the prompts stay short."""
    vocabulary = {byte: i for i, byte in enumerate(sorted(ByteLevel.alphabet()))}
    tokenizer = Qwen2Tokenizer(vocab=vocabulary, merges=[], eos_token="<|im_end|>")
    tokenizer.add_tokens(
        [
            "<|im_start|>",
            "<tool_call>",
            "</tool_call>",
            *Catalog()["docket"].rules("brief").splitlines(),
        ]
    )
    tokenizer.add_tokens(
        ['{"type": "function", "function": {"name": ', '"parameters": {"type": "object", "properties": ']
    )
    tokenizer.chat_template = qwen2_5_chat_template
    return tokenizer


@pytest.fixture
def model(tokenizer):
    torch.manual_seed(0)
    shape = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1, "num_key_value_heads": 1}
    return Qwen2ForCausalLM(Qwen2Config(vocab_size=len(tokenizer), num_hidden_layers=1, **shape))


@pytest.mark.parametrize("task", ["docket", "freight_docket"])
def test_transformers_reads_each_tool_from_its_docstring(task):
    court = grpo_environment(task=task, episodes=1)[1]()
    for tool in tool_schemas(Catalog()[task]):
        ours = tool["function"]
        theirs = get_json_schema(getattr(court, ours["name"]))["function"]
        assert theirs["description"] == ours["description"]
        assert theirs["parameters"].get("required", []) == ours["parameters"]["required"]
        for name, field in ours["parameters"]["properties"].items():
            read = theirs["parameters"]["properties"][name]
            assert read["type"] == field["type"]
            assert all(part in read["description"] for part in field.get("properties", ()))


def test_a_grpo_step_learns_from_the_episodes_scores(tmp_path, model, tokenizer):
    dataset, factory = grpo_environment(episodes=1, detail="brief")
    arguments = GRPOConfig(
        tmp_path,
        num_generations=2,
        per_device_train_batch_size=2,
        scale_rewards="none",
        learning_rate=0.1,
        **QUIET,
    )
    trainer = GRPOTrainer(
        model, args=arguments, train_dataset=dataset, environment_factory=factory, processing_class=tokenizer
    )
    # A random model never calls a tool, so its sampling is scripted. The rest of the step is TRL's own.
    turns = iter(
        [
            [call("verify_identity"), "No.<|im_end|>"],
            [call("approve_claim", confidence=0.7)],
            ["Done.<|im_end|>"],
        ]
    )
    prompts = []

    def generate(input_ids, **_):
        prompts.append(tokenizer.decode(input_ids[0]))
        said = tokenizer(next(turns), padding=True, padding_side="right", return_tensors="pt").input_ids
        return torch.cat([input_ids, said], dim=1)

    model.generate = generate
    before = model.lm_head.weight.clone()
    trainer.train()

    env = Env()
    intake = env.reset(seed=dataset[0]["seed"], detail="brief", reward="expected").message
    checked = env.step({"action_type": "verify_identity"}).message
    score = env.step({"action_type": "approve_claim", "confidence": 0.7}).metadata["score"]
    undecided = trainer.environments[1].get_reward()
    assert [court.get_reward() for court in trainer.environments] == [score, undecided]
    assert undecided < min(score, -1)
    assert trainer.state.log_history[0]["reward"] == pytest.approx((score + undecided) / 2)
    assert intake in prompts[0] and checked in prompts[1] and "docket" not in prompts[-1]
    assert not torch.equal(before, model.lm_head.weight)


@pytest.mark.parametrize(
    ("task", "native_tools"), [("docket", False), ("docket", True), ("freight_docket", True)]
)
def test_datasets_loads_an_export_and_trl_trains_on_it(tmp_path, model, tokenizer, task, native_tools):
    export(
        load_agent("reference"),
        Dealer.of(task=task, episodes=4, detail="brief"),
        tmp_path,
        native_tools=native_tools,
    )
    claims, demonstrations = (
        Dataset.from_json(str(tmp_path / name), cache_dir=str(tmp_path / "cache"))
        for name in (CLAIMS, DEMONSTRATIONS)
    )
    assert is_conversational(claims[0])
    written = map(json.loads, (tmp_path / DEMONSTRATIONS).read_bytes().splitlines())
    arguments = SFTConfig(tmp_path, per_device_train_batch_size=1, max_length=None, **QUIET)
    trainer = SFTTrainer(model, arguments, train_dataset=demonstrations, processing_class=tokenizer)
    for row, ids in zip(written, trainer.train_dataset["input_ids"], strict=True):
        chat = tokenizer.apply_chat_template(row["messages"], tools=row.get("tools"), tokenize=False)
        # `datasets` reads some numbers in tool calls one bit off: 0.57 as 0.5700000000000001.
        assert re.sub(r"\d+\.\d{12,}", lambda n: str(round(float(n[0]), 9)), tokenizer.decode(ids)) == chat
    assert isfinite(trainer.train().training_loss)


def test_the_manuals_example_runs_with_a_tiny_model_under_qwens_name(tmp_path, monkeypatch, model, tokenizer):
    monkeypatch.chdir(tmp_path)
    model.save_pretrained("Qwen/Qwen2.5-0.5B-Instruct")
    tokenizer.save_pretrained("Qwen/Qwen2.5-0.5B-Instruct")
    small = QUIET | {"max_completion_length": 4, "num_generations": 2, "per_device_train_batch_size": 2}
    monkeypatch.setattr(trl, "GRPOConfig", lambda *folder, **given: GRPOConfig(*folder, **given | small))
    exec("\n".join(examples("TRL")), names := {})
    assert names["trainer"].state.log_history[0]["reward"] == pytest.approx(-1.5)  # it never decides
