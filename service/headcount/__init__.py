"""Counts and tracks heads in video.

The names in `__all__` are the whole Python interface. Every submodule is private.
"""

from importlib.metadata import version
from typing import TYPE_CHECKING

from headcount.results import FrameResult, Head
from headcount_models.errors import HeadcountError

if TYPE_CHECKING:
    from headcount.offline import analyze

__all__ = ["FrameResult", "Head", "HeadcountError", "__version__", "analyze"]
__version__ = version("headcount")


def __getattr__(name: str) -> object:
    """`analyze` loads the decoders and ONNX Runtime, which the reader of sales does without."""
    if name != "analyze":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from headcount.offline import analyze

    return analyze
