"""`python -m claimcourt`."""

from claimcourt.cli import main

main()
