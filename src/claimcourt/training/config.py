"""TRL's `GRPOConfig` for a recipe, with the user's own settings on top."""

import re
from collections.abc import Mapping
from dataclasses import fields
from difflib import get_close_matches
from typing import Annotated, Any, Literal

import torch
from pydantic import ConfigDict, Field, NonNegativeInt, PositiveInt, create_model
from transformers import get_scheduler
from trl import GRPOConfig

from claimcourt.agents.local.device import best_device
from claimcourt.errors import ClaimcourtError, quoted
from claimcourt.inputs import validated
from claimcourt.training.recipe import Recipe

_SUBJECT = "Bad GRPO setting"
_TYPES: dict[str, Any] = {field.name: field.type for field in fields(GRPOConfig) if field.init} | {
    # TRL looks at these only in its first update, when the imitation has been paid for.
    "loss_type": Literal["grpo", "bnpo", "dr_grpo", "dapo", "cispo", "sapo", "luspo", "vespo"],
    "top_k": NonNegativeInt,
    "top_p": Annotated[float, Field(gt=0, le=1)],
    "min_p": Annotated[float, Field(ge=0, le=1)] | None,
    "num_iterations": PositiveInt,
    "importance_sampling_level": Literal["token", "sequence"],
    "scale_rewards": Literal["group", "batch", "none", True, False],
    "multi_objective_aggregation": Literal["sum_then_normalize", "normalize_then_sum"],
    "lr_scheduler_type": Literal[
        "linear", "cosine", "cosine_with_restarts", "cosine_with_min_lr", "polynomial", "constant",
        "constant_with_warmup", "inverse_sqrt", "warmup_stable_decay",
    ],
}  # fmt: skip
_INAPPLICABLE = {
    r"max_steps|num_train_epochs": "--episodes or --minutes ends a run",
    r"seed|data_seed|shuffle_dataset": "--seed deals the claims",
    r"output_dir|save_.*|.*checkpoint|.*hub.*|.*best_model.*|logging_.*": "a run saves and logs by itself",
    r".*eval.*": "a run is evaluated before and after",
    r"model_init_kwargs|trust_remote_code|use_cpu|fsdp.*|deepspeed|sync_ref_model|ref_model_.*": (
        "claimcourt loads the model, and trains an adapter on it"
    ),
    r".*vllm.*|.*transformers_.*|generation_kwargs|chat_template_kwargs|cache_impl.*|max_tool_.*": (
        "claimcourt plays the episodes, and TRL generates nothing"
    ),
    r"repetition_penalty": "it would also fall on the words that the model is shown",
    r"mask_truncated_completions": "an episode does not end in an end-of-text token, so all would be masked",
}
"""What would be ignored without a word, or would break the run, and why."""
_OF_OPTIM = r"adam_.*|weight_decay|optim_.*"
_OF_THE_PASS = (
    r".*_checkpointing|bf16|fp16|torch_compile.*|use_liger_kernel|neftune_.*|router_aux_.*|cast_lm_head.*"
)
_OF_SCHEDULE = ("lr_scheduler_type", "lr_scheduler_kwargs", "warmup_steps")


def configure(recipe: Recipe, groups: int, batch: int, **overrides: Any) -> GRPOConfig:
    """For this process's `groups`, in equal rounds that fit in `batch`.

    Group advantages take one step on all their episodes. Exact ones take `generations` steps of `groups`.
    """
    own, exact = _checked(recipe.grpo), recipe.advantages == "exact"
    generations = own.get("num_generations", recipe.generations)
    size = 1 if exact else generations
    at_once = max((n for n in range(1, groups + 1) if groups % n == 0 and n * size <= batch), default=1)
    rounds = groups // at_once
    # Some settings reuse an update's episodes or normalise over them, so TRL must sample them together.
    sampled = rounds * generations if exact else None if own else 1
    settings = {
        "per_device_train_batch_size": at_once * size,
        "gradient_accumulation_steps": rounds,
        "steps_per_generation": None if "generation_batch_size" in own else sampled,
        "num_generations": generations,
        "temperature": 1.0 if exact else recipe.temperature,
        "scale_rewards": "group" if recipe.scale_rewards else "none",
        # A sum over an episode's moves with a constant divisor, so that length earns nothing by itself.
        "loss_type": "dr_grpo",
        "max_completion_length": 1,
        "beta": 0.0,
        "learning_rate": recipe.grpo_rate,
        "lr_scheduler_type": "linear" if own.keys() & _OF_SCHEDULE else "constant",
        "max_steps": 10**9,  # the caller's budget ends the run
        "shuffle_dataset": False,
        "seed": recipe.seed,
        "use_cpu": best_device().type == "cpu",
        "dataloader_pin_memory": False,  # it loads no tensors, and on Apple's GPU would warn
        "router_aux_loss_coef": 0.0,  # a mixture of experts would otherwise need TRL's own pass
        "bf16": False,  # the weights are already in the format that suits the processor
        "activation_checkpointing": False,
        "disable_dropout": True,
        "ddp_find_unused_parameters": False,
        "logging_steps": 1,
        "save_strategy": "no",
        "report_to": "none",
        "disable_tqdm": True,
    }
    try:
        config = GRPOConfig(**settings | own | overrides)
        scheduled_share(recipe, config, 0, 0.0)
    except (ValueError, TypeError, ZeroDivisionError) as error:
        raise ClaimcourtError(f"{_SUBJECT}: {str(error).partition('. ')[0].rstrip('.')}.") from error
    config._n_gpu = min(config.n_gpu, 1)  # one card a process: TRL refuses DataParallel
    if exact and (name := _of_whole_episodes(recipe, config)):
        raise ClaimcourtError(f"{_SUBJECT}: this {name} needs --advantages group.")
    return config


def needs_trls_pass(recipe: Recipe) -> str | None:
    """A setting that changes how the model is run, which the pass over shared prefixes would not notice."""
    return next((name for name, on in recipe.grpo.items() if on and re.fullmatch(_OF_THE_PASS, name)), None)


def scheduled_share(recipe: Recipe, config: GRPOConfig, done: int, spent: float) -> float | None:
    """Of the peak rate, where the user chose a schedule. `done` steps have `spent` a share of the budget."""
    if recipe.grpo.keys().isdisjoint(_OF_SCHEDULE):
        return None
    steps = round(done / spent) if done and spent > 0 else config.max_steps
    schedule = get_scheduler(
        config.lr_scheduler_type,
        torch.optim.SGD([torch.zeros(1)], config.learning_rate),
        config.get_warmup_steps(steps),
        steps,
        config.lr_scheduler_kwargs,
    )
    return float(schedule.lr_lambdas[0](done))


def _checked(given: Mapping[str, Any]) -> dict[str, Any]:
    for name in given:
        if name not in _TYPES:
            hint = "".join(f"; did you mean {near}?" for near in get_close_matches(name, _TYPES, 1))
            raise ClaimcourtError(f"{_SUBJECT}: GRPOConfig has no {quoted(name)}{hint or '.'}")
        for names, reason in _INAPPLICABLE.items():
            if re.fullmatch(names, name):
                raise ClaimcourtError(f"{_SUBJECT}: {name} does not apply, because {reason}.")
        if re.fullmatch(_OF_OPTIM, name) and "optim" not in given:
            raise ClaimcourtError(f"{_SUBJECT}: {name} needs an optim in Muon's place, such as adamw_torch.")
    types: dict[str, Any] = {name: (_TYPES[name], ...) for name in given}
    rules = ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False)
    return dict(validated(create_model("GRPO", __config__=rules, **types), given, _SUBJECT))


def _of_whole_episodes(recipe: Recipe, config: GRPOConfig) -> str | None:
    """A setting that acts on an episode's one reward or on the tokens that it sampled."""
    acting = {
        **{name: name in recipe.grpo for name in ("epsilon", "epsilon_high", "delta")},
        **{name: name in recipe.grpo and not recipe.temperature for name in ("top_k", "top_p", "min_p")},
        "scale_rewards": config.scale_rewards != "none",
        "multi_objective_aggregation": config.multi_objective_aggregation != "sum_then_normalize",
        "reward_weights": config.reward_weights is not None,
        "importance_sampling_level": config.importance_sampling_level != "token",
        "loss_type": config.loss_type == "vespo",
        "off_policy_mask_threshold": config.off_policy_mask_threshold is not None,
        "top_entropy_quantile": config.top_entropy_quantile < 1,
    }
    return next((name for name, acts in acting.items() if acts), needs_trls_pass(recipe))
