"""Stores the frames that a camera analyses, for as long as one of its recordings is due."""

import logging
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field

from headcount.auditing.recordings import Recording, Shot, changed_settings, recordings_of
from headcount.pipeline import Analysed
from headcount.render.privacy import require_pictures
from headcount.render.stored import store_frame
from headcount.runtime.analyser import Analyser
from headcount.runtime.clock import Clock
from headcount.runtime.errors import ConflictError
from headcount.settings.camera import AnalysisSettings, CameraSettings
from headcount.store.pictures import GoneError, PictureStore
from headcount_models.errors import HeadcountError

_log = logging.getLogger(__name__)

_MAX_WAITING = 50
# Frames further apart than this have a gap between them.
_MAX_STEP_S = 5.0
_LOOK_EVERY_S = 1.0
_INTERRUPTED = "the service was restarted, or the camera moved to another worker"
_NO_FRAMES = "the camera gave no pictures, or the service was not running"


@dataclass
class _Take:
    """A recording that is under way. `last` holds a frame's `pts_s`, when it came and its shot."""

    recording: Recording
    end_s: float
    waiting: deque[tuple[Analysed, float]] = field(default_factory=deque)
    overrun: bool = False
    frames: int = 0
    begun: tuple[AnalysisSettings, str] | None = None
    last: tuple[float, float, Shot] | None = None


class Filming:
    """A camera's turn only queues its frame, so a slow or full disk never holds up the count."""

    def __init__(self, analyser: Analyser, pictures: PictureStore, clock: Clock) -> None:
        self._analyser, self._pictures, self._clock = analyser, pictures, clock
        self._takes: dict[str, _Take] = {}
        self._working, self._looked_s = threading.Lock(), -_LOOK_EVERY_S

    def observe(self, camera: str, analysed: Analysed) -> None:
        if (take := self._takes.get(camera)) and (now_s := self._clock.wall_s()) <= take.end_s:
            take.overrun |= len(take.waiting) >= _MAX_WAITING
            if not take.overrun:
                take.waiting.append((analysed, now_s))

    def plan(self, camera: CameraSettings, start_s: float | None, length_s: float) -> Recording:
        require_pictures(camera)
        if not camera.lines:
            raise ConflictError("lines: the camera has none, so there are no crossings to audit")
        with self._working:
            start_s = max(start_s or 0, self._clock.wall_s())
            for other in recordings_of(self._pictures, camera.id):
                if not other.ended and other.start_s < start_s + length_s and start_s < other.end_s:
                    raise ConflictError("start: another recording of this camera has that time")
            recording = Recording.plan(self._pictures, camera.id, start_s, start_s + length_s)
            if take := self._takes.get(camera.id):
                self._tend(camera.id, take, ending=self._clock.wall_s() > take.end_s)
            self._begin_due()
        return recording

    def stop(self, recording: Recording) -> None:
        """End it now, with the frames that it has had."""
        with self._working:
            camera = recording.album.camera
            if (take := self._takes.get(camera)) and take.recording.id == recording.id:
                self._tend(camera, take, ending=True)
            recording.end(None if recording.begun else "it was stopped before its first frame")

    def tend(self) -> None:
        """Call it several times a second."""
        with self._working:
            for camera, take in list(self._takes.items()):
                self._tend(camera, take, ending=self._clock.wall_s() > take.end_s)
            if self._clock.steady_s() - self._looked_s >= _LOOK_EVERY_S:
                self._looked_s = self._clock.steady_s()
                self._begin_due()

    def _begin_due(self) -> None:
        now_s = self._clock.wall_s()
        for recording in reversed(recordings_of(self._pictures)):
            camera = recording.album.camera
            is_ours = camera in self._analyser.cameras and camera not in self._takes
            with suppress(HeadcountError):
                if not is_ours or now_s < recording.start_s or recording.ended:
                    continue
                if recording.begun:
                    recording.end(_INTERRUPTED)
                else:
                    self._takes[camera] = _Take(recording, recording.end_s)

    def _tend(self, camera: str, take: _Take, *, ending: bool) -> None:
        try:
            if not (running := self._analyser.cameras.get(camera)):
                del self._takes[camera]
                return
            if take.recording.ended:
                ending = True
                take.waiting.clear()
            require_pictures(running.settings)
            for _ in range(len(take.waiting)):
                self._store(camera, take, running.settings, *take.waiting.popleft())
            if take.overrun:
                raise HeadcountError("the machine could not store the frames as fast as they came")
            if not ending:
                return
            cause = None if take.frames else _NO_FRAMES
        except HeadcountError as error:
            cause = str(error)
        del self._takes[camera]
        _log.info("camera %s: a recording has ended%s", camera, f": {cause}" if cause else "")
        with suppress(GoneError):
            take.recording.end(cause)

    def _store(
        self, camera: str, take: _Take, settings: CameraSettings, analysed: Analysed, came_s: float
    ) -> None:
        model, pts_s = analysed.result["model"], analysed.source.pts_s
        if not take.begun:
            take.recording.begin(settings, model)
            take.begun = settings, model
        if changed_settings(take.begun[0], settings) or model != take.begun[1]:
            raise HeadcountError("the camera's settings or its model were changed")
        time_s = missing_s = 0.0
        if take.last:
            last_pts_s, last_came_s, last = take.last
            step_s, missing_s = pts_s - last_pts_s, last.missing_s
            if not 0 < step_s <= _MAX_STEP_S:
                step_s = max(came_s - last_came_s, 0.001)
                missing_s += step_s
            time_s = last.time_s + step_s
        crossings = [(shape.id, way) for shape, way, _ in analysed.moves if shape.kind == "line"]
        shot = Shot(round(time_s, 3), round(missing_s, 3), analysed.source.display.size, crossings)
        store_frame(take.recording.album, take.frames, analysed, settings)
        take.recording.add(shot, analysed.detections)
        take.frames, take.last = take.frames + 1, (pts_s, came_s, shot)
