"""`claimcourt infer`, for harnesses that run `python inference.py`."""

import sys

from claimcourt.cli import main

if __name__ == "__main__":
    sys.argv.insert(1, "infer")
    main()
