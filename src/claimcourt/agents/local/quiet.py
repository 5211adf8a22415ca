"""What libraries say in a healthy run, and no user need act on. All their other warnings still show."""

import logging
import warnings
from functools import cache


@cache
def mute(logger: str, words: str) -> None:
    logging.getLogger(logger).addFilter(lambda record: words not in record.getMessage())


def mute_strays() -> None:
    mute("bitsandbytes.backends.cpu.ops", "Failed to load CPU gemm_4bit_forward")  # said on import
    mute("huggingface_hub.utils._http", "sending unauthenticated requests")
    mute("transformers.trainer_utils", "tokenizer has new PAD/BOS/EOS tokens")  # of `generate`, never called
    warnings.filterwarnings("ignore", "Found an incompatible version of torchao")  # Colab's, and unused here
    warnings.filterwarnings("ignore", "fan_in_fan_out is set to False")  # PEFT then sets it, for GPT-2
