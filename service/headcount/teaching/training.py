"""The jobs that label a camera's frames, and fine-tune on them. Each runs a process of its own."""

import secrets
import shutil
from collections.abc import Mapping
from contextlib import closing

from headcount.inference.loading import bundled_finders, model_folder
from headcount.jobs.job import Job, Priority, job_kind
from headcount.jobs.runner import Jobs
from headcount.jobs.status import Status
from headcount.results import timestamp
from headcount.runtime.errors import ConflictError
from headcount.settings.camera import CameraSettings
from headcount.settings.server import ServerSettings
from headcount.store.taught import MAX_TAUGHT, Outcome, TaughtModel, packed
from headcount.teaching.frames import KIND, FrameSet, why_not_enough
from headcount.teaching.messages import Labelling, Request
from headcount.teaching.picking import picking
from headcount.teaching.process import missing_extra, reports_of
from headcount_models.errors import HeadcountError

# The staged frames, the state of the run and the graphs take no more than this.
_WORK_BYTES = 100 << 20


def missing_teacher(settings: ServerSettings) -> str | None:
    if settings.teacher_model == "none":
        return "the service was started with --teacher-model none"
    return missing_extra(teacher=True)


@job_kind(KIND, Priority.LOW, restarts=5)
def labelling(job: Job) -> None:
    settings, files = job.context.settings, job.files
    teacher = model_folder(settings.teacher_model).resolve()
    request = Labelling(
        pictures=files.folder.parent.resolve(), camera=files.camera, teacher=teacher
    )
    with closing(reports_of(request, settings, job.wait)) as reports:
        for report in reports:
            job.report(report.progress, report.stage)


def start_training(jobs: Jobs, frames: FrameSet, *, by_itself: bool = False) -> None:
    """Self-teaching queues, but a user is told to wait."""
    files = frames.files
    with jobs.admitting:
        if cause := missing_extra() or why_not_enough(frames.frames()):
            raise ConflictError(cause)
        for other in jobs.unfinished(training):
            if other.files.id == files.id or not (by_itself or _is_by_itself(other)):
                raise ConflictError(
                    f"the camera {other.files.camera} is being taught; wait for that"
                )
        if len(jobs.context.taught.listed()) >= MAX_TAUGHT:
            raise ConflictError(f"there may be at most {MAX_TAUGHT} taught models; delete one")
        # What is in this folder goes with the pictures, also if this process is killed.
        shutil.rmtree(files.folder / "work", ignore_errors=True)
        name = f"{files.camera[:50]}-{secrets.token_hex(4)}"
        with files.growing(_WORK_BYTES):
            (files.folder / "work").mkdir()
            (files.folder / "work" / name).mkdir()
        if not frames.is_labelled:
            # The user has checked enough by hand, and need not wait for the teacher.
            jobs.cancel(labelling, files)
        picked = jobs.status(picking, files)
        arguments = {
            "name": name,
            "after": picked.id if picked and picked.ended else None,
            "by_itself": by_itself,
        }
        jobs.submit(training, files, Status(arguments=arguments))


def _is_by_itself(job: Job) -> bool:
    return bool(job.status.arguments.get("by_itself"))


@job_kind(KIND, Priority.LOW)
def training(job: Job) -> None:
    """A user's model is stored as soon as it is whole, and again with its score on the audit.

    Self-teaching stores one only at the end, and only if it is clearly better.
    """
    analyser, _, taught, settings, _ = job.context
    camera, name = analyser.listed(job.files.camera), job.status.arguments["name"]
    origin = (
        _last_not_self_taught(camera.model, taught.listed()) if _is_by_itself(job) else camera.model
    )
    request = Request(
        pictures=job.files.folder.parent.resolve(),
        camera=camera.id,
        work=job.files.folder.resolve() / "work" / name,
        name=name,
        origin=analyser.models.folder(origin).resolve(),
        old=analyser.models.folder(camera.model).resolve(),
        threshold=camera.threshold,
        economy=camera.economy and analyser.model.device == "cpu",
        reid=settings.reid_model,
        acsiam=settings.acsiam_model,
        steps=settings.teach_steps,
    )
    outcome = None
    try:
        with closing(reports_of(request, settings, job.wait)) as reports:
            for report in reports:
                outcome = report.outcome or outcome
                # The user may have deleted the model in between.
                is_wanted = not job.status.result or name in taught.listed()
                if report.outcome and is_wanted and not _is_by_itself(job):
                    _store(job, request, camera, origin, report.outcome)
                job.report(report.progress, report.stage)
        if outcome and _is_by_itself(job):
            job.keep(gain=outcome.gain)
            if outcome.gain == "clear":
                _store(job, request, camera, origin, outcome)
                _forget_outdated(job, camera, name)
    finally:
        shutil.rmtree(request.work.parent, ignore_errors=True)


def _last_not_self_taught(model: str | None, taught: Mapping[str, TaughtModel]) -> str | None:
    """Each lesson starts from it anew, so that mistakes cannot add up."""
    record = taught.get(model or "")
    if not record or not record.self_taught:
        return model
    return record.origin if record.origin in (*taught, *bundled_finders()) else None


def _store(
    job: Job, request: Request, camera: CameraSettings, origin: str | None, outcome: Outcome
) -> None:
    record = TaughtModel(
        **dict(outcome),
        name=request.name,
        camera=camera.id,
        time=timestamp(job.context.clock.wall_s()),
        previous=camera.model,
        previous_threshold=camera.threshold,
        origin=origin,
        self_taught=_is_by_itself(job),
    )
    try:
        job.context.taught.add(record, packed(request.work / "model"))
    except (HeadcountError, OSError) as error:
        raise HeadcountError(f"no model can be stored: {error}") from error
    job.keep(model=request.name)


def _forget_outdated(job: Job, camera: CameraSettings, newest: str) -> None:
    """Of the camera's self-taught models, only the newest and those in use stay."""
    kept = {newest, camera.model, *job.context.analyser.named_models()}
    for name, record in job.context.taught.listed().items():
        if record.self_taught and record.camera == camera.id and name not in kept:
            job.context.taught.delete(name)
