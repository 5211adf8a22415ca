"""The lines of unseen books: one for each tier, and one for a book of the user's own."""

import hashlib
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from random import Random

from claimcourt.errors import ClaimcourtError
from claimcourt.lines import decisions
from claimcourt.lines.books import brief
from claimcourt.lines.books.full import Wording, grades
from claimcourt.lines.books.tiers import CHECKS, FINDINGS, Tier
from claimcourt.lines.checks import RunCheck, choice
from claimcourt.lines.options import Detail, Options, Scheme, Split
from claimcourt.lines.simple import NOTHING_NEW, SimpleCase, check_decisions
from claimcourt.lines.types import ILLEGAL_ACTION, Choice, Line, Task
from claimcourt.world.book import Book
from claimcourt.world.graph import Graph
from claimcourt.world.plan import Plan
from claimcourt.world.planner import Solution
from claimcourt.world.sampling import Sampler, digest
from claimcourt.world.world import Findings, World

RECENT = 8
"""The books that are kept, with their plans: a group of GRPO deals one claim many times."""

_JOB = "Decide this claim by the manual that comes with it, and say how sure you are."
_RULES = (
    f"{_JOB} Every claim has a manual of its own, whose numbers are exact: go by them, and not by what is "
    "usual.\nA claim has one hidden cause. Given the cause, its findings are independent of each other. Run "
    "a check by its letter to see findings, and then approve, deny or escalate.\nYour score is the payoff of "
    "your decision under the true cause, less the cost of every check that you ran, less the squared error "
    "of your confidence: (1 - confidence)^2 if what you were confident of is true, and confidence^2 if it is "
    f"not. A repeated check costs the same again, and an unknown one costs {ILLEGAL_ACTION}. A claim left "
    "undecided gets the manual's worst payoff, less 1."
)


@dataclass(eq=False, kw_only=True)
class ManualCase(SimpleCase):
    manual: str
    wording: Wording | None
    """None in `brief`."""

    def intake(self) -> str:
        """The manual, and then as its last paragraph the claim."""
        return f"{self.manual}\n\n{self.told(self.findings, self.plan.world.seen(0), at_intake=True)}"

    def told(self, findings: Findings, positions: Iterable[int], *, at_intake: bool = False) -> str:
        """The message that shows these findings, on this claim or on any other of its book."""
        world, wording = self.plan.world, self.wording
        names, sentence = list(world.positions), wording.sentence if wording else brief.sentence
        opening = [wording.claim if wording else "New claim."] * at_intake
        return (
            " ".join(opening + [sentence(names[i], world.levels[i][findings[i]]) for i in positions])
            or NOTHING_NEW
        )

    def labels(self) -> dict[str, str]:
        told = {"business": self.wording.business, "manual": self.wording.form} if self.wording else {}
        return super().labels() | {name: label for name, label in told.items() if label}


class BooksLine(Line):
    """Its one task has the tier's name."""

    draws_books = True

    def __init__(self, tier: Tier) -> None:
        self.tier, self.name = tier, tier.name  # type: ignore[misc]
        self._graph: Graph | None = None
        self._drawn = lru_cache(RECENT)(self._draw)
        self._offer(tier.description, tier.checks, tier.max_checks, decisions.TOOLS)

    def _offer(
        self, description: str, checks: Sequence[str], limit: int | None, ends: Container[str]
    ) -> None:
        endings = [entry for entry in decisions.MENU if entry.decision in ends]
        self.tasks = {self.name: Task(self.name, description, (len(checks) if limit is None else limit) + 1)}
        self.tools = {RunCheck.name: RunCheck} | {
            name: tool for name, tool in decisions.TOOLS.items() if name in ends
        }
        self._menu = (*(choice(check, check) for check in checks), *endings)

    @property
    def menu(self) -> Sequence[Choice]:
        return self._menu

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.name.encode()).hexdigest()[:16]

    def with_book(self, book: Book) -> "OwnBookLine":
        return OwnBookLine(self.tier, book)

    def deal(self, options: Options, seed: int) -> ManualCase:
        key = options.key(seed)
        plan = self._plan(key, options.split)
        world, book = plan.world, plan.world.book
        findings, cause = Sampler(world).deal(key)
        wording = self._wording(book, Random(digest(key, b"wording"))) if options.detail == "full" else None
        manual, sentence = (wording.manual, wording.sentence) if wording else (brief.manual, brief.sentence)
        shown = zip(world.positions, world.levels, findings, strict=True)
        return ManualCase(
            claim_id=f"CLM-{digest(key, b'claim', 6).hex().upper()}",
            payable=world.payable[cause],
            ground_truth=max(book.decisions, key=lambda name: book.decisions[name].payoff[cause]),
            plan=plan,
            findings=findings,
            cause=cause,
            sentences=[sentence(name, levels[level]) for name, levels, level in shown],
            manual=manual(book),
            wording=wording,
        )

    def _plan(self, key: bytes, split: Split) -> Plan:
        return self._drawn(key, split)

    def _draw(self, key: bytes, split: Split) -> Plan:
        return Plan(World(self.tier.draw(key, split)), self._solve)

    def _solve(self, world: World) -> Solution:
        if self.tier.max_checks:  # each such book has checks of its own
            return Graph(world).solve(world)
        self._graph = self._graph or Graph(world)
        return self._graph.solve(world)

    def _wording(self, book: Book, rng: Random) -> Wording:
        return Wording.draw(book, rng)

    def schemes(self, task: Task) -> tuple[Scheme, ...]:
        return "proper", "expected", "matrix", "accuracy"

    def instructions(self, detail: Detail) -> str:
        return _JOB if detail == "brief" else _RULES

    def rules(self, detail: Detail) -> str:
        return f"{_RULES}\n{brief.LEGEND}" if detail == "brief" else _RULES


class OwnBookLine(BooksLine):
    """Deals every claim from one given book, shown as a drawn one would be."""

    draws_books = False

    def __init__(self, tier: Tier, book: Book) -> None:
        super().__init__(tier)
        check_decisions(book)
        if len({cause.payable for cause in book.causes.values()}) == 1:
            raise ClaimcourtError("A manual needs a cause that is payable and one that is not.")
        self._book, self._plans = book, dict[bool, Plan]()
        self._findings = dict(zip(book.findings, FINDINGS, strict=False))
        self._checks = _letters(book, self._findings)
        description = "Claims of one given book, with its manual."
        self._offer(description, list(self._checks.values()), book.max_checks, book.decisions)

    @cached_property
    def digest(self) -> str:
        return self._book.digest

    def plan(self, split: Split) -> Plan:
        shifted = split == "shift"
        if shifted not in self._plans:
            book = self._book.shifted() if shifted else self._book
            lettered = {
                "findings": {self._findings[name]: finding for name, finding in book.findings.items()},
                "checks": {self._checks[name]: check for name, check in book.checks.items()},
                "shift": {},
            }
            self._plans[shifted] = Plan(World(Book.model_validate(dict(book) | lettered)))
        return self._plans[shifted]

    def _plan(self, key: bytes, split: Split) -> Plan:
        return self.plan(split)

    def _wording(self, book: Book, rng: Random) -> Wording:
        facts, titles = (
            {letter: name.replace("_", " ") for name, letter in names.items()}
            for names in (self._findings, self._checks)
        )
        form = rng.choice(("table", "prose"))  # counts of its claims would not be whole
        return Wording(None, "A new claim has come in.", form, facts, grades(book, {}), titles)


def _letters(book: Book, findings: dict[str, str]) -> dict[str, str]:
    """The name of each check in a manual."""
    shown = {check: brief.parts(book, check) for check in book.checks}
    named = [finding for parts in shown.values() for finding, _ in parts]
    own = {
        check: findings[parts[0][0]]
        for check, parts in shown.items()
        if len(parts) == 1 and named.count(parts[0][0]) == 1
    }
    others = [check for check in book.checks if check not in own]
    if len(others) > len(CHECKS):
        raise ClaimcourtError(
            f"A manual has room for {len(CHECKS)} checks that overlap or show several findings, "
            f"and this book has {len(others)}."
        )
    letters = own | dict(zip(others, CHECKS, strict=False))
    return {check: letters[check] for check in book.checks}
