"""Folding an adapter into its model, for servers that know nothing of adapters."""

import logging
from pathlib import Path

from peft import PeftModel

from claimcourt.agents.local import model as models
from claimcourt.agents.local.adapter_info import ADAPTER_INFO, AdapterInfo, read_adapter_info
from claimcourt.agents.local.provenance import Provenance
from claimcourt.agents.local.template import without_thinking
from claimcourt.errors import ClaimcourtError
from claimcourt.saving import staged


def merge(folder: Path, out: Path) -> AdapterInfo:
    info = read_adapter_info(folder)
    if info is None or not models.is_adapter(str(folder)):
        raise ClaimcourtError(f"{folder} is not a folder that `claimcourt train` wrote.")
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise ClaimcourtError(f"{out} is not an empty folder; choose a new --out.")
    base, tokenizer = models.load_base(str(folder), qlora=info.qlora)
    if info.mode == "free" and not Provenance(folder, info).learned_while_thinking:
        tokenizer = without_thinking(tokenizer)
    if info.qlora:
        # The adapter was fitted to the rounded weights. They are widened first, or the sum would be rounded.
        logging.getLogger("transformers.integrations.bitsandbytes").setLevel(logging.ERROR)
        base = base.dequantize()
    with staged(out) as draft:  # half a model would pass for a user's files when the command is repeated
        PeftModel.from_pretrained(base, str(folder)).merge_and_unload().save_pretrained(draft)
        tokenizer.save_pretrained(draft)
        (draft / ADAPTER_INFO).write_text(info.model_copy(update={"qlora": False}).model_dump_json(indent=2))
        for path in list(draft.iterdir()):
            path.replace(out / path.name)
    return info
