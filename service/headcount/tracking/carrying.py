"""Finds, with ACSiam, a head that the detector missed."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from headcount.tracking.kalman import Floats
from headcount_models.acsiam.config import NEAR_CELLS, ACSiamConfig
from headcount_models.acsiam.following import respond
from headcount_models.patches import Embed, Picture, cut

# The patch holds the head and shoulders. Both are in head sizes.
_SPAN = 4.0
_CENTRE_BELOW = 0.4


class Missed(NamedTuple):
    """A track, where it was in the frame before, and where it should be now."""

    track: int
    before: Floats
    expected: Floats
    size: float


class Carrier:
    def __init__(self, embed: Embed, config: ACSiamConfig) -> None:
        self._embed, self._config = embed, config
        self._before: Picture | None = None
        self._templates: dict[int, NDArray[np.float32]] = {}

    def search(self, picture: Picture, missed: Sequence[Missed]) -> tuple[Floats, Floats]:
        """Give where each one's template is best matched, and the cosine there."""
        config = self._config
        if self._before is None:
            return np.zeros((len(missed), 2)), np.zeros(len(missed))
        # A template is cut only once it is needed, and lasts until its head is found again.
        new = [each for each in missed if each.track not in self._templates]
        if new:
            patches = [self._patch(self._before, each.before, each.size, 1) for each in new]
            templates = self._embed(np.stack(patches))
            self._templates |= zip((each.track for each in new), templates, strict=True)
        patches = [self._patch(picture, each.expected, each.size, NEAR_CELLS) for each in missed]
        places, cosines = [], []
        for each, search in zip(missed, self._embed(np.stack(patches)), strict=True):
            response = respond(self._templates[each.track], search, normalise=True)
            row, column = divmod(int(response.argmax()), NEAR_CELLS)
            cells = np.array([column, row]) - NEAR_CELLS // 2
            cell_px = config.stride_px * _SPAN * each.size / config.target_px
            places.append(each.expected + cells * cell_px)
            # A best match on the rim is a slope towards something further off.
            cosines.append(response.max() if abs(cells).max() < NEAR_CELLS // 2 else 0.0)
        return np.array(places), np.array(cosines)

    def end_frame(self, picture: Picture, carried: Collection[int]) -> None:
        self._before = picture
        self._templates = {key: each for key, each in self._templates.items() if key in carried}

    def _patch(self, picture: Picture, xy: Floats, size: float, cells: int) -> Picture:
        side = self._config.search_px(cells)
        span = _SPAN * size * side / self._config.target_px
        return cut(picture, (xy[0], xy[1] + _CENTRE_BELOW * size), (span, span), (side, side))
