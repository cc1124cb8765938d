"""Decides what the detector is shown of each frame."""

from dataclasses import dataclass

import cv2
import numpy as np

from headcount.inference.economy.changes import Part, blocks_of, changed_parts, with_parts
from headcount_models.gnanet.inputs import pad
from headcount_models.gnanet.peaks import Peaks
from headcount_models.patches import Picture

# A change too faint to count is seen this late at most.
WHOLE_EVERY_S = 5.0
_LIKELY_HEAD = 0.3


@dataclass(frozen=True)
class View:
    """A frame, reduced and padded.

    Attributes:
        size: Its width and height before padding.
        parts: Where it must be computed anew. None stands for everywhere.
        known: The blocks of what has been computed, once those parts are.
        whole_s: When the whole picture was last computed.
    """

    picture: Picture
    size: tuple[int, int]
    parts: list[Part] | None
    known: Picture
    whole_s: float


def view_of(
    picture: Picture, pts_s: float, factor: float, last: View | None, peaks: Peaks | None
) -> View:
    """`last` is the view of the frame before, and `peaks` are the latest found in such a view."""
    size = round(factor * picture.shape[1]), round(factor * picture.shape[0])
    padded = pad(_reduced(picture, size))
    blocks = blocks_of(padded)
    if (
        last
        and peaks is not None
        and last.size == size
        and 0 <= pts_s - last.whole_s < WHOLE_EVERY_S
    ):
        parts = changed_parts(last.known, blocks, peaks.select(peaks.score >= _LIKELY_HEAD))
        if parts is not None:
            return View(padded, size, parts, with_parts(last.known, blocks, parts), last.whole_s)
    return View(padded, size, None, blocks, pts_s)


def _reduced(picture: Picture, size: tuple[int, int]) -> Picture:
    """Halving first keeps it from aliasing, in a tenth of the time that exact areas take."""
    reduced: cv2.typing.MatLike = picture
    while reduced.shape[1] >= 2 * size[0] and len(reduced) >= 2 * size[1]:
        reduced = cv2.resize(reduced, (reduced.shape[1] // 2, len(reduced) // 2))
    return np.asarray(
        reduced if reduced.shape[1::-1] == size else cv2.resize(reduced, size), np.uint8
    )
