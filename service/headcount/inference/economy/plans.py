"""Economy's state for one source: its cached features, its zoom and its full-size passes."""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np

from headcount.detections import Detections
from headcount.inference.economy.changes import CELL_PX, changed_cells
from headcount.inference.economy.views import View, view_of
from headcount.inference.economy.zoom import Zoom
from headcount.ingest.frames import Frame
from headcount_models.gnanet.peaks import Heads
from headcount_models.patches import Picture

# A head too small to show in a reduced picture is only found by a pass at full size. Most passes
# take in only what has changed since the last.
PASS_EVERY_S, _WHOLE_PASS_EVERY_S = 5.0, 30.0
_SIZE_SMOOTHING = 0.1

Window = tuple[slice, slice]
_EVERYTHING = slice(None), slice(None)


class Plan(NamedTuple):
    """Encode the chosen cells of `view` over the `features` of the view before, if it has one."""

    view: View
    features: Any


class _FullSizePass(NamedTuple):
    """When the picture was last seen in full size, in part and whole, and its blocks then."""

    part_s: float
    whole_s: float
    blocks: Picture


class Planner:
    def __init__(self, *, by_cell: bool) -> None:
        self._by_cell, self._zoom = by_cell, Zoom()
        self._shape: tuple[int, ...] = ()
        self._last: Plan | None = None
        self._pass: _FullSizePass | None = None
        # Until a head is seen, they are taken to be large.
        self._head_px, self._vacant = math.inf, False

    def plan(self, frame: Frame) -> Plan:
        picture, pts_s = frame.picture, frame.source.pts_s
        if picture.shape != self._shape:
            self._zoom, self._shape, self._last = Zoom(), picture.shape, None
        factor = self._zoom.factor(picture.shape)
        size = round(factor * picture.shape[1]), round(factor * picture.shape[0])
        view, features = self._last if self._last and self._last.view.size == size else (None, None)
        head_px = factor * self._head_px
        view = view_of(
            picture, size, pts_s, view, head_px, by_cell=self._by_cell, vacant=self._vacant
        )
        return Plan(view, features)

    def full_size_window(self, frame: Frame, view: View) -> Window | None:
        """Give the rows and columns of a frame that are to be searched in full size too."""
        last, pts_s = self._pass, frame.source.pts_s
        if not _is_reduced(frame, view) or (last and pts_s - last.part_s < PASS_EVERY_S):
            return None
        if not last or last.blocks.shape != view.known.shape:
            return _EVERYTHING
        if pts_s - last.whole_s >= _WHOLE_PASS_EVERY_S:
            return _EVERYTHING
        changed = changed_cells(last.blocks, view.known, math.inf)
        left, top, width, height = cv2.boundingRect(changed.view(np.uint8))
        step = CELL_PX * frame.picture.shape[1] / view.size[0]
        rows, columns = (
            slice(int(step * start), math.ceil(step * (start + length)))
            for start, length in ((top, height), (left, width))
        )
        return (rows, columns) if frame.picture[rows, columns].size else None

    def note_encoded(self, view: View, features: object) -> None:
        self._last = Plan(view, features)

    def note_seen(
        self, frame: Frame, view: View, window: Window | None, at_full_size: Heads | None
    ) -> None:
        """Take a frame whose heads have been found, with those of its full-size pass."""
        whole_s = pts_s = frame.source.pts_s
        if window and at_full_size is not None:
            self._zoom.note(at_full_size.size)
            whole_s = self._pass.whole_s if self._pass and window != _EVERYTHING else pts_s
        elif _is_reduced(frame, view):
            return
        self._pass = _FullSizePass(pts_s, whole_s, view.known)

    def note_tracks(self, tracked: Detections) -> None:
        self._vacant = not len(tracked.people)
        # What is mistaken for a small head in a single frame gets no track.
        sizes = tracked.size[tracked.counted & (tracked.track > 0)]
        self._zoom.note(sizes)
        if len(sizes):
            usual_px = float(sizes.mean())
            known_px = self._head_px if self._head_px < math.inf else usual_px
            self._head_px = known_px + _SIZE_SMOOTHING * (usual_px - known_px)


def _is_reduced(frame: Frame, view: View) -> bool:
    return view.size != frame.picture.shape[1::-1]
