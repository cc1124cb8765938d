"""Measures zones in square metres, on the floor or at the height of heads.

Seen from a camera at height H, the plane of the heads at height h is the floor, shrunk by
(H - h) / H towards the point under the camera. So that one ratio turns the area that an outline
covers on the floor into the area that it covers among the heads.
"""

import math
from collections import deque
from collections.abc import Sequence
from statistics import median

import cv2
import numpy as np
import shapely

from headcount.analytics.geometry import Floats
from headcount.detections import Detections
from headcount.settings.fields import Point
from headcount.settings.shapes import Floor, Zone
from headcount_models.gnanet.config import USUAL_FOOT

# The centre of an average adult's head, and the size of that head as the detector gives it.
HEAD_HEIGHT_M = 1.55
_HEAD_SIZE_M = HEAD_HEIGHT_M / USUAL_FOOT[1]
# In a steeper view, a small error in the floor's distances makes a large one in the height.
_STEEPEST_DEGREES = 60
_LOWEST_CAMERA_M = 1.8
_RECENT_HEADS = 500


class FloorPlan:
    """The floor's first point is the origin, the second is on the x axis, and the rest at y > 0."""

    def __init__(self, floor: Floor) -> None:
        self._floor = floor
        corners_m = np.array(floor.corners_m())
        x, y = corners_m[1] / np.hypot(*corners_m[1])
        corners_m = corners_m @ ((x, y), (y, -x))
        seen, plan = (np.array(each, np.float32) for each in (floor.points, corners_m))
        to_plan = np.asarray(cv2.getPerspectiveTransform(seen, plan), float)
        # With this sign, the third coordinate is positive below the horizon.
        self._to_plan = to_plan * np.sign(to_plan[2] @ (*floor.points[0], 1))
        self._size, self._camera_m = (0, 0), floor.camera_height_m
        self._sizes_m: deque[float] = deque(maxlen=_RECENT_HEADS)
        self._areas_m2: dict[tuple[Point, ...], float | None] = {}

    def update(self, people: Detections, size: tuple[int, int]) -> None:
        """Take the people in a frame of (width, height)."""
        if size != self._size:
            self._size = size
            self._camera_m = self._floor.camera_height_m or self._camera_height_m()
        if self._camera_m is None:
            reach = people.size[:, None] * (0.5, 0)
            left, right = (self.metres((people.xy + way * reach) / size) for way in (-1, 1))
            sizes_m = np.hypot(*(right - left).T)
            self._sizes_m += sizes_m[np.isfinite(sizes_m)].tolist()

    def density(self, zone: Zone, count: float) -> float | None:
        """Give None if the zone reaches the horizon, or if its area is not known yet."""
        if (outline := tuple(zone.points)) not in self._areas_m2:
            self._areas_m2[outline] = self.floor_area_m2(outline)
        area_m2, ratio = self._areas_m2[outline], 1.0
        if zone.anchor == "head" and count:
            ratio = self._head_ratio()
        return round(count / (area_m2 * ratio**2), 2) if area_m2 and ratio else None

    def floor_area_m2(self, polygon: Sequence[Point]) -> float | None:
        """Give None if the polygon reaches the horizon, where the floor has no end."""
        corners = self.metres(np.array(polygon))
        return None if np.isnan(corners).any() else shapely.Polygon(corners).area or None

    def _head_ratio(self) -> float:
        """Give 0 if it is not known. Heads look larger by its inverse, as they are nearer."""
        if self._camera_m:
            return 1 - HEAD_HEIGHT_M / self._camera_m
        return min(_HEAD_SIZE_M / median(self._sizes_m), 1) if self._sizes_m else 0

    def metres(self, xy: Floats) -> Floats:
        """Give the place on the plan of fractions of the picture, or NaN above the horizon."""
        mapped = xy @ self._to_plan[:, :2].T + self._to_plan[:, 2]
        metres: Floats = mapped[:, :2] / np.where(mapped[:, 2:] > 0, mapped[:, 2:], np.nan)
        return metres

    def _camera_height_m(self) -> float | None:
        """Find the pinhole camera that sees the floor so, if the perspective tells it well.

        Its pixels are taken to be square, and its axis to go through the picture's centre.
        """
        width, height = self._size
        centred = np.array([(width, 0, -width / 2), (0, height, -height / 2), (0, 0, 1)])
        view = centred @ np.linalg.inv(self._to_plan)
        # The plan's axes are as long as each other and at right angles, only at one focal length.
        x, y, z = view[:, 0] + 1j * view[:, 1]
        if (focal_squared := -((x * x + y * y) * np.conj(z * z)).real) <= 0:
            return None
        view[:2] /= math.sqrt(focal_squared) / abs(z * z)
        up = np.cross(view[:, 0], view[:, 1])
        scale_squared = float(np.linalg.norm(up))
        camera_m = abs(float(up @ view[:, 2])) / scale_squared**1.5
        is_oblique = abs(up[2]) / scale_squared <= math.sin(math.radians(_STEEPEST_DEGREES))
        return camera_m if is_oblique and camera_m >= _LOWEST_CAMERA_M else None
