"""The table line: one task, whose claims are the rows of a folder that `claimcourt import` wrote."""

import hashlib
from collections.abc import Sequence
from copy import copy
from functools import cached_property
from pathlib import Path
from string import ascii_uppercase

import polars as pl
from pydantic import Field, create_model

from claimcourt.errors import ClaimcourtError
from claimcourt.lines import decisions
from claimcourt.lines.actions import Name, Tool
from claimcourt.lines.checks import RunCheck, choice
from claimcourt.lines.options import Detail, Options, Scheme, Split
from claimcourt.lines.table.case import TableCase
from claimcourt.lines.table.costs import DECISIONS, Costs
from claimcourt.lines.table.spec import read_spec
from claimcourt.lines.table.store import CLAIM, PAYABLE, ROWS, TEST, read_layout, read_rows
from claimcourt.lines.types import Choice, Line, Task

_SPARE_STEPS = 4


class TableLine(Line):
    """`rows` holds the `train` split and then the `test` split, each already shuffled.

    The task takes the folder's name, unless it is given a `task_id`.
    """

    name = "table"

    def __init__(self, folder: str | Path, task_id: str | None = None) -> None:
        self.folder = Path(folder).resolve()
        self.layout = read_layout(Path(folder))
        self.spec = spec = read_spec(Path(folder), self.layout)
        self.rows = read_rows(self.folder, spec.used)
        self._trains = int((~self.rows[TEST]).sum())
        self.costs = Costs.of(spec, self.rows.head(self._trains))
        self._amounts = self.costs.amounts(self.rows)
        self._data = hashlib.sha256((self.folder / ROWS).read_bytes()).digest()
        steps = len(spec.checks) + _SPARE_STEPS
        task = Task(task_id or self.folder.name, "A claim from an imported table.", steps)
        self.tasks = {task.task_id: task}
        check = create_model(
            "RunCheck",
            __base__=RunCheck,
            __doc__=RunCheck.__doc__,
            check=(Name, Field(examples=list(spec.checks))),
        )
        checks: dict[str, type[Tool]] = {check.name: check} if spec.checks else {}
        self.tools = checks | decisions.TOOLS

    def with_claims(self, claims: pl.DataFrame) -> "TableLine":
        """This line with new claims, whose truth is not known, in place of its `test` split."""
        line = copy(self)
        numbers = pl.int_range(pl.len()) + self.rows.height
        claims = claims.with_columns(**{PAYABLE: pl.lit(False), TEST: pl.lit(True), CLAIM: numbers})
        line.rows = pl.concat([self.rows.head(self._trains), claims], how="diagonal")
        line._amounts = self.costs.amounts(line.rows)
        return line

    def size(self, split: Split) -> int:
        if split == "shift":
            raise ClaimcourtError("An imported table has the splits train and test, and no shift.")
        return self._trains if split == "train" else self.rows.height - self._trains

    def distinct(self, split: Split) -> pl.DataFrame:
        """A split's claims, without their copies."""
        rows = self.rows.slice(self._trains * (split == "test"), self.size(split))
        return rows.unique(CLAIM, keep="first", maintain_order=True)

    def deal(self, options: Options, seed: int) -> TableCase:
        # A table has no more claims to keep private, so a salt only starts the deal at another row.
        start = int(self._opaque(options.salt), 16) if options.salt else 0
        row = (start + seed) % self.size(options.split) + self._trains * (options.split == "test")
        cells = self.rows.row(row, named=True)
        claim_id = f"CLM-{self._opaque(cells[CLAIM])}"
        return TableCase(
            claim_id=claim_id,
            repeats=claim_id,
            payable=cells[PAYABLE],
            ground_truth=(decisions.Approve if cells[PAYABLE] else decisions.Deny).name,
            spec=self.spec,
            costs=self.costs,
            losses=self.costs.losses(self._amounts[row : row + 1])[0].tolist(),
            columns=self.layout.columns,
            brief=options.detail == "brief",
            row=row,
            cells=cells,
        )

    def schemes(self, task: Task) -> tuple[Scheme, ...]:
        return "proper", "matrix", "accuracy", "training"

    def instructions(self, detail: Detail) -> str:
        spec, costs = self.spec, self.costs
        if detail == "brief":
            return "\n".join(["Decide the claim and say how sure you are.", *self._legend()])
        share = self.rows[PAYABLE].head(self._trains).sum() / self._trains
        return "\n".join(
            [
                "Decide this claim as the insurer's own adjusters did, and say how sure you are. "
                f"They paid {share:.0%} of past claims.",
                *self._stakes(),
                "The squared error of your confidence is taken off, so state what you really believe.",
                *(
                    f"The check {check} costs {costs.checks[check]:.15g} and shows {', '.join(names)}."
                    for check, names in spec.checks.items()
                ),
            ]
        )

    def rules(self, detail: Detail) -> str:
        legend = ["Values come without their names, in this order:", *self._legend()]
        return "\n".join([self.instructions("full"), *(legend if detail == "brief" else ())])

    def _legend(self) -> list[str]:
        parts = {"Claim": self.spec.intake, **self.spec.checks}
        return [f"{part}: {'|'.join(names)}" for part, names in parts.items() if names]

    def _stakes(self) -> list[str]:
        costs = self.costs
        if costs.review:
            amount = f"its {costs.amount}" if costs.amount else f"{costs.default_amount:.15g}"
            return [
                f"Approving a claim that is not payable costs {amount}. A person reviews any claim that you "
                f"deny or escalate, which costs {costs.review:.15g}. That much money is one point of reward."
            ]
        return [
            f"{name} earns {-paid:+g} if the claim is payable and {-unpaid:+g} if it is not."
            for name, (unpaid, paid) in sorted(zip(DECISIONS, costs.decisions, strict=True))
        ]

    @cached_property
    def menu(self) -> Sequence[Choice]:
        # A letter is one token, which a name of the user's need not be.
        return (*map(choice, ascii_uppercase, self.spec.checks), *decisions.MENU)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self._data + self.spec.terms.encode()).hexdigest()[:16]

    @property
    def rows_digest(self) -> str:
        """Identifies the import, whatever its spec."""
        return self._data.hex()[:16]

    def _opaque(self, value: object) -> str:
        data = str(value).encode(errors="replace")
        return hashlib.blake2b(data, key=self._data, digest_size=8).hexdigest().upper()
