"""Explains a missing optional dependency."""

from collections.abc import Iterator
from contextlib import contextmanager

from headcount_models.errors import HeadcountError


@contextmanager
def needing_train_extra(purpose: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise HeadcountError(
            f"{purpose} needs {error.name}; in the project's folder, run: pip install '.[train]'"
        ) from error
