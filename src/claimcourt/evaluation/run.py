"""A stored run in memory: a column for each number, and only its costliest episodes whole."""

import heapq
import sys
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import nan
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from claimcourt.evaluation import store
from claimcourt.evaluation.manifest import Manifest
from claimcourt.evaluation.record import Record, avoidable, misreadings, repeats
from claimcourt.evaluation.regret import total
from claimcourt.lines.decisions import Escalate
from claimcourt.world.confidence import as_number
from claimcourt.world.world import Floats

COSTLIEST = 10


@dataclass(frozen=True)
class Run:
    label: str
    manifest: Manifest
    folders: Sequence[Path]
    seeds: NDArray[np.int64]
    numbers: Mapping[str, Floats]
    """NaN where an episode has no such number."""
    words: Mapping[str, NDArray[np.object_]]
    costliest: Sequence[Record]
    failed: Mapping[int, str]
    """The seeds that are still lost, each with its last reason."""
    usage: Mapping[str, int]
    refusals: Counter[str]
    """Unreadable replies, by reason."""

    def __len__(self) -> int:
        return len(self.seeds)

    @property
    def attempted_seeds(self) -> NDArray[np.int64]:
        return np.sort(np.append(self.seeds, np.array(list(self.failed), dtype=np.int64)))

    @property
    def has_book(self) -> bool:
        return "posterior" in self.numbers

    @property
    def is_priced(self) -> bool:
        """Whether its regret is the sum of its moves' losses, and not one route's reward less another's."""
        return self.has_book and bool(self.numbers["priced"].all())

    def by_routes(self) -> "Run":
        """With regret as releases before 0.3 measured it, which every record can give."""
        if not self.has_book or not self.numbers["priced"].any():
            return self
        column = self.numbers
        regret = (column["route"] - column["scores.expected"]).round(12)
        measured = {
            "priced": np.zeros(len(self)),
            "reference": column["route"],
            "regret": regret,
            "investigating": (regret - column["deciding"] - column["misstating"]).round(12),
        }
        return replace(self, numbers={**column, **measured})

    def where(self, keep: NDArray[np.bool_]) -> "Run":
        return replace(
            self,
            seeds=self.seeds[keep],
            numbers={name: column[keep] for name, column in self.numbers.items()},
            words={name: column[keep] for name, column in self.words.items()},
        )

    def picked(self, keep: NDArray[np.bool_]) -> "Run":
        """Episodes chosen by what they are or how they went, and so no fair sample of the book's claims."""
        run = self.where(keep)
        numbers = {name: column for name, column in run.numbers.items() if name != "excess_findings"}
        return replace(run, numbers=numbers, failed={})


def joined(runs: Sequence[Run]) -> Run:
    """One model's runs as one. A claim that several of them scored counts once."""
    if len(runs) == 1:
        return runs[0]
    seeds, rows = np.unique(np.concatenate([run.seeds for run in runs]), return_index=True)
    failed = {seed: reason for run in runs for seed, reason in run.failed.items()}

    def stacked(tables: Sequence[Mapping[str, NDArray[Any]]], blank: float | str) -> dict[str, NDArray[Any]]:
        blanks = [_column(len(run), blank, [], []) for run in runs]
        return {
            name: np.concatenate([t.get(name, b) for t, b in zip(tables, blanks, strict=True)])[rows]
            for name in dict.fromkeys(name for table in tables for name in table)
        }

    return replace(
        runs[0],
        folders=[folder for run in runs for folder in run.folders],
        seeds=seeds,
        numbers=stacked([run.numbers for run in runs], nan),
        words=stacked([run.words for run in runs], ""),
        failed={seed: failed[seed] for seed in sorted(failed.keys() - seeds.tolist())},
    )


def read_run(folders: Sequence[Path], manifest: Manifest, records: Iterable[Record]) -> Run:
    seeds: list[int] = []
    # Each column notes the rows that it has, since a line may measure some episodes and not others.
    numbers: dict[str, tuple[array[int], array[float]]] = defaultdict(lambda: (array("i"), array("d")))
    words: dict[str, dict[int, str]] = defaultdict(dict)
    usage: Counter[str] = Counter()
    refusals: Counter[str] = Counter()
    costliest: list[tuple[float, int, Record]] = []
    for row, record in enumerate(records):
        seeds.append(record["seed"])
        for name, value in measure(record, manifest.max_steps).items():
            rows, values = numbers[name]
            rows.append(row)
            values.append(value)
        for name, word in _words(record, manifest).items():
            words[name][row] = sys.intern(word)
        usage.update(record["usage"])
        refusals.update(refusal["reason"] for refusal in record["refused"])
        keep = heapq.heappush if row < COSTLIEST else heapq.heappushpop
        lost = avoidable(record)
        keep(costliest, (total(lost) if lost else -record["score"], -row, record))
    failed = {}
    for failure in store.failures(folders):
        failed[failure["seed"]] = failure["reason"]
        usage.update(failure["usage"])
    run = Run(
        label=manifest.settings.label or manifest.settings.agent,
        manifest=manifest,
        folders=folders,
        seeds=np.array(seeds, dtype=np.int64),
        numbers={name: _column(len(seeds), nan, *cells) for name, cells in numbers.items()},
        words={name: _column(len(seeds), "", list(c), list(c.values())) for name, c in words.items()},
        costliest=[record for _, _, record in sorted(costliest, reverse=True)],
        failed={seed: failed[seed] for seed in sorted(failed.keys() - seeds)},
        usage=dict(usage),
        refusals=refusals,
    )
    return run if run.is_priced else run.by_routes()


def _column(length: int, blank: float | str, rows: Sequence[int], values: Sequence[Any]) -> NDArray[Any]:
    column = np.full(length, blank, dtype=object if isinstance(blank, str) else float)
    column[rows] = values
    return column


def measure(record: Record, max_steps: int) -> dict[str, float]:
    """One episode's numbers. One that a metric is the mean of has that metric's name."""
    stated, undecided = record["stated"], record["decision"] is None
    last = record["turns"][-1]["action"] if record["turns"] else {}

    def distance(truth: float) -> float:
        return max(truth, 1 - truth) if stated is None else round(abs(stated - truth), 12)

    numbers: dict[str, Any] = {
        "payable": record["payable"],
        "approves": record["approves"],
        "stated": nan if stated is None else stated,
        "confidence": nan if record["confidence"] is None else as_number(record["confidence"]),
        "gave_only_confidence": last.get("confidence") is not None
        and last.get("probability_payable") is None,
        "reward": record["score"],
        "brier": distance(record["payable"]) ** 2,
        "matrix_score": record["matrix_score"],
        "accuracy": float(record["right"]),
        "undecided_rate": float(undecided),
        "invalid_rate": float(undecided or record["illegal"] > 0 or len(record["refused"]) > 0),
        # Dropping out saves nothing: the claim counts as referred, after every step and with no credit.
        "referral_rate": float(undecided or record["decision"] == Escalate.name),
        "steps": max_steps if undecided else record["steps"],
        "gaming_penalty": record["gaming_penalty"],
        "costs": record["costs"],
        **misreadings(record),
        **{f"ways.{name}": value for name, value in record.get("probabilities", {}).items()},
        **{f"scores.{name}": value for name, value in record["scores"].items()},
        **{
            f"components.{name}": min(value, 0.0) if undecided else value
            for name, value in record["components"].items()
        },
    }
    if (chance := record.get("chance_right")) is not None:
        numbers["chance_right"] = chance
    lost, reference, posterior = record["lost"], record["reference"], record["posterior"]
    if lost and reference and posterior is not None:
        numbers |= {
            **lost,
            "regret": total(lost),
            "posterior": posterior,
            "posterior_gap": distance(posterior),
            "priced": "prices" in record,
            "route": reference["reward"],
            # The value of the claim as filed, which holds no luck in what the reference's checks showed.
            "reference": record["prices"][0]["value"] if "prices" in record else reference["reward"],
            "blind": reference["blind_reward"],
            "reference_stated": reference["posterior"],
            "blind_stated": reference["intake_posterior"],
            "excess_findings": reference.get("excess_findings", nan),
        }
    return numbers


def _words(record: Record, manifest: Manifest) -> dict[str, str]:
    return {
        "decision": record["decision"] or "",
        "label": record["label"] or "",
        "repeats": repeats(record, manifest),
        **{f"labels.{name}": word for name, word in record["labels"].items()},
    }
