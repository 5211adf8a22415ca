"""Loading a model, with or without an adapter, in the number format that suits the processor."""

from pathlib import Path
from typing import Any

import transformers
from peft import PeftConfig, PeftModel
from transformers import AutoModelForCausalLM, AutoTokenizer, BitsAndBytesConfig

from claimcourt.agents.local.device import best_device, best_dtype
from claimcourt.agents.local.quiet import mute
from claimcourt.errors import ClaimcourtError, needs_extra, quoted


def is_adapter(name: str) -> bool:
    return (Path(name) / "adapter_config.json").is_file()


def body_of(model: Any) -> Any:
    """The stack of blocks that reads text, without the adapter's wrapper or the output layer."""
    body = (model.get_base_model() if hasattr(model, "peft_config") else model).base_model
    return getattr(body, "language_model", body)


def load(name: str, *, qlora: bool = False, trainable: bool = False) -> tuple[Any, Any]:
    """The model and tokenizer of a hub name, a model folder or an adapter folder."""
    model, tokenizer = load_base(name, qlora=qlora)
    if is_adapter(name):
        model = PeftModel.from_pretrained(model, name, is_trainable=trainable)
    return model.eval(), tokenizer


def load_base(name: str, *, qlora: bool = False) -> tuple[Any, Any]:
    """As `load`, but of an adapter folder it gives the model under the adapter."""
    transformers.logging.disable_progress_bar()
    if best_device().type != "cuda":  # the kernels that it recommends are for CUDA
        mute("transformers.integrations.hub_kernels", "falling back to its reference PyTorch implementation")
    base = PeftConfig.from_pretrained(name).base_model_name_or_path if is_adapter(name) else name
    if Path(base).is_dir():
        base = str(Path(base).resolve())  # an adapter records it, and is opened from other folders
    dtype, quantization = best_dtype(), None
    if qlora:
        with needs_extra("qlora"):
            from bitsandbytes.nn import Linear4bit
        quantization = BitsAndBytesConfig(
            load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=dtype
        )
    try:
        model = AutoModelForCausalLM.from_pretrained(
            base, dtype=dtype, device_map=best_device(), quantization_config=quantization
        )
        tokenizer = AutoTokenizer.from_pretrained(base)
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
        where = "" if Path(base).is_dir() else "there is no such folder, and as a name on the hub: "
        raise ClaimcourtError(f"Cannot load the model {quoted(base)}: {where}{cause}.") from error
    if qlora:
        # With AVX512-BF16, a layer repacks itself when it first plays, and cannot be trained through after.
        for layer in model.modules():
            if isinstance(layer, Linear4bit):
                layer.support_avx512bf16_for_cpu = False
    return model, tokenizer
