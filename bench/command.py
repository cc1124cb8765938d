"""Runs `headcount` for a benchmark, with its progress in view."""

import subprocess

from tests.rig.service import COMMAND


def run(*arguments):
    """Give the command's standard output."""
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
