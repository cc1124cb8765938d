"""Camera motion: how far a view has turned or zoomed from the one that its shapes were drawn on."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from headcount.ingest.frames import UNMOVED, Picture, Pose, without_captions
from headcount_models.patches import halved

Points = NDArray[np.float32]
Mask = NDArray[np.bool_]

# A view that is further off than this share of the picture has moved. Less is only followed.
_TOLERANCE = 0.1
_THUMBNAIL_PX = 160
_CELL_PX, _MIN_CORNERS = 12, 12
_PATCH_RADIUS_PX = 4
# A fainter corner is mostly noise.
_MIN_CORNER_STRENGTH = 1.5e-4
# Normalised cross-correlation, which a change of light leaves as it is.
_MIN_CORRELATION = 0.85
# Shares of the corners. People may hide most of them, but a camera that turns takes all along.
_IN_PLACE_SHARE, _LEFT_BEHIND_SHARE, _CHANCE_SHARE = 0.3, 0.1, 0.05
_MIN_INLIERS, _MIN_INLIER_SHARE = 7, 0.35
# A corner's vote fades at this rate while it is out of place, as those on people soon are.
_VOTE_RATE, _MIN_VOTE = 0.15, 0.03
_RENEW_S, _SETTLE_S, _STALE_S = 20.0, 3.0, 60.0
# Each renewal forgives this much of the offset, so that errors of measurement cannot add up.
_LEAK = 0.0005
# When the lights go off, or infrared takes over, a scene may not resemble itself.
_MAX_LIGHT_RATIO, _COLOUR_LEVELS = 2.0, 1.5


class _Thumbnail(NamedTuple):
    """A small grey picture without its captions. `size` is its (width, height) with them."""

    grey: Picture
    size: NDArray[np.int_]
    has_colour: bool

    @classmethod
    def of(cls, picture: Picture, size: NDArray[np.int_]) -> "_Thumbnail":
        rgb = without_captions(
            halved(np.asarray(cv2.resize(picture, (2 * size).tolist()), np.uint8))
        )
        grey = np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), np.uint8)
        colour = cv2.mean(cv2.absdiff(rgb[::4, ::4, 0], rgb[::4, ::4, 2]))[0]
        return cls(grey, size, colour > _COLOUR_LEVELS)

    def is_lit_like(self, other: "_Thumbnail") -> bool:
        darker, lighter = sorted(cv2.mean(each.grey)[0] for each in (self, other))
        return self.has_colour == other.has_colour and lighter <= _MAX_LIGHT_RATIO * darker

    def corners(self) -> Points:
        """Give the best of each cell, as the best of all would lie on people."""
        margin, cell = _PATCH_RADIUS_PX, _CELL_PX
        strength = cv2.cornerMinEigenVal(self.grey, 3)[margin:-margin, margin:-margin]
        cells = np.lib.stride_tricks.sliding_window_view(strength, (cell, cell))[::cell, ::cell]
        cells = cells.reshape(*cells.shape[:2], -1)
        rows, columns = np.nonzero(cells.max(2) >= _MIN_CORNER_STRENGTH)
        y, x = np.divmod(cells.argmax(2)[rows, columns], cell)
        return np.column_stack([columns * cell + x, rows * cell + y]).astype(np.float32) + margin

    def patches(self, points: Points) -> NDArray[np.float32]:
        """Give the patch around each point with a length of 1, or of 0 if it is out of view."""
        corners = np.rint(points).astype(int) - _PATCH_RADIUS_PX
        side = 2 * _PATCH_RADIUS_PX + 1
        windows = np.lib.stride_tricks.sliding_window_view(self.grey, (side, side))
        x, y = (inside := corners.clip(0, np.subtract(windows.shape[1::-1], 1))).T
        patches = windows[y, x].reshape(-1, side * side).astype(np.float32)
        patches -= patches.mean(1, keepdims=True)
        seen = (inside == corners).all(1, keepdims=True)
        return np.asarray(seen * patches / (np.linalg.norm(patches, axis=1, keepdims=True) + 1e-3))

    def edges(self) -> Picture:
        """Give the fine detail at a fixed contrast, since optical flow needs even light."""
        detail = cv2.subtract(self.grey, cv2.blur(self.grey, (9, 9)), dtype=cv2.CV_32F)
        return np.asarray((128 + detail * (20 / (detail.std() + 0.1))).clip(0, 255), np.uint8)


class _Keyframe:
    """A reference view, known by its corners. Poses here lead from a later view to this one."""

    def __init__(self, view: _Thumbnail, pts_s: float) -> None:
        self.view, self.pts_s, self._edges = view, pts_s, view.edges()
        self._corners = view.corners()
        self._patches = view.patches(self._corners)
        self._votes = np.ones(len(self._corners))
        self.has_detail = len(self._corners) >= _MIN_CORNERS
        self._top = np.array([0, (view.size[1] - len(view.grey)) / 2]) + 0.5

    def in_place(self, view: _Thumbnail, pose: Pose = UNMOVED) -> Mask:
        return self._matches(view, self._seen_from(pose))

    def share(self, corners: Mask) -> float:
        return float(self._votes @ corners / self._votes.sum()) if self.has_detail else 0.0

    def learn(self, in_place: Mask) -> None:
        self._votes += _VOTE_RATE * (np.maximum(in_place, _MIN_VOTE) - self._votes)

    def find(self, view: _Thumbnail, last: Pose) -> Pose | None:
        """Register a view: near the last pose, or else where phase correlation points."""
        edges, expected = view.edges(), self._seen_from(last)
        if (pose := self._fit(view, edges, expected)) is None:
            shift, _ = cv2.phaseCorrelate(self._edges - np.float32(128), edges - np.float32(128))
            pose = self._fit(view, edges, self._corners + np.array(shift, np.float32))
        if pose is None:
            return None
        left_behind = self._matches(view, expected) & ~self.in_place(view, pose)
        return last if self.share(left_behind) >= _LEFT_BEHIND_SHARE else pose

    def _fit(self, view: _Thumbnail, edges: Picture, guess: Points) -> Pose | None:
        points, *_ = cv2.calcOpticalFlowPyrLK(
            self._edges,
            edges,
            self._corners,
            guess.copy(),
            winSize=(11, 11),
            maxLevel=1,
            criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.05),
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )
        points = np.asarray(points, np.float32)
        good = self._matches(view, points)
        least = _MIN_INLIER_SHARE * self.share(np.asarray(view.patches(guess).any(1)))
        if good.sum() < _MIN_INLIERS or self.share(good) < least:
            return None
        now, then = points[good], self._corners[good]
        matrix, inliers = cv2.estimateAffinePartial2D(now, then, ransacReprojThreshold=1.5)
        good[good] = matrix is not None and inliers[:, 0] > 0
        if good.sum() < _MIN_INLIERS or self.share(good) < least:
            return None
        zoom = math.hypot(*matrix[0, :2])
        offsets = (self._corners + self._top - zoom * (points + self._top))[good]
        return Pose(zoom, *(offsets.mean(0) / view.size).tolist())

    def _seen_from(self, pose: Pose) -> Points:
        corners = self._corners + self._top - np.multiply(pose.shift, self.view.size)
        return np.asarray(corners / pose.zoom - self._top, np.float32)

    def _matches(self, view: _Thumbnail, points: Points) -> Mask:
        return np.asarray((self._patches * view.patches(points)).sum(1) > _MIN_CORRELATION)


class CameraMotion:
    """Follows one camera's pose. Its first view is the one that its shapes are taken to fit.

    Each view is compared with a keyframe, never with the view before it, so something large that
    passes is not taken for the scene. The keyframe is renewed as the light and the scene change.
    """

    def __init__(self) -> None:
        self._key: _Keyframe | None = None
        self._key_pose = self._from_key = UNMOVED
        self._trusted = self._elsewhere = False
        self._matched_s = self._seen_s = 0.0
        self._other: _Keyframe | None = None

    @property
    def pose(self) -> Pose:
        """The last one that was measured."""
        return self._from_key.then(self._key_pose)

    def update(self, picture: Picture, pts_s: float) -> Pose | None:
        """Give the pose, or None if the camera looks somewhere else."""
        # The size is kept, as a camera may change the shape of its pixels at night.
        size = self._key.view.size if self._key else _thumbnail_size(picture)
        view, pose = _Thumbnail.of(picture, size), self.pose
        key = self._key = self._key or _Keyframe(view, pts_s)
        # During an outage, day may have turned to night.
        self._trusted &= pts_s - self._seen_s < _STALE_S
        self._seen_s, age_s = pts_s, pts_s - key.pts_s

        share = key.share(in_place := key.in_place(view, self._from_key))
        self._trusted |= share >= _IN_PLACE_SHARE and age_s >= _SETTLE_S
        found = self._from_key if share >= _IN_PLACE_SHARE else None
        if not found and key.has_detail:
            found = key.find(view, self._from_key)
        is_away = self._elsewhere or has_moved(pose)
        if found or (share >= _LEFT_BEHIND_SHARE and not is_away):
            self._from_key, self._matched_s = found or self._from_key, pts_s
            self._other, self._elsewhere = None, False
            key.learn(in_place if pose == self.pose else key.in_place(view, self._from_key))
            pose = self.pose
            renews = age_s >= (_RENEW_S if share >= _IN_PLACE_SHARE else _STALE_S)
        elif is_away or self._is_elsewhere(key, view, pts_s):
            return None
        else:
            renews = pts_s - self._matched_s >= (_STALE_S if self._trusted else _SETTLE_S)
        if renews and not has_moved(pose):
            self._trusted &= share >= _IN_PLACE_SHARE
            # Corners count as in place a pixel off, which must not be handed on.
            exact = (found and key.find(view, found)) or self._from_key
            exact = exact.then(self._key_pose)
            self._key, self._from_key, self._matched_s = _Keyframe(view, pts_s), UNMOVED, pts_s
            offset = np.subtract(exact, UNMOVED)
            self._key_pose = Pose(*(exact - offset.clip(-_LEAK, _LEAK)).tolist())
        return pose

    def _is_elsewhere(self, key: _Keyframe, view: _Thumbnail, pts_s: float) -> bool:
        """Tell whether a view that matches nothing is a steady scene of its own, in like light."""
        other = self._other
        if not self._trusted or not view.is_lit_like(key.view):
            self._other = None
        elif other and other.share(other.in_place(view)) >= _IN_PLACE_SHARE:
            # If a crowd has left, what it did not hide was in the keyframe too.
            is_new = other.share(other.in_place(key.view)) < _CHANCE_SHARE
            self._elsewhere = is_new and pts_s - other.pts_s >= _SETTLE_S
        else:
            self._other = _Keyframe(view, pts_s)
        return self._elsewhere


def has_moved(pose: Pose) -> bool:
    """Tell whether any edge of the picture is too far from its place for shapes to fit."""
    edges = np.add(pose.shift, np.array([[0], [pose.zoom - 1]]))
    return bool(np.abs(edges).max() > _TOLERANCE)


def _thumbnail_size(picture: Picture) -> NDArray[np.int_]:
    size = np.array(picture.shape[1::-1])
    return np.asarray(np.rint(size * _THUMBNAIL_PX / size.max()).clip(32), int)
