"""A whole line of business from a book and a few sentences."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from claimcourt.errors import ClaimcourtError, unknown
from claimcourt.lines import decisions
from claimcourt.lines.actions import Tool
from claimcourt.lines.booked import BookedLine
from claimcourt.lines.checks import RunCheck, choice
from claimcourt.lines.observation import Observation
from claimcourt.lines.options import Detail, Options, Scheme
from claimcourt.lines.types import Case, Choice, Settlement, StepResult, Task, illegal
from claimcourt.world.book import Book, read_book
from claimcourt.world.plan import Plan
from claimcourt.world.sampling import Sampler, draws
from claimcourt.world.world import World

NOTHING_NEW = "Nothing new."

Wordings = tuple[list[str], ...]
"""The ways to tell a finding at each level, such as absent and present. `brief` uses the first of each."""


@dataclass(eq=False, kw_only=True)
class SimpleCase(Case):
    plan: Plan
    cause: int
    sentences: Sequence[str]
    """One for each finding, told when it is first seen."""

    def intake(self) -> str:
        return " ".join(self.sentences[i] for i in self.plan.world.seen(0)) or "A claim."

    def play(self, call: Tool, reasoning: str) -> StepResult:
        assert isinstance(call, RunCheck), "the line has no other tool that does not decide"
        world = self.plan.world
        if call.check not in world.opens:
            return illegal(unknown("check", call.check, world.checks))
        before = world.seen(self.opened)
        self.opened |= world.opens[call.check]
        news = [self.sentences[i] for i in world.seen(self.opened) if i not in before]
        return StepResult(" ".join(news) or NOTHING_NEW, world.costs[call.check])

    def settle(self, call: Tool | None, reasoning: str) -> Settlement:
        return decisions.settle(self.plan.world.book, self.cause, self.ground_truth, call)

    def observe(self, fields: dict[str, Any]) -> Observation:
        return Observation(**fields)

    def truths(self) -> list[str]:
        book = self.plan.world.book
        return [_best_paid(book, cause) for cause in range(len(book.causes))]

    def labels(self) -> dict[str, str]:
        return {"cause": self.plan.world.causes[self.cause]}


def _best_paid(book: Book, cause: int) -> str:
    return max(book.decisions, key=lambda name: book.decisions[name].payoff[cause])


class SimpleLine(BookedLine):
    """Give a subclass a `name`, a `shipped_book`, a `job` and `wordings`. Its one task has its name."""

    job: ClassVar[str]
    """A sentence that tells the model what it is deciding."""
    wordings: ClassVar[Mapping[str, Wordings]]
    outcomes: ClassVar[tuple[str, str] | None] = None
    """What it is to be payable here, and not to be: "the loan will be repaid", "it will not be repaid"."""

    def __init__(self, book: Book | None = None) -> None:
        for needed in ("name", "shipped_book", "job", "wordings"):
            if not hasattr(self, needed):
                raise ClaimcourtError(f"{type(self).__name__} needs a `{needed}`, as every SimpleLine does.")
        super().__init__(book)
        book = self.book
        for name, finding in book.findings.items():
            ways, levels = self.wordings.get(name, ()), finding.levels
            if len(ways) != len(levels) or not all(isinstance(way, list) and way for way in ways):
                raise ClaimcourtError(
                    f"The wordings of {name} must be a list of sentences for each of: {', '.join(levels)}."
                )
        check_decisions(book)
        if taken := book.checks.keys() & {entry.words[0] for entry in decisions.MENU}:
            raise ClaimcourtError(f"checks.{min(taken)} needs another name: that one is a decision's.")
        checks = len(book.checks) if book.max_checks is None else book.max_checks
        self.tasks = {self.name: Task(self.name, self.job, checks + 1)}
        self.tools = {RunCheck.name: RunCheck} | {name: self._decision(name) for name in book.decisions}
        self._samplers: dict[World, Sampler] = {}

    def _decision(self, name: str) -> type[Tool]:
        tool = decisions.TOOLS[name]
        if self.outcomes is None:
            return tool
        event = self.outcomes[tool is not decisions.Approve]
        told = f"{tool.__name__}. Confidence is the probability that {event}."
        return type(tool.__name__, (tool,), {"__doc__": told, "__module__": __name__})

    def deal(self, options: Options, seed: int) -> SimpleCase:
        plan, key = self.plan(options.split), options.key(seed)
        world, drawn = plan.world, draws(key, b"wording")
        if world not in self._samplers:
            self._samplers[world] = Sampler(world)
        findings, cause = self._samplers[world].deal(key)
        ways = [self.wordings[name][level] for name, level in zip(world.positions, findings, strict=True)]
        return SimpleCase(
            claim_id="CLM-{:04X}{:04X}{:04X}".format(*drawn[-3:]),
            payable=world.payable[cause],
            ground_truth=_best_paid(self.book, cause),
            plan=plan,
            findings=findings,
            cause=cause,
            sentences=[w[0 if options.detail == "brief" else drawn[i] % len(w)] for i, w in enumerate(ways)],
        )

    def schemes(self, task: Task) -> tuple[Scheme, ...]:
        return "proper", "expected", "matrix", "accuracy"

    def instructions(self, detail: Detail) -> str:
        checks = ", ".join(f"{name} ({check.cost:g})" for name, check in self.book.checks.items())
        payoffs = "\n".join(f"{name}: {list(d.payoff)}" for name, d in self.book.decisions.items())
        if detail == "brief":
            return f"{self.job} Checks: {', '.join(self.book.checks)}."
        return (
            f"{self.job}\nYour score is the payoff, less the squared error of your confidence, less the cost "
            f"of your checks: {checks}.\nPayoffs where the truth is {', '.join(self.book.causes)}:\n{payoffs}"
        )

    @cached_property
    def menu(self) -> Sequence[Choice]:
        endings = (entry for entry in decisions.MENU if entry.decision in self.tools)
        return (*(choice(name, name) for name in self.book.checks), *endings)


def check_decisions(book: Book) -> None:
    """Refuse any but approving, denying and escalating, with no flags."""
    for name, decision in book.decisions.items():
        if name not in decisions.TOOLS or decisions.TOOLS[name].name != name:
            raise ClaimcourtError(unknown("decision", name, (c.decision for c in decisions.MENU)))
        if decision.approves != (approves := name == decisions.Approve.name):
            raise ClaimcourtError(f"decisions.{name} needs `approves = {str(approves).lower()}`.")
        if decision.ungrounded:
            raise ClaimcourtError(f"decisions.{name} cannot be `ungrounded`: this line has no flags.")


def unworded(path: Path) -> SimpleLine:
    """The line of a book that has no words yet, so that its rates can be tuned first."""
    book = read_book(path)
    wordings = {name: tuple([f"{name}: {level}."] for level in f.levels) for name, f in book.findings.items()}
    fields = {"name": book.line, "shipped_book": path, "job": "", "wordings": wordings}
    line: type[SimpleLine] = type("Unworded", (SimpleLine,), fields)
    return line()
