"""How far a model trained on unseen books carries, and a control in which it is given the wrong manual.

python benchmarks/transfer.py RUN [--task books_easy] [--episodes 200], from the checkout.
"""

import argparse
from pathlib import Path

from claimcourt.agents.registry import load_agent
from claimcourt.evaluation.runner import Settings, evaluate
from claimcourt.lines.books.line import BooksLine, ManualCase
from claimcourt.lines.books.tiers import TIERS
from claimcourt.lines.options import Options


class WrongEasyManual(BooksLine):
    """Each claim is dealt and scored by its own book, and shown the manual of the next seed's."""

    def __init__(self, tier: int = 0) -> None:
        super().__init__(TIERS[tier])

    def deal(self, options: Options, seed: int) -> ManualCase:
        case = super().deal(options, seed)
        case.manual = super().deal(options, seed + 1).manual
        return case


class WrongMediumManual(WrongEasyManual):
    def __init__(self) -> None:
        super().__init__(1)


CONTROLS = {"books_easy": WrongEasyManual, "books_medium": WrongMediumManual}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--task", choices=CONTROLS, default="books_easy", help="What the run was trained on.")
    parser.add_argument("--episodes", type=int, default=200, help="A quarter as many of the long manuals.")
    options = parser.parse_args()
    name, few = f"hf:{options.run}", options.episodes // 4
    rows = {
        "wrong-manual": {"task": f"py:benchmarks.transfer:{CONTROLS[options.task].__name__}"},
        "shift": {"split": "shift"},
        "warranty": {"book": "examples/warranty/book.toml"},
        "loans": {"book": "examples/loans/book.toml"},
        **{tier.name: {"task": tier.name, "episodes": few} for tier in TIERS if tier.name != options.task},
        "full": {"detail": "full", "episodes": few},
    }
    agent = load_agent(name)
    for row, changes in rows.items():
        fields = {
            "agent": name,
            "task": options.task,
            "detail": "brief",
            "episodes": options.episodes,
        } | changes
        metrics = evaluate(agent, Settings(**fields), options.run / "transfer" / row).metrics
        shown = (
            f"{key} {(m := metrics[key]).value:.3f} ({m.low:.3f} to {m.high:.3f})"
            for key in ("skill", "posterior_gap")
        )
        print(f"{row:<14}{fields['episodes']:>5} claims  {'  '.join(shown)}", flush=True)


if __name__ == "__main__":
    main()
