"""The sets that a training script is given, each with its share of the crops."""

from pathlib import Path


def set_and_share(text: str) -> tuple[Path, float]:
    """An argument's type, for `SET:SHARE`."""
    path, share = text.rsplit(":", 1)
    return Path(path), float(share)
