"""Counts and tracks heads in video.

The names in `__all__` are the whole Python interface. Every submodule is private.
"""

from importlib.metadata import version

from headcount.offline import analyze
from headcount.results import FrameResult, Head
from headcount_models.errors import HeadcountError

__all__ = ["FrameResult", "Head", "HeadcountError", "__version__", "analyze"]
__version__ = version("headcount")
