"""Explains a missing optional dependency."""

from collections.abc import Iterator
from contextlib import contextmanager

from headcount_models.errors import HeadcountError


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise HeadcountError(
            f"{error}; in the project's folder, run: pip install '.[{extra}]'"
        ) from error
