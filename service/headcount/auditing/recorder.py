"""The job that records a camera: it stores the frames that are analysed, and what they counted."""

from headcount.auditing.recordings import KIND, RecordedFrame, Recording, changed_settings
from headcount.jobs.job import INTERRUPTED, Job, Priority, job_kind
from headcount.jobs.runner import Jobs
from headcount.jobs.status import Status
from headcount.render.privacy import require_pictures
from headcount.render.stored import store_frame
from headcount.runtime.errors import ConflictError
from headcount.settings.camera import CameraSettings
from headcount_models.errors import HeadcountError

# Frames further apart than this have a gap between them.
_MAX_STEP_S = 5.0


def plan_recording(
    jobs: Jobs, camera: CameraSettings, start_s: float | None, length_s: float
) -> Recording:
    _require_recordable(camera)
    pictures = jobs.context.pictures
    with jobs.admitting:
        start_s = max(start_s or 0, jobs.context.clock.wall_s())
        end_s = start_s + length_s
        for files in pictures.sets(camera.id, KIND):
            other = jobs.status(recording, files) or Status(state="failed")
            if not other.ended and other.start_s < end_s and start_s < other.arguments["end_s"]:
                raise ConflictError("start: another recording of this camera has that time")
        files = pictures.create(camera.id, KIND, start_s)
        jobs.submit(recording, files, Status(start_s=start_s, arguments={"end_s": end_s}))
    return Recording(files)


@job_kind(KIND, Priority.LIVE, restarts=2, backlog=50)
def recording(job: Job) -> None:
    """After a restart, it goes on only if it had no frame yet."""
    if (stored := Recording(job.files)).setup:
        raise HeadcountError(INTERRUPTED)
    time_s = missing_s = last_pts_s = last_came_s = 0.0
    for number, (analysed, came_s) in enumerate(job.frames(job.status.arguments["end_s"])):
        camera, model, source = job.camera, analysed.result["model"], analysed.source
        if not number:
            _require_recordable(camera)
            stored.begin(first := camera, first_model := model)
        if changed_settings(first, camera) or first.url != camera.url or first_model != model:
            raise HeadcountError("the camera's settings or its model were changed")
        if job.dropped_frames:
            raise HeadcountError("the machine could not store the frames as fast as they came")
        if number:
            if not 0 < (step_s := source.pts_s - last_pts_s) <= _MAX_STEP_S:
                missing_s += (step_s := max(came_s - last_came_s, 0.001))
            time_s += step_s
        last_pts_s, last_came_s = source.pts_s, came_s
        crossings = [(line, way) for line, way, _ in analysed.figures.passages]
        frame = RecordedFrame(round(time_s, 3), round(missing_s, 3), source.display.size, crossings)
        store_frame(job.files, number, analysed, camera)
        stored.add(frame, analysed.detections)
    if not stored.setup:
        raise HeadcountError("the camera gave no pictures, or the service was not running")


def _require_recordable(camera: CameraSettings) -> None:
    require_pictures(camera)
    if not camera.lines:
        raise ConflictError("lines: the camera has none, so there are no crossings to audit")
