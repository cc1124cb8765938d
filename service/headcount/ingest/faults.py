"""Picture faults: a camera or recording that is black, covered, noise, smeared, frozen or moved."""

from collections import deque
from dataclasses import replace
from enum import StrEnum

import cv2
import numpy as np

from headcount.ingest.camera_motion import CameraMotion, has_moved
from headcount.ingest.frames import Frame, Picture, without_captions
from headcount.settings.camera import AnalysisSettings
from headcount_models.patches import halved

# A flash or a passing hand costs its frames, and is not reported.
_REPORT_AFTER_S = 1.0
# Blocks this large average a sensor's noise away.
_BLOCKS_A_SIDE, _MIN_BLOCK_PX = 80, 8
_DETAIL_LEVELS, _MIN_DETAILED_SHARE = 3, 0.004
_DARK_LEVEL = 32
# The blocks of static resemble neither their neighbours nor themselves a frame ago.
_MAX_STATIC_CORRELATION = 0.3
# A smear fills at least the lowest third, with streaks that keep their level all the way down.
_SMEARED_PART, _STREAK_LEVELS, _MIN_STREAK_SHARE, _MIN_EDGE_SHARE = 3, 2, 0.95, 0.2
# A frozen sensor's key frames still differ by this much in a block, and in the mean of the pixels.
# A working sensor brings new noise with each, however still the scene is.
_SAME_LEVELS, _REPEAT_LEVELS = 6, 0.8
_MAX_CLOCK_SHARE = 0.015
_MAX_STEP_S = 10.0
# An empty room can be that still, so it must repeat exactly, and for longer.
_EMPTY_PATIENCE = 3


class Fault(StrEnum):
    BLACK = "black: the picture is too dark to show anything"
    COVERED = "covered: the picture shows no detail"
    NOISE = "noise: the picture shows only static"
    SMEARED = "smeared: one row of the picture is drawn down over the rest"
    FROZEN = "frozen: the picture has stopped changing"
    MOVED = "moved: the camera has turned, and its shapes do not fit; turn it back or redraw them"


class PictureMonitor:
    """Fault detection for one source, whether that is a camera or a recording.

    Attributes:
        fault: Why the last frame cannot be counted, if it cannot.
        lasting_fault: The same, once frames have been of no use for long enough to report it.
    """

    def __init__(self, settings: AnalysisSettings) -> None:
        self.fault: Fault | None = None
        self.lasting_fault: Fault | None = None
        self._settings, self._motion, self._freeze = settings, CameraMotion(), _FreezeDetector()
        self._blocks: Picture | None = None
        self._usable_s: float | None = None
        self._in_place_s = 0.0

    def configure(self, settings: AnalysisSettings) -> bool:
        """Take shapes that were drawn anew to fit the present view. Tell if that shifts them."""
        before, self._settings, motion = self._settings, settings, self._motion
        if _drawn(settings) != _drawn(before):
            self._motion = CameraMotion()
        return self._motion.pose != motion.pose

    def inspect(self, frame: Frame, *, people: bool) -> Frame:
        """Judge a frame, and give it with its pose. `people` is whether the last result had any."""
        settings, pts_s = self._settings, frame.source.pts_s
        before, self._blocks = self._blocks, _blocks(frame.picture)
        fault = _blindness(self._blocks, before)
        if not fault and settings.moved_after_s and any(_shapes(settings)):
            whole = frame.picture if frame.uncropped is None else frame.uncropped
            if pose := self._motion.update(whole, pts_s):
                frame = replace(frame, pose=pose)
                self._in_place_s = self._in_place_s if has_moved(pose) else pts_s
            if not pose or pts_s - self._in_place_s >= settings.moved_after_s:
                fault = Fault.MOVED
        if not fault and (wait_s := settings.frozen_after_s):
            is_frozen = self._freeze.update(frame.picture, self._blocks, pts_s, wait_s, people)
            fault = Fault.FROZEN if is_frozen else None
        if not fault or self._usable_s is None:
            self._usable_s = pts_s
        self.fault = fault
        self.lasting_fault = fault if pts_s - self._usable_s >= _REPORT_AFTER_S else None
        return frame


def _shapes(settings: AnalysisSettings) -> list[object]:
    shapes = *settings.zones, *settings.lines, *settings.masks, settings.floor
    return [shape.points for shape in shapes if shape]


def _drawn(settings: AnalysisSettings) -> tuple[object, ...]:
    return _shapes(settings), settings.rotate, settings.aspect, settings.moved_after_s


def _blindness(blocks: Picture, before: Picture | None) -> Fault | None:
    middle = without_captions(blocks)
    detailed = cv2.absdiff(middle, cv2.blur(middle, (3, 3))) >= _DETAIL_LEVELS
    if np.count_nonzero(detailed) < _MIN_DETAILED_SHARE * detailed.size:
        return Fault.BLACK if middle.mean() < _DARK_LEVEL else Fault.COVERED
    if min(middle.shape) < 2 * _SMEARED_PART:
        return None
    if before is not None and before.shape == blocks.shape:
        pairs = (middle, without_captions(before)), (middle[1:], middle[:-1])
        if all(_correlation(*pair) < _MAX_STATIC_CORRELATION for pair in pairs):
            return Fault.NOISE
    lowest = middle[-(len(middle) // _SMEARED_PART) :]
    streaks = np.ptp(lowest, axis=0) <= _STREAK_LEVELS
    edges = cv2.absdiff(lowest[:1, 1:], lowest[:1, :-1]) >= _DETAIL_LEVELS
    is_smeared = streaks.mean() >= _MIN_STREAK_SHARE and edges.mean() >= _MIN_EDGE_SHARE
    return Fault.SMEARED if is_smeared else None


def _correlation(one: Picture, other: Picture) -> float:
    first, second = (each.ravel() - np.float32(each.mean()) for each in (one, other))
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-6))


class _FreezeDetector:
    """Tells a frozen picture from a still scene: nothing moves, and even its noise repeats."""

    def __init__(self) -> None:
        self._since: dict[int, tuple[Picture, float]] = {}
        self._samples: deque[tuple[Picture, float]] = deque(maxlen=2)
        self._repeats, self._pts_s = False, 0.0

    def update(
        self, picture: Picture, blocks: Picture, pts_s: float, wait_s: float, people: bool
    ) -> bool:
        # Nobody knows what happened in a gap.
        if pts_s - self._pts_s > max(wait_s, _MAX_STEP_S):
            self._since.clear()
        self._pts_s = pts_s
        same_s, exact_s = (self._unchanged_s(blocks, pts_s, each) for each in (_SAME_LEVELS, 0))
        if not same_s:
            self._samples.clear()
            self._repeats = False
        elif not self._repeats:
            self._repeats = self._is_repeat(without_captions(picture)[::4, ::4, 1], pts_s, wait_s)
        return (
            self._repeats and same_s >= wait_s and people
        ) or exact_s >= _EMPTY_PATIENCE * wait_s

    def _is_repeat(self, sample: Picture, pts_s: float, wait_s: float) -> bool:
        """Compare some pixels with those of half the wait ago or more, across key frames."""
        samples = self._samples
        if not samples or pts_s - samples[-1][1] >= wait_s / 2:
            samples.append((sample.copy(), pts_s))
        if len(samples) < 2 or (earlier := samples[0][0]).shape != sample.shape:
            return False
        return cv2.norm(earlier, sample, cv2.NORM_L1) < _REPEAT_LEVELS * sample.size

    def _unchanged_s(self, blocks: Picture, pts_s: float, levels: int) -> float:
        """Give how long nothing has changed but a clock among the captions."""
        first, since_s = self._since.get(levels, (blocks[:0], pts_s))
        if first.shape == blocks.shape:
            changed = (cv2.absdiff(first, blocks) > levels).view(np.uint8)
            if not without_captions(changed).any() and changed.mean() <= _MAX_CLOCK_SHARE:
                return pts_s - since_s
        self._since[levels] = blocks, pts_s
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
