"""Makes labels from the teacher's peaks and the camera's own tracks, and ignores what is in doubt.

A place is taught as background only if nothing speaks for a person there.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from headcount.ingest.frames import Picture
from headcount.teaching.hindsight import Sightings
from headcount_models.data.labels import Labels
from headcount_models.gnanet.config import USUAL_FOOT
from headcount_models.gnanet.peaks import Heads, Peaks
from headcount_models.metrics.points import outside
from headcount_models.teacher.fusion import DOUBTFUL, SURE, Bodies, labels_of

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

# Under the first score the teacher denies a head, and from the second its own peak is a doubt.
_DENIED, _FAINT = 0.02, 0.1
_SURE_TRACK, _SURE_ALONE, _SURE_BODY = 0.6, 0.9, 0.9
# The teacher knows a view if it sees this share of the heads that the camera is sure of.
_TRUSTED_SHARE = 0.75
_REACH_SIZES, _MIN_REACH_PX = 0.7, 6.0
_OWN_PLACE = 0.7
# What shows at one place in this share of the frames may be a thing.
_FIXED_SHARE, _FIXED_SIZES, _MIN_FRAMES = 0.7, 0.25, 5
_MOTION_SIZE, _SAME_LEVELS, _MOVED_LEVELS = (160, 120), 11, 22


class Evidence(NamedTuple):
    """All that is known of a frame, in its pixels. `small` is from `reduced`."""

    teachers: Peaks
    bodies: Bodies
    own: Sightings
    size: tuple[int, int]
    small: NDArray[np.float32]
    night: bool


def reduced(picture: Picture) -> NDArray[np.float32]:
    return np.asarray(cv2.resize(picture, _MOTION_SIZE, interpolation=cv2.INTER_AREA), np.float32)


def settled(frames: Sequence[Evidence]) -> list[Labels]:
    """Label all frames of one camera. They are taken together, to learn what the teacher knows."""
    trusted = _is_trusted(frames)
    backgrounds = {
        night: np.median([each.small for each in frames if each.night == night], 0)
        for night in {each.night for each in frames}
    }
    changes = [_change(each.small, backgrounds[each.night]) for each in frames]
    labels = [
        _labels(frame, _fixed(frame.teachers, frames), change, trusted=trusted)
        for frame, change in zip(frames, changes, strict=True)
    ]
    head_px = float(np.median([size for each in labels for size in each.size] or [0]))
    return [
        _with_motion_ignored(*each, head_px) for each in zip(labels, frames, changes, strict=True)
    ]


def _change(small: NDArray[np.float32], background: NDArray[np.float32]) -> NDArray[np.float32]:
    """Give how far each pixel is from the scene's background, apart from a change of light."""
    change = small - background
    return np.asarray(abs(change - np.median(change, (0, 1))).max(2))


def _is_scenery(heads: Heads, change: NDArray[np.float32], size: tuple[int, int]) -> Mask:
    """Mark the places around which the picture is as it always is."""
    places = (heads.xy / size * _MOTION_SIZE).clip(0, np.subtract(_MOTION_SIZE, 1)).astype(int)
    around = cv2.dilate(change, np.ones((3, 3), np.uint8))
    return np.asarray(around[places[:, 1], places[:, 0]] <= _SAME_LEVELS)


def _near(first: Heads, second: Heads) -> Floats:
    """Say from 1 to 0 how near each pair is, where 0 is out of reach."""
    reach = np.maximum(_REACH_SIZES * np.maximum.outer(first.size, second.size), _MIN_REACH_PX)
    return np.asarray((1 - cdist(first.xy, second.xy) / reach).clip(0))


def _teachers_say(frame: Evidence) -> Floats:
    """Give the teacher's highest score at each of the camera's sightings."""
    scores = (_near(frame.own, frame.teachers) > 0) * frame.teachers.score
    return np.asarray(scores.max(1, initial=0))


def _is_trusted(frames: Sequence[Evidence]) -> bool:
    scores = np.concatenate([_teachers_say(each)[each.own.score >= _SURE_ALONE] for each in frames])
    return len(scores) > 0 and bool(np.mean(scores >= DOUBTFUL) >= _TRUSTED_SHARE)


def _fixed(peaks: Peaks, frames: Sequence[Evidence]) -> Mask:
    shown = np.zeros(len(peaks))
    for other in frames:
        gaps = cdist(peaks.xy, other.teachers.xy[other.teachers.score >= DOUBTFUL])
        shown += gaps.min(1, initial=np.inf) < _FIXED_SIZES * peaks.size
    return shown >= max(_FIXED_SHARE * len(frames), _MIN_FRAMES)


def _labels(frame: Evidence, fixed: Mask, change: NDArray[np.float32], *, trusted: bool) -> Labels:
    teachers, own = frame.teachers, frame.own
    belief = np.maximum(own.score, own.track_score)
    gain = _near(teachers, own) * np.sqrt(np.outer(teachers.score, belief))
    rows, columns = linear_sum_assignment(gain, maximize=True)
    rows, columns = (each[gain[rows, columns] > 0] for each in (rows, columns))
    support, places = np.zeros(len(teachers)), teachers.xy.copy()
    support[rows] = belief[columns]
    # The teacher knows better what a head is, but not where its middle is.
    places[rows] += _OWN_PLACE * own.score[columns, None] * (own.xy[columns] - places[rows])
    # The less sure the teacher is, the surer the camera must be.
    is_head = teachers.score + SURE * support >= SURE
    is_head &= teachers.score >= (DOUBTFUL if trusted else _DENIED)
    is_head &= ~fixed | (support >= _SURE_ALONE)
    heads = teachers.select(is_head)

    spare = _near(own, heads).sum(1) == 0
    own, belief, denied = own.select(spare), belief[spare], _teachers_say(frame)[spare] < _DENIED
    # What walks or has come into the scene is someone, unless it lies on another's body.
    boxes = frame.bodies.boxes[frame.bodies.score >= _SURE_BODY]
    headed = boxes[[not outside(heads.xy, box[None]).all() for box in boxes]]
    stays = (own.track_score == 0) & _is_scenery(own, change, frame.size)
    is_thing = trusted & denied & (stays | ~outside(own.xy, headed))
    is_tracked = (not trusted) & (own.track_score >= _SURE_TRACK) & (own.score >= DOUBTFUL)
    is_doubt = ~is_thing & ((belief >= DOUBTFUL) | (own.track_score > 0))

    scores = (
        np.select([is_head, teachers.score >= _FAINT], [SURE, DOUBTFUL]),
        np.select([is_tracked, is_doubt], [SURE, DOUBTFUL]),
    )
    xy, size = np.vstack([places, own.xy]), np.concatenate([teachers.size, own.size])
    foot = xy + size[:, None] * USUAL_FOOT
    if teachers.foot is not None:
        foot[: len(teachers)] = teachers.foot + places - teachers.xy
    return labels_of(Peaks(xy, np.concatenate(scores), size, 0 * size, foot), frame.bodies)


def _with_motion_ignored(
    labels: Labels, frame: Evidence, change: NDArray[np.float32], head_px: float
) -> Labels:
    """Whatever has come into the scene and shows no head may be someone whom both have missed."""
    moved = change > _MOVED_LEVELS
    solid = cv2.morphologyEx(moved.astype(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))
    blobs = np.asarray(cv2.connectedComponentsWithStats(solid)[2][1:], float)
    scale = np.divide(frame.size, _MOTION_SIZE)
    blobs = blobs[blobs[:, 4] * scale.prod() >= head_px**2 / 2]
    start, end = blobs[:, :2] * scale, (blobs[:, :2] + blobs[:, 2:4]) * scale
    boxes = np.hstack([start - head_px / 2, end + head_px / 2])
    headless = boxes[[bool(outside(labels.xy, box[None]).all()) for box in boxes]]
    return replace(labels, ignore=np.vstack([labels.ignore, headless]))
