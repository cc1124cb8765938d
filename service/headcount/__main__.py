"""Makes `python -m headcount` the same as `headcount`."""

from headcount.cli import main

main()
