"""Folding an adapter into its model, for servers that know nothing of adapters."""

from pathlib import Path

from claimcourt.agents.local import model as models
from claimcourt.agents.local.card import CARD, Card, read_card
from claimcourt.errors import ClaimcourtError


def merge(folder: Path, out: Path) -> Card:
    card = read_card(folder)
    if card is None or not models.is_adapter(str(folder)):
        raise ClaimcourtError(f"{folder} is not a folder that `claimcourt train` wrote.")
    if out.exists() and any(out.iterdir()):
        raise ClaimcourtError(f"{out} is not empty; choose a new --out.")
    model, tokenizer = models.load(str(folder))
    model.merge_and_unload().save_pretrained(out)
    tokenizer.save_pretrained(out)
    (out / CARD).write_text(card.model_copy(update={"qlora": False}).model_dump_json(indent=2))
    return card
