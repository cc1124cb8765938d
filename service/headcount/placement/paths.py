"""Keeps where a camera's tracks went in the last minutes, and gives each track's path."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from headcount.detections import Detections

WINDOW_S = 600.0
_MAX_ROWS = 20_000
# A track that has been gone for this long has ended.
_ENDED_S = 4.0
# One that gets its id this soon after the watch began was there before it.
_SETTLE_S = 1.5
# One that stays within this many head sizes does not walk.
_WALK_SIZES = 3.0
_ROW = np.dtype(
    [("track", "i8"), ("time_s", "f8"), ("size", "f4")]
    + [(name, "f4", 2) for name in ("xy", "foot", "origin")]
)


@dataclass(frozen=True)
class Path:
    """A track's sightings in order, in displayed pixels.

    Attributes:
        origin: Where its head was before it had an id. It is NaN if its start was not watched.
        has_ended: Whether the last sighting is truly its last.
    """

    rows: NDArray[np.void]
    origin: NDArray[np.float64]
    has_ended: bool

    @property
    def size(self) -> float:
        return float(np.median(self.rows["size"]))

    @property
    def walks(self) -> bool:
        places = np.vstack([self.rows["xy"], self.origin])
        return bool(
            np.hypot(*np.nanmax(places, 0) - np.nanmin(places, 0)) > _WALK_SIZES * self.size
        )

    @property
    def speed(self) -> float:
        """In head sizes a second, while it walks rather than waits."""
        steps = np.linalg.norm(np.diff(self.rows["xy"], axis=0), axis=1) / self.rows["size"][1:]
        return float(np.percentile(steps / np.diff(self.rows["time_s"]), 60)) if len(steps) else 0.0


class Paths:
    """In a crowd, `_MAX_ROWS` sightings are less than `WINDOW_S`."""

    def __init__(self) -> None:
        self._frames: deque[tuple[float, bytes]] = deque()
        self._bytes = 0

    def note(self, found: Detections, now_s: float) -> None:
        if (tracked := found.track > 0).any():
            rows = np.empty(np.count_nonzero(tracked), _ROW)
            rows["time_s"] = now_s
            for name in ("track", "xy", "foot", "origin", "size"):
                rows[name] = getattr(found, name)[tracked]
            self._frames.append((now_s, rows.tobytes()))
            self._bytes += rows.nbytes
        while self._frames and (
            self._bytes > _MAX_ROWS * _ROW.itemsize or self._frames[0][0] < now_s - WINDOW_S
        ):
            self._bytes -= len(self._frames.popleft()[1])

    def sightings(self) -> bytes:
        """Give a copy for `paths_of`, which can then take its time while frames keep coming."""
        return b"".join(rows for _, rows in self._frames)


def paths_of(sightings: bytes, now_s: float) -> Iterator[Path]:
    """Give the newest first. The watch began at 0, so whoever was there then had come before."""
    rows = np.frombuffer(sightings, _ROW)
    rows = rows[np.argsort(-rows["track"], kind="stable")]
    for own in np.split(rows, np.flatnonzero(np.diff(rows["track"])) + 1) if len(rows) else ():
        origin = own["origin"][0] if own["time_s"][0] > _SETTLE_S else np.full(2, np.nan)
        yield Path(own, origin.astype(float), bool(own["time_s"][-1] < now_s - _ENDED_S))
