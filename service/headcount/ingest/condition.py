"""Tells when a camera's pictures are no use: black, covered or frozen."""

import cv2
import numpy as np

from headcount.ingest.frames import Picture
from headcount_models.patches import halved

BLACK = "black: the picture is too dark to show anything"
COVERED = "covered: the picture shows no detail"
FROZEN = "frozen: the picture has stopped changing"

# Blocks this large average a sensor's noise away.
_BLOCKS_A_SIDE = 80
_MIN_BLOCK_PX = 8
# Cameras write their name and clock along the top and the bottom.
_CAPTION_SHARE = 8
_DETAIL_LEVELS, _MIN_DETAILED_SHARE = 3, 0.004
_DARK_LEVEL = 32
# A frozen sensor's key frames still differ by this much.
_SAME_LEVELS = 6
# An empty room can be as still as that, so it must repeat exactly, and for longer.
_EMPTY_PATIENCE = 3


class Condition:
    def __init__(self) -> None:
        self._like: dict[int, tuple[Picture, float]] = {}

    def fault(self, picture: Picture, pts_s: float, frozen_s: float, *, people: bool) -> str | None:
        """`people` tells whether the last result had any. With a `frozen_s` of 0, none freezes."""
        blocks = _blocks(picture)
        margin = len(blocks) // _CAPTION_SHARE
        middle = blocks[margin : len(blocks) - margin]
        detailed = cv2.absdiff(middle, cv2.blur(middle, (3, 3))) >= _DETAIL_LEVELS
        if np.count_nonzero(detailed) < _MIN_DETAILED_SHARE * detailed.size:
            return BLACK if middle.mean() < _DARK_LEVEL else COVERED
        same_s, exact_s = (self._unchanged_s(blocks, pts_s, each) for each in (_SAME_LEVELS, 0))
        still_s = same_s if people else exact_s / _EMPTY_PATIENCE
        return FROZEN if 0 < frozen_s <= still_s else None

    def _unchanged_s(self, blocks: Picture, pts_s: float, levels: int) -> float:
        first, since_s = self._like.get(levels, (blocks[:0], pts_s))
        if first.shape == blocks.shape and cv2.norm(first, blocks, cv2.NORM_INF) <= levels:
            return pts_s - since_s
        self._like[levels] = blocks, pts_s
        return 0.0


def _blocks(picture: Picture) -> Picture:
    height, width = picture.shape[:2]
    side = min(max(_MIN_BLOCK_PX, max(height, width) // _BLOCKS_A_SIDE), height, width)
    # Whole blocks take OpenCV's fast path.
    whole = picture[: height - height % side, : width - width % side]
    size = width // side, height // side
    while side % 2 == 0:
        whole, side = halved(whole), side // 2
    small = cv2.resize(whole, size, interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY), np.uint8)
