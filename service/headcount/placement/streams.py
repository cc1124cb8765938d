"""Chooses among a camera's streams by the size of the heads in them."""

import math
from collections.abc import Sequence

import numpy as np

from headcount.inference.backend import Model
from headcount.ingest.frames import Decoded
from headcount.ingest.recordings import Recording
from headcount.offline import run
from headcount.placement.findings import GOOD_PX
from headcount.settings.camera import AnalysisSettings

Size = tuple[int, int]
# A stream with this share of the sharpest one's detail is as good.
_AS_GOOD = 0.95


def head_px(frame: Decoded, model: Model) -> float | None:
    """Give the size of the median head in the picture as displayed, if anyone is in it."""
    (analysed,) = run(
        Recording("stream", None, iter([frame])), model, AnalysisSettings(), still=True
    )
    sizes = [head["size"] for head in analysed.result["heads"]]
    return float(np.median(sizes)) if sizes else None


def detail(size: Size, largest: Size) -> float:
    """Give the pixels that the model gets of a stream, for one across the largest stream."""
    share = min(size[0] / largest[0], size[1] / largest[1])
    return share * AnalysisSettings().seen_scale(size)


def suggested(sizes: Sequence[Size], largest_head_px: float | None) -> Size:
    """Give the smallest with heads that are large enough, or else the smallest that loses nothing.

    Heads are measured in the largest stream, as the model overrates the size of small ones.
    """
    largest = max(sizes, key=math.prod)
    needed = _AS_GOOD * max(detail(size, largest) for size in sizes)
    if largest_head_px:
        needed = min(needed, GOOD_PX / largest_head_px)
    return min((size for size in sizes if detail(size, largest) >= needed), key=math.prod)
