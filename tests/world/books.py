"""Books for tests: one worked by hand, small random ones, and a line's own with other numbers."""

from hypothesis import strategies as st

from claimcourt.world.book import Book

_RATES = {
    "late": [0.12, 0.35, 0.55, 0.25, 0.30, 0.30, 0.30],
    "large": [0.20, 0.25, 0.50, 0.70, 0.40, 0.55, 0.20],
    "conflict": [0.05, 0.40, 0.60, 0.80, 0.15, 0.35, 0.10],
    "altered": [0.04, 0.30, 0.45, 0.35, 0.35, 0.55, 0.10],
    "new": [0.08, 0.15, 0.35, 0.12, 0.80, 0.15, 0.35],
    "identity": [0.02, 0.15, 0.05, 0.03, 0.75, 0.08, 0.12],
    "unlisted": [0.02, 0.12, 0.08, 0.05, 0.05, 0.80, 0.20],
    "broker": [0.06, 0.08, 0.15, 0.12, 0.10, 0.20, 0.70],
    "evasive": [0.10, 0.15, 0.60, 0.55, 0.65, 0.60, 0.35],
}
_PAID_FOR = list(_RATES)[2:]

WORKED = Book(
    format=1,
    line="worked",
    causes={
        f"cause{i}": {"prior": prior, "payable": i < 2}
        for i, prior in enumerate([0.44, 0.14, 0.08, 0.10, 0.08, 0.07, 0.09])
    },
    findings={
        name: {"rates": rates, "items": [name] * (name in _PAID_FOR)} for name, rates in _RATES.items()
    },
    checks={name: {"opens": [name], "cost": 0.015} for name in _PAID_FOR},
    decisions={
        "approve": {"payoff": [1, 1, -0.5, -0.5, -0.5, -0.5, -0.5], "approves": True},
        "deny": {"payoff": [-0.5, -0.5, 1, 1, 1, 1, 0.5]},
        "escalate": {"payoff": [0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 1]},
    },
)


def edited(line, folder, edits, **how):
    text = line.shipped_book.read_text()
    for old, new in edits.items():
        assert old in text
        text = text.replace(old, new, 1)
    (folder / "book.toml").write_text(text, **how)
    return folder / "book.toml"


@st.composite
def small_books(draw):
    """With findings that are graded or need several items, checks that overlap, and perhaps a turn limit."""
    count = draw(st.integers(2, 4))

    def row(low, high):
        return draw(st.lists(st.floats(low, high), min_size=count, max_size=count))

    opens = draw(st.lists(st.sets(st.sampled_from("abcd"), min_size=1, max_size=2), min_size=1, max_size=4))
    needs = st.sets(st.sampled_from(sorted(set().union(*opens))), max_size=2)
    weights = row(0.1, 1)

    def rates():
        levels = draw(st.integers(1, 3))
        return row(0.02, 0.98) if levels == 1 else {f"l{i}": row(0.01, 0.98 / levels) for i in range(levels)}

    return Book(
        format=2,
        line="random",
        max_checks=draw(st.none() | st.integers(0, 3)),
        causes={f"c{i}": {"prior": w / sum(weights), "payable": i % 2 == 0} for i, w in enumerate(weights)},
        findings={
            f"f{i}": {"rates": rates(), "items": sorted(draw(needs))} for i in range(draw(st.integers(1, 4)))
        },
        checks={f"k{i}": {"opens": sorted(o), "cost": draw(st.floats(0, 0.05))} for i, o in enumerate(opens)},
        decisions={
            f"d{i}": {"payoff": row(-1, 1), "approves": i == 0, "ungrounded": draw(st.sampled_from([0, 0.1]))}
            for i in range(3)
        },
    )
