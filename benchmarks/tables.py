"""How the time and memory of `claimcourt import` grow from 100,000 rows to a million."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import child

from claimcourt.tables.sample import write_sample


def cost(table: Path, out: Path) -> tuple[float, float]:
    """CPU seconds and peak megabytes of one import, in a process of its own."""
    options = ["--label", "Outcome", "--unpayable", "Denied", "--out", out]
    return child.python("-m", "claimcourt", "import", table, *options)[1:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="the size of the largest table")
    rows = parser.parse_args().rows
    costs = []
    with TemporaryDirectory() as scratch:
        for size in (500, rows // 10, rows):
            table = Path(scratch, f"{size}.csv")
            write_sample(table, size)
            costs.append(cost(table, table.with_suffix("")))
            print(f"{size:>10,} rows  {costs[-1][0]:6.2f} CPU s  {costs[-1][1]:6.0f} MB")
    # The smallest table stands for start-up, which would otherwise flatter the ratio.
    time, memory = ((large - base) / (small - base) for base, small, large in zip(*costs, strict=True))
    print(f"ten times the rows, less start-up: {time:.1f}x the time, {memory:.1f}x the memory")


if __name__ == "__main__":
    main()
