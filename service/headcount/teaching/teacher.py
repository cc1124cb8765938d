"""The teaching that this process does for its cameras. Routes ask it."""

import logging
import secrets
import shutil
import threading
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, Field

from headcount.render.privacy import require_pictures
from headcount.results import timestamp
from headcount.runtime.analyser import Analyser
from headcount.runtime.clock import Clock
from headcount.runtime.errors import ConflictError, UnknownError
from headcount.settings.camera import CameraSettings
from headcount.settings.server import ServerSettings
from headcount.store.pictures import GoneError, PictureSet, PictureStore
from headcount.store.protocols import TaughtModels
from headcount.store.taught import MAX_TAUGHT, Outcome, TaughtModel, packed
from headcount.teaching.collecting import Collector
from headcount.teaching.job import Job, Stage
from headcount.teaching.lesson import KIND, Lesson
from headcount.teaching.trainer import Trainer, missing_extra
from headcount_models.errors import HeadcountError

_log = logging.getLogger(__name__)

MIN_CHECKED = 10
# The staged frames, the state of the run and the graphs take no more than this.
_WORK_BYTES = 100 << 20


class Training(BaseModel):
    state: Literal["running", "done", "failed", "cancelled"]
    stage: Stage | None = None
    progress: float | None = Field(default=None, description="From 0 to 1; anew for the audit")
    model: str | None = Field(default=None, description="The taught model, once it is stored")
    error: str | None = None


_INTERRUPTED = Training(state="failed", error="the service stopped, or the camera moved, meanwhile")


@dataclass
class _Run:
    trainer: Trainer
    album: PictureSet
    camera: CameraSettings
    stored: Outcome | None = None


class Teacher:
    """A camera has one lesson, and the process fine-tunes for one camera at a time."""

    def __init__(
        self,
        analyser: Analyser,
        pictures: PictureStore,
        models: TaughtModels,
        settings: ServerSettings,
        clock: Clock,
    ) -> None:
        self._analyser, self._pictures, self._models = analyser, pictures, models
        self._settings, self._clock = settings, clock
        self.collector = Collector(analyser, clock)
        self._changing = threading.RLock()
        self._run: _Run | None = None
        # By album. A full disk may keep the last ending from being noted there.
        self._ended: dict[str, Training] = {}

    def lesson(self, camera: str) -> Lesson | None:
        lessons = map(Lesson.of, self._pictures.sets(camera, KIND))
        return next((each for each in lessons if each is not None), None)

    def picked(self, camera: str) -> Lesson:
        """Give the lesson, whose frames no longer change."""
        if (lesson := self.lesson(camera)) is None:
            raise UnknownError("this camera has no frames to teach with; pick some first")
        if self.collector.left_s(camera) is not None:
            raise ConflictError("frames are still being picked")
        return lesson

    def pick(self, camera: str, frames: int, seconds: float) -> None:
        _, settings = self._analyser.pictured(camera)
        require_pictures(settings)
        with self._changing:
            if self.lesson(camera) is not None:
                raise ConflictError("this camera has frames already; delete them first")
            album = self._pictures.create(camera, KIND, self._clock.wall_s())
            self.collector.start(Lesson.begin(album, settings), frames, seconds)

    def forget(self, camera: str) -> None:
        with self._changing:
            self.collector.stop(camera)
            self.cancel(camera)
            for album in self._pictures.sets(camera, KIND):
                album.delete()

    def training(self, album: PictureSet) -> Training | None:
        """Tell how the last fine-tuning on a lesson stands."""
        with self._changing:
            if (run := self._run) and run.album.id == album.id:
                stage, progress = run.trainer.report.stage, round(run.trainer.report.progress, 3)
                model = run.trainer.job.name if run.stored else None
                return Training(state="running", stage=stage, progress=progress, model=model)
            record = self._ended.get(album.id) or album.record("training")
        return Training.model_validate(record) if record else None

    def train(self, camera: str) -> None:
        _, settings = self._analyser.pictured(camera)
        require_pictures(settings)
        with self._changing:
            album = self._ready(self.picked(camera))
            name = f"{camera[:50]}-{secrets.token_hex(4)}"
            job = Job(
                pictures=album.folder.parent.resolve(),
                camera=camera,
                album=album.id,
                # What is in the album goes with its pictures, also if this process is killed.
                work=album.folder.resolve() / "work" / name,
                name=name,
                origin=self._analyser.models.folder(settings.model).resolve(),
                threshold=settings.threshold,
                economy=settings.economy and self._analyser.model.device == "cpu",
                reid=self._settings.reid_model,
                acsiam=self._settings.acsiam_model,
                steps=self._settings.teach_steps,
            )
            shutil.rmtree(job.work.parent, ignore_errors=True)
            with album.growing(_WORK_BYTES):
                job.work.parent.mkdir()
                job.work.mkdir()
            # This stands unless the run ends while the process is there to note it.
            album.write_record("training", _INTERRUPTED.model_dump())
            self._run = _Run(Trainer(job, self._settings.teach_nice), album, settings)
        _log.info("camera %s: fine-tuning %s", camera, name, extra={"camera": camera})

    def cancel(self, camera: str) -> None:
        with self._changing:
            if self._run and self._run.camera.id == camera:
                self._end(self._run, Training(state="cancelled"))

    def tend(self) -> None:
        with self._changing:
            if not (run := self._run):
                return
            over = run.trainer.over
            try:
                if not run.album.folder.is_dir():
                    raise GoneError
                self._store_model(run)
            except (HeadcountError, OSError) as error:
                self._end(run, Training(state="failed", error=f"no model can be stored: {error}"))
                return
            if over:
                self._end(run, Training(state="failed", error=run.trainer.report.error))
            elif run.camera.id not in self._analyser.cameras:
                self._end(run, _INTERRUPTED)

    def close(self) -> None:
        with self._changing:
            if self._run:
                self._end(self._run, _INTERRUPTED)

    def _ready(self, lesson: Lesson) -> PictureSet:
        checked = [frame for frame in lesson.frames() if frame.checked]
        if cause := missing_extra():
            raise ConflictError(cause)
        if self._run:
            raise ConflictError(f"the camera {self._run.camera.id} is being taught; wait for that")
        if len(checked) < MIN_CHECKED or len({frame.apart for frame in checked}) < 2:
            raise ConflictError(
                f"check at least {MIN_CHECKED} frames first, both some that are kept apart and "
                "some that are not"
            )
        if not any(frame.heads for frame in checked if not frame.apart):
            raise ConflictError("the frames that would train have no heads to learn from")
        if len(self._models.listed()) >= MAX_TAUGHT:
            raise ConflictError(f"there may be at most {MAX_TAUGHT} taught models; delete one")
        return lesson.album

    def _store_model(self, run: _Run) -> None:
        """It is stored as soon as it is whole, and again with its score on the audit."""
        job, outcome = run.trainer.job, run.trainer.outcome
        if not outcome or outcome == run.stored:
            return
        # The user may have deleted it in between.
        if not run.stored or job.name in self._models.listed():
            self._models.add(self._record(run, outcome), packed(job.work / "model"))
        run.stored = outcome
        run.album.write_record("training", Training(state="done", model=job.name).model_dump())

    def _record(self, run: _Run, outcome: Outcome) -> TaughtModel:
        return TaughtModel(
            name=run.trainer.job.name,
            camera=run.camera.id,
            time=timestamp(self._clock.wall_s()),
            previous=run.camera.model,
            previous_threshold=run.camera.threshold,
            **dict(outcome),
        )

    def _end(self, run: _Run, ending: Training) -> None:
        """Once there is a model, the run is done, whatever became of the audit."""
        run.trainer.stop()
        if run.stored:
            ending = Training(state="done", model=run.trainer.job.name, error=ending.error)
        shutil.rmtree(run.trainer.job.work.parent, ignore_errors=True)
        self._run, self._ended = None, {run.album.id: ending}
        with suppress(HeadcountError):
            run.album.write_record("training", ending.model_dump())
            self._ended = {}
        text = ": ".join(filter(None, (ending.state, ending.error)))
        _log.info("camera %s: fine-tuning %s", run.camera.id, text, extra={"camera": run.camera.id})
