"""Keeps what economy knows of one source, from each frame to the next."""

import math
from typing import Any, NamedTuple

from headcount.detections import Detections
from headcount.inference.economy.views import View, view_of
from headcount.inference.economy.zoom import Zoom
from headcount.ingest.frames import Frame
from headcount_models.gnanet.peaks import Heads
from headcount_models.patches import Picture

_SIZE_SMOOTHING = 0.1


class Plan(NamedTuple):
    """Encode the chosen cells of `view` over the `features` of the view before, if it has one."""

    view: View
    features: Any


class Planner:
    def __init__(self, *, by_cell: bool) -> None:
        self._by_cell, self._zoom, self._shape = by_cell, Zoom(), (0, 0, 0)
        self._last: Plan | None = None
        # Until a head is seen, they are taken to be large.
        self._head_px = math.inf

    def plan(self, picture: Picture, pts_s: float) -> Plan:
        if picture.shape != self._shape:
            self._zoom, self._shape = Zoom(), picture.shape
        factor = self._zoom.factor(picture.shape)
        size = round(factor * picture.shape[1]), round(factor * picture.shape[0])
        view, features = self._last if self._last and self._last.view.size == size else (None, None)
        view = view_of(picture, size, pts_s, view, factor * self._head_px, by_cell=self._by_cell)
        return Plan(view, features)

    def needs_full_size(self, frame: Frame, view: View) -> bool:
        """Tell whether a frame that is seen as `view` is to be looked at in full size too."""
        return _is_reduced(frame, view) and self._zoom.is_full_size_due(frame.source.pts_s)

    def note_encoded(self, view: View, features: object) -> None:
        self._last = Plan(view, features)

    def note_found(
        self, frame: Frame, view: View, tracked: Detections, full: Heads | None
    ) -> None:
        """Take what a view showed, and the heads of its look at `full` size, in its frame."""
        # What is mistaken for a small head in a single frame gets no track.
        sizes, pts_s = tracked.size[tracked.counted & (tracked.track > 0)], frame.source.pts_s
        if len(sizes):
            usual_px = float(sizes.mean())
            known_px = self._head_px if self._head_px < math.inf else usual_px
            self._head_px = known_px + _SIZE_SMOOTHING * (usual_px - known_px)
        self._zoom.note(sizes, pts_s, full_size=not _is_reduced(frame, view))
        if full is not None:
            self._zoom.note(full.size, pts_s, full_size=True)


def _is_reduced(frame: Frame, view: View) -> bool:
    return view.size != frame.picture.shape[1::-1]
