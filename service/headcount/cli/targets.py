"""Checks an output path before the work that would be lost on it."""

import os
from pathlib import Path

from headcount_models.errors import HeadcountError


def check_target(target: Path, *inputs: str | Path | None) -> None:
    if not target.parent.is_dir():
        raise HeadcountError(f"{target}: its folder does not exist")
    if target.is_dir():
        raise HeadcountError(f"{target}: is a folder")
    # Unlike Path.exists, this does not fail on a URL too long to be a path.
    existing = filter(os.path.exists, filter(None, inputs))
    if target.exists() and any(map(target.samefile, existing)):
        raise HeadcountError(f"{target}: is the source, and would be overwritten")
