"""Why a claim has its probability: the few facts that moved it most, in the user's own words."""

import numpy as np
import polars as pl

from claimcourt.lines.table.spec import Spec
from claimcourt.policy.policy import Fact, Played, Policy
from claimcourt.policy.words import Words

MOST_REASONS = 3
_SLIGHT = np.log(1.15)
_LONG, _MOST_CELLS = 40, 4
_UP, _DOWN = "\u00d7", "\u00f7"


def reasons(policy: Policy, played: Played, typed: pl.DataFrame, rows: pl.DataFrame) -> pl.Series:
    """Each fact is followed by what it multiplies, or divides, the odds of an unpayable claim by."""
    facts = list(played.effects)
    effects = np.array([*played.effects.values()]).reshape(len(facts), rows.height).round(6)
    top = np.argsort(-abs(effects), axis=0, kind="stable")[:MOST_REASONS]
    words = {feature.columns[0]: feature for feature in policy.features if isinstance(feature, Words)}
    told = [pl.DataFrame(schema={"row": pl.Int64, "rank": pl.Int64, "text": pl.String})]
    for place, fact in enumerate(facts):
        rank, row = np.nonzero((top == place) & (abs(effects[place]) >= _SLIGHT))
        moved = pl.Series(effects[place, row])
        if _is_delay(policy.spec, fact):
            days = (rows[fact[1]][row] - rows[fact[0]][row]).dt.total_days().cast(pl.String)
            cells = [f"{fact_name(policy.spec, fact)}: " + days.fill_null("not known")]
        else:
            cells = [
                _cell(typed[name][row], rows[name][row], words.get(name), moved > 0)
                for name in fact[:_MOST_CELLS]
            ]
        odds = pl.lit(moved).abs().exp().round_sig_figs(2).cast(pl.String).str.strip_suffix(".0")
        sign = pl.when(moved > 0).then(pl.lit(_UP)).otherwise(pl.lit(_DOWN))
        text = pl.format("{} (risk {}{})", pl.concat_str(cells, separator=", "), sign, odds)
        told.append(pl.select(row=row, rank=rank, text=text))
    ranked = pl.concat(told).sort("row", "rank").group_by("row", maintain_order=True)
    some, texts = ranked.agg(pl.col("text").str.join("; "))
    return pl.Series("reasons", dtype=pl.String).clear(rows.height).scatter(some, texts)


def fact_name(spec: Spec, fact: Fact) -> str:
    return f"Days from {fact[0]} to {fact[1]}" if _is_delay(spec, fact) else ", ".join(fact)


def _is_delay(spec: Spec, fact: Fact) -> bool:
    return len(fact) == 2 and fact not in spec.checks.values()


def _cell(typed: pl.Series, read: pl.Series, words: Words | None, upward: pl.Series) -> pl.Series:
    """A long text gives way to its telling words."""
    text = typed.str.strip_chars().replace("", "empty")
    is_long = text.str.len_chars() > _LONG
    short = text.str.head(_LONG - 3) + "..."
    if words and is_long.any():
        short = ("the words " + words.telling(read, upward)).fill_null(short)
    return f"{typed.name}: " + short.zip_with(is_long, text)
