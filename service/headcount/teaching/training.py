"""The job that fine-tunes a camera's model on its checked frames, and stores the new model."""

import secrets
import shutil
from contextlib import closing

from headcount.jobs.job import Job, Priority, job_kind
from headcount.jobs.runner import Jobs
from headcount.jobs.status import Status
from headcount.results import timestamp
from headcount.runtime.errors import ConflictError
from headcount.store.taught import MAX_TAUGHT, TaughtModel, packed
from headcount.teaching.frames import KIND, FrameSet
from headcount.teaching.messages import Request
from headcount.teaching.process import missing_extra, reports_of
from headcount_models.errors import HeadcountError

MIN_CHECKED = 10
# The staged frames, the state of the run and the graphs take no more than this.
_WORK_BYTES = 100 << 20


def start_training(jobs: Jobs, frames: FrameSet) -> None:
    """A process fine-tunes for one camera at a time."""
    files, checked = frames.files, [frame for frame in frames.frames() if frame.checked]
    with jobs.admitting:
        if cause := missing_extra():
            raise ConflictError(cause)
        for other in jobs.unfinished(training):
            raise ConflictError(f"the camera {other.files.camera} is being taught; wait for that")
        if len(checked) < MIN_CHECKED or len({frame.apart for frame in checked}) < 2:
            raise ConflictError(
                f"check at least {MIN_CHECKED} frames first, both some that are kept apart and "
                "some that are not"
            )
        if not any(frame.heads for frame in checked if not frame.apart):
            raise ConflictError("the frames that would train have no heads to learn from")
        if len(jobs.context.taught.listed()) >= MAX_TAUGHT:
            raise ConflictError(f"there may be at most {MAX_TAUGHT} taught models; delete one")
        # What is in this folder goes with the pictures, also if this process is killed.
        shutil.rmtree(files.folder / "work", ignore_errors=True)
        name = f"{files.camera[:50]}-{secrets.token_hex(4)}"
        with files.growing(_WORK_BYTES):
            (files.folder / "work").mkdir()
            (files.folder / "work" / name).mkdir()
        jobs.submit(training, files, Status(arguments={"name": name}))


@job_kind(KIND, Priority.LOW)
def training(job: Job) -> None:
    """The model is stored as soon as it is whole, and again with its score on the audit."""
    analyser, _, taught, settings, clock = job.context
    camera, name = analyser.listed(job.files.camera), job.status.arguments["name"]
    request = Request(
        pictures=job.files.folder.parent.resolve(),
        camera=camera.id,
        work=job.files.folder.resolve() / "work" / name,
        name=name,
        origin=analyser.models.folder(camera.model).resolve(),
        threshold=camera.threshold,
        economy=camera.economy and analyser.model.device == "cpu",
        reid=settings.reid_model,
        acsiam=settings.acsiam_model,
        steps=settings.teach_steps,
    )
    previous = {"previous": camera.model, "previous_threshold": camera.threshold}
    try:
        with closing(reports_of(request, settings.teach_nice, job.wait)) as reports:
            for report in reports:
                # The user may have deleted the model in between.
                if report.outcome and (not job.status.result or name in taught.listed()):
                    about = {"name": name, "camera": camera.id, "time": timestamp(clock.wall_s())}
                    record = TaughtModel.model_validate(about | previous | dict(report.outcome))
                    try:
                        taught.add(record, packed(request.work / "model"))
                    except (HeadcountError, OSError) as error:
                        raise HeadcountError(f"no model can be stored: {error}") from error
                    job.keep(model=name)
                job.report(report.progress, report.stage)
    finally:
        shutil.rmtree(request.work.parent, ignore_errors=True)
