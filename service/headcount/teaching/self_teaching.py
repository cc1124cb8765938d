"""Leads each camera from picking to labelling and, if it teaches itself, on to training.

The jobs' stored statuses say where a camera stands, so a restart or another worker goes on there.
"""

import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from prometheus_client.core import GaugeMetricFamily, Metric

from headcount.history.periods import DAY_S
from headcount.jobs.runner import Jobs
from headcount.jobs.status import Status
from headcount.settings.camera import CameraSettings
from headcount.store.pictures import GoneError, PictureSet
from headcount.teaching.agreement import Agreement, agreement_of
from headcount.teaching.frames import KIND, FrameSet, why_not_enough
from headcount.teaching.picking import pick_more, picking, start_picking, view_of
from headcount.teaching.scene import Scene
from headcount.teaching.training import labelling, missing_teacher, start_training, training
from headcount_models.errors import HeadcountError

_log = logging.getLogger(__name__)

_FRAMES_A_ROUND, _MOST_FRAMES = 50, 150
# A round that gave too little to learn from is followed by one so many times as long.
_LONGER = 4
_RETRY_S, _SCENE_S = 1800.0, 60.0


class Statuses(NamedTuple):
    """Those of a set's jobs. What came before its last picking is left out."""

    picked: Status | None = None
    labelled: Status | None = None
    trained: Status | None = None


@dataclass
class _Known:
    """What was last seen of a camera. Its frames are read only when `state` changes."""

    state: object
    stepped_s: float
    looked_s: float = -math.inf
    error: str | None = None
    agreement: Agreement | None = None
    scene: Scene | None = None
    rests: bool = False


class SelfTeaching:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs, self._context = jobs, jobs.context
        self._known: dict[str, _Known] = {}

    def why_not(self, camera: CameraSettings) -> str | None:
        """Say what keeps the camera from teaching itself, whether or not it is meant to."""
        if camera.privacy == "no_pictures":
            return "this camera's privacy lets no picture be stored"
        known = self._known.get(camera.id)
        return missing_teacher(self._context.settings) or (known.error if known else None)

    def agreement(self, camera: CameraSettings) -> Agreement:
        analyser = self._context.analyser
        model = choice.model if (choice := analyser.models.choice(camera.model)) else analyser.model
        return agreement_of(FrameSet.of(self._context.pictures, camera.id), model.name)

    def metrics(self) -> Iterator[Metric]:
        about = "How far the camera's model agrees with the teacher, as F1"
        family = GaugeMetricFamily("headcount_agreement", about, labels=("camera", "light"))
        for camera, known in self._known.copy().items():
            for light in "day", "night":
                figures = getattr(known.agreement, light, None)
                if figures and figures.agreement is not None:
                    family.add_metric([camera, light], figures.agreement)
        yield family

    def tend(self) -> None:
        cameras = self._context.analyser.cameras
        sets = {files.camera: files for files in reversed(self._context.pictures.sets(kind=KIND))}
        self._known = {name: known for name, known in self._known.items() if name in cameras}
        for name, camera in cameras.items():
            try:
                self._tend(camera.settings, sets.get(name))
            except GoneError:
                self._known.pop(name, None)
            except HeadcountError as error:
                _log.warning("camera %s: self-teaching waits: %s", name, error)
                if known := self._known.get(name):
                    known.error = str(error)

    def _tend(self, camera: CameraSettings, files: PictureSet | None) -> None:
        now_s, statuses = self._context.clock.steady_s(), self._statuses(files)
        is_loaded = bool(self._context.analyser.models.choice(camera.model))
        state = camera, is_loaded, [each and (each.id, each.state) for each in statuses]
        known = self._known.get(camera.id)
        if not known or known.state != state or now_s - known.stepped_s > _RETRY_S:
            retries = known is not None and known.state == state
            known = self._known[camera.id] = _Known(
                state, now_s, scene=known.scene if known else None
            )
            known.agreement = self.agreement(camera) if files and is_loaded else None
            known.rests = self._step(camera, statuses, retries=retries)
            known.scene = known.scene if known.rests else None
        if known.rests and now_s - known.looked_s >= _SCENE_S:
            known.looked_s = now_s
            self._look(camera, known)

    def _statuses(self, files: PictureSet | None) -> Statuses:
        if not files or not (picked := self._jobs.status(picking, files)):
            return Statuses()
        later = (self._jobs.status(kind, files) for kind in (labelling, training))
        return Statuses(
            picked, *(s if s and s.arguments.get("after") == picked.id else None for s in later)
        )

    def _step(self, camera: CameraSettings, statuses: Statuses, *, retries: bool) -> bool:
        """Start whatever comes next. Tell whether self-teaching has nothing left to do."""
        jobs, settings, (picked, labelled, _) = self._jobs, self._context.settings, statuses
        can_label = camera.privacy != "no_pictures" and not missing_teacher(settings)
        is_on = can_label and camera.self_teaching != "off"
        if not (frames := FrameSet.of(self._context.pictures, camera.id)):
            if is_on:
                seconds = self._within_life(60 * settings.teach_minutes)
                start_picking(jobs, camera, _FRAMES_A_ROUND, seconds, by_itself=True)
        elif not picked or (is_on and picked.ended and not frames.has_its_pictures):
            if is_on:
                self._renew(frames)
        elif not is_on and self._withdraw(frames, statuses):
            pass
        elif is_on and picked.arguments.get("view") != view_of(camera):
            self._renew(frames)
        elif picked.ended and can_label and frames.picked and _is_due(labelled, retries and is_on):
            if not statuses.trained or statuses.trained.ended:
                jobs.submit(labelling, frames.files, Status(arguments={"after": picked.id}))
        elif (
            is_on
            and picked.ended
            and (not frames.picked or (labelled and labelled.state == "done"))
        ):
            return self._learn(camera, frames, statuses, retries=retries)
        return False

    def _learn(
        self, camera: CameraSettings, frames: FrameSet, statuses: Statuses, *, retries: bool
    ) -> bool:
        """Train on a round's frames, and then begin the next round, until one has lasted a day."""
        picked, _, trained = statuses
        assert picked
        is_enough = not why_not_enough(frames.frames())
        if is_enough and _is_due(trained, retries):
            start_training(self._jobs, frames, by_itself=True)
            return False
        if is_enough and trained and trained.state != "done":
            return False
        last_s, longest_s = picked.arguments["seconds"], self._within_life(DAY_S)
        if picked.state == "failed":
            if not retries:
                return False
        elif last_s >= longest_s or len(frames.picked) > _MOST_FRAMES - _FRAMES_A_ROUND:
            return True
        seconds = longest_s if is_enough else min(_LONGER * last_s, longest_s)
        pick_more(self._jobs, camera, frames, _FRAMES_A_ROUND, seconds, by_itself=True)
        return False

    def _withdraw(self, frames: FrameSet, statuses: Statuses) -> bool:
        """End what self-teaching has begun, and delete its pictures unless they were corrected."""
        picked, _, trained = statuses
        if trained and trained.arguments.get("by_itself"):
            self._jobs.cancel(training, frames.files)
        if not picked or not picked.arguments.get("by_itself"):
            return False
        if any(frame.checked for frame in frames.frames()):
            self._jobs.cancel(picking, frames.files)
            return False
        self._jobs.delete(frames.files)
        return True

    def _look(self, camera: CameraSettings, known: _Known) -> None:
        running = self._context.analyser.cameras.get(camera.id)
        if running and (analysed := running.fresh()):
            if not known.scene and (frames := FrameSet.of(self._context.pictures, camera.id)):
                known.scene = Scene(frames)
            if known.scene and known.scene.has_changed(analysed):
                known.rests = False
                if frames := FrameSet.of(self._context.pictures, camera.id):
                    self._renew(frames)

    def _renew(self, frames: FrameSet) -> None:
        if any(frame.checked for frame in frames.frames()):
            raise HeadcountError(
                "its frames are out of date, but hold corrections; delete them to learn anew"
            )
        _log.info("camera %s: its frames are out of date, so it learns anew", frames.files.camera)
        self._jobs.delete(frames.files)

    def _within_life(self, seconds: float) -> float:
        """The frames must not expire before they have been learnt from."""
        return min(seconds, self._context.pictures.days * DAY_S / 3)


def _is_due(status: Status | None, retries: bool) -> bool:
    return not status or (retries and status.state in ("failed", "cancelled"))
