"""Routes that record a camera, take a tally of the recording, and score its count."""

import threading
from bisect import bisect_left, bisect_right
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Depends, Query, Response
from fastapi.responses import HTMLResponse
from pydantic import AwareDatetime, BaseModel, Field

from headcount.analytics.validation import camera_faults
from headcount.api.dependencies import TheAnalyser, TheProcess
from headcount.api.etags import CHANGED, IfMatch, etag_of, require_match
from headcount.api.patching import invalid, patched, refuse
from headcount.api.pictures import ItsSettings, TheJobs, ThePictures
from headcount.api.roles import needs
from headcount.auditing import recorder, trials
from headcount.auditing.counting import NO_LINES, figures
from headcount.auditing.last_audit import keep_audit, last_audit
from headcount.auditing.recordings import KIND, Recording, Tally, changed_settings, recordings_of
from headcount.evaluation.crossings import Crossing
from headcount.evaluation.pages import render_page
from headcount.jobs.runner import Jobs
from headcount.jobs.status import Status
from headcount.render.privacy import require_pictures
from headcount.results import timestamp
from headcount.runtime.errors import ConflictError, UnknownError
from headcount.settings.camera import AnalysisSettings, Stage, is_model_name, settings_up_to
from headcount.settings.fields import Number, Strict

router = APIRouter(prefix="/v1/cameras/{camera_id}/recordings", tags=["audits"])
# These show no pictures, so the token that only reads may ask for them.
of_figures = APIRouter(prefix="/v1/cameras/{camera_id}", tags=["audits"])

MAX_SECONDS = 15 * 60
_MAX_DAYS_AHEAD = 31
# A start is often given to the minute.
_LATE_S = 60
_MAX_HEADS_S = 10.0
# Frames are turned and stretched before they are stored.
_TRIED = settings_up_to(Stage.CROSSINGS) - settings_up_to(Stage.ORIENTATION)

_State = Literal["waiting", "recording", "done", "failed"]
_tallying = threading.Lock()


def _recording(recording_id: str, camera: ItsSettings, pictures: ThePictures) -> Recording:
    return Recording(pictures.get(camera.id, recording_id, KIND))


TheRecording = Annotated[Recording, Depends(_recording)]


def _whole(recording: TheRecording, jobs: TheJobs) -> Recording:
    if (state := _view(recording, jobs).state) != "done":
        raise ConflictError(
            f"the recording has {'no frames' if state == 'failed' else 'not ended'}"
        )
    return recording


WholeRecording = Annotated[Recording, Depends(_whole)]


class Order(Strict):
    seconds: Annotated[Number, Field(ge=1, le=MAX_SECONDS)] = MAX_SECONDS
    start: Annotated[AwareDatetime | None, Field(description="By default it starts now")] = None


class RecordingView(BaseModel):
    id: str
    state: _State
    error: str | None = Field(description="Why it failed, or ended early")
    start: str
    end: str = Field(description="As it was planned")
    expires: str | None
    frames: int
    seconds: float = Field(description="From its first frame to its last")
    missing_s: float = Field(description="How much of that lies in gaps without frames")
    tally: Literal["none", "begun", "finished"]
    model: str | None
    settings: AnalysisSettings | None = Field(description="Those that decided the count")


class RecordingList(BaseModel):
    items: list[RecordingView]


class Frames(BaseModel):
    times: list[float] = Field(description="Of each frame, in seconds from the first")
    width: int
    height: int


class TrialView(BaseModel):
    state: Literal["running", "done", "failed"]
    changes: dict[str, Any] = Field(description="The settings that differ from the recording's")
    reanalysed: bool = Field(description="False if the recorded tracks were enough")
    progress: float
    error: str | None
    score: dict[str, Any] | None
    baseline: dict[str, Any] | None = Field(description="Without the changes, on the same frames")
    settings: AnalysisSettings = Field(description="All that were scored")
    camera_differs: list[str] = Field(description="Those of them that the camera does not have")


def _view(recording: Recording, jobs: Jobs) -> RecordingView:
    status = jobs.status(recorder.recording, recording.files) or Status(state="failed")
    (frames, last), tally = recording.extent(), recording.tally
    stopped_early = status.state == "cancelled" and not frames
    state: _State
    if status.ended:
        state = "done" if frames else "failed"
    else:
        state = "recording" if status.start_s <= jobs.context.clock.wall_s() else "waiting"
    return RecordingView(
        id=recording.id,
        state=state,
        error="it was stopped before its first frame" if stopped_early else status.error,
        start=timestamp(recording.start_s),
        end=timestamp(status.arguments.get("end_s", recording.start_s)),
        expires=recording.files.expires,
        frames=frames,
        seconds=last.time_s if last else 0,
        missing_s=last.missing_s if last else 0,
        tally="none" if not tally else "finished" if tally.finished else "begun",
        model=recording.setup.get("model"),
        settings=recording.settings if recording.setup else None,
    )


@router.post("", status_code=201, responses={507: {"description": "No room for pictures"}})
@needs("operator")
def record(order: Order, camera: ItsSettings, jobs: TheJobs) -> RecordingView:
    """Store the frames that the camera analyses, now or from a set time."""
    start_s = order.start.timestamp() if order.start else None
    now_s = jobs.context.clock.wall_s()
    if start_s is not None and not -_LATE_S <= start_s - now_s <= _MAX_DAYS_AHEAD * 86_400:
        raise invalid(f"must lie in the next {_MAX_DAYS_AHEAD} days", "body", "start")
    return _view(recorder.plan_recording(jobs, camera, start_s, order.seconds), jobs)


@router.get("")
@needs("viewer")
def list_recordings(camera: ItsSettings, pictures: ThePictures, jobs: TheJobs) -> RecordingList:
    return RecordingList(items=[_view(each, jobs) for each in recordings_of(pictures, camera.id)])


@router.get("/{recording_id}")
@needs("viewer")
def get_recording(recording: TheRecording, jobs: TheJobs) -> RecordingView:
    return _view(recording, jobs)


@router.post("/{recording_id}/stop")
@needs("operator")
def stop_recording(recording: TheRecording, jobs: TheJobs) -> RecordingView:
    """End it now, and keep what it has."""
    jobs.cancel(recorder.recording, recording.files)
    return _view(recording, jobs)


@router.delete("/{recording_id}", status_code=204)
@needs("operator")
def delete_recording(recording: TheRecording, jobs: TheJobs) -> None:
    jobs.delete(recording.files)


@router.get("/{recording_id}/frames")
@needs("viewer")
def recorded_frames(recording: WholeRecording, camera: ItsSettings) -> Frames:
    """The picture of frame n is at `/v1/cameras/{camera_id}/pictures/{recording_id}/{n}.jpg`."""
    require_pictures(camera)
    frames = recording.frames()
    width, height = frames[0].size
    return Frames(times=[frame.time_s for frame in frames], width=width, height=height)


@router.get("/{recording_id}/heads")
@needs("viewer")
def recorded_heads(
    recording: WholeRecording,
    time: Annotated[float, Query(ge=0, allow_inf_nan=False, description="In seconds")],
    within: Annotated[float, Query(ge=0, le=_MAX_HEADS_S, description="Seconds each way")] = 3,
) -> dict[str, list[dict[str, Any]]]:
    """The tracks that the camera had in the frames around a time."""
    frames = recording.frames()
    times_s = [frame.time_s for frame in frames]
    first, end = bisect_left(times_s, time - within), bisect_right(times_s, time + within)
    items = []
    for number, people in enumerate(recording.people(slice(first, end)), first):
        rows = zip(people.xy.tolist(), people.size.tolist(), people.ids, strict=True)
        heads = [{"x": x, "y": y, "size": size, "track": track} for (x, y), size, track in rows]
        size = dict(zip(("width", "height"), frames[number].size, strict=True))
        items.append({"frame": number, "pts": times_s[number], **size, "heads": heads})
    return {"items": items}


@router.get("/{recording_id}/tally")
@needs("viewer")
def get_tally(recording: TheRecording, response: Response) -> Tally:
    tally = recording.tally or Tally(crossings=[], finished=False)
    response.headers["ETag"] = etag_of(tally)
    return tally


@router.put("/{recording_id}/tally", responses=CHANGED)
@needs("operator", listed="briefly")
def put_tally(
    tally: Tally,
    recording: WholeRecording,
    jobs: TheJobs,
    response: Response,
    if_match: IfMatch = None,
) -> Tally:
    """Replace the tally. A finished one becomes the camera's last audit."""
    _check_tally(tally, recording)
    with _tallying:
        require_match(if_match, get_tally(recording, response))
        recording.keep_tally(tally)
        keep_audit(jobs.context.pictures, recording, tally, jobs.context.clock.wall_s())
        return get_tally(recording, response)


def _check_tally(tally: Tally, recording: Recording) -> None:
    lines, last_s = [line.id for line in recording.settings.lines], recording.length_s
    if not lines:
        raise ConflictError(NO_LINES)
    if not set(tally.lines or ()) <= set(lines):
        raise invalid(f"must be among the recording's lines: {', '.join(lines)}", "body", "lines")
    for index, (start_s, end_s) in enumerate(tally.watched or ()):
        if end_s < start_s:
            raise invalid("must not end before it starts", "body", "watched", index)
    for index, crossing in enumerate(tally.crossings):
        if crossing.line not in lines and (crossing.line or len(lines) > 1):
            wanted = f"must be one of the recording's lines: {', '.join(lines)}"
            raise invalid(wanted, "body", "crossings", index, "line")
        if crossing.time > last_s:
            wanted = f"must lie within the recording's {last_s:g} seconds"
            raise invalid(wanted, "body", "crossings", index, "time")


@router.get("/{recording_id}/score", responses={409: {"description": "No finished tally"}})
@needs("viewer")
def get_score(recording: WholeRecording) -> dict[str, Any]:
    """The figures of `headcount audit`, for what the camera counted while it was recorded."""
    return figures(recording, recording.counted())


@router.post("/{recording_id}/trial", status_code=202)
@needs("operator")
def start_trial(
    changes: Annotated[dict[str, Any], Body(examples=[{"threshold": 0.3}])],
    recording: WholeRecording,
    camera: ItsSettings,
    jobs: TheJobs,
) -> TrialView:
    """Count the recording again with these settings changed. The camera keeps its own."""
    require_pictures(camera)
    figures(recording, [])
    for name in changes.keys() - _TRIED:
        raise invalid(f"cannot be tried; these can: {', '.join(sorted(_TRIED))}", "body", name)
    before = recording.settings
    settings = patched(AnalysisSettings, before, changes)
    refuse(camera_faults(settings, before))
    if {line.id for line in settings.lines} != {line.id for line in before.lines}:
        raise invalid("must have the ids of the lines that were tallied", "body", "lines")
    if before.fps and not 0 < settings.fps <= before.fps:
        wanted = f"must be above 0 and at most {before.fps:g}, the rate that was recorded"
        raise invalid(wanted, "body", "fps")
    if settings.model not in (None, before.model) and not is_model_name(settings.model or ""):
        raise invalid("must be the name of a bundled or taught model", "body", "model")
    trials.start_trial(jobs, recording, settings)
    return get_trial(recording, camera, jobs)


@router.get("/{recording_id}/trial")
@needs("viewer")
def get_trial(recording: WholeRecording, camera: ItsSettings, jobs: TheJobs) -> TrialView:
    if not (status := jobs.status(trials.trial, recording.files)) or status.state == "cancelled":
        raise UnknownError("nothing has been tried on this recording")

    def score(name: str) -> dict[str, Any] | None:
        if status.state != "done" or (rows := status.result.get(name)) is None:
            return None
        return figures(recording, [Crossing(*row) for row in rows])

    settings = trials.tried_settings(recording, status)
    return TrialView(
        state="running" if not status.ended else "failed" if status.error else "done",
        changes=status.arguments["changes"],
        reanalysed=status.arguments["reanalysed"],
        progress=status.progress,
        error=status.error,
        score=score("crossings"),
        baseline=score("baseline"),
        settings=settings,
        camera_differs=changed_settings(settings, camera),
    )


@router.delete("/{recording_id}/trial", status_code=204)
@needs("operator")
def cancel_trial(recording: TheRecording, jobs: TheJobs) -> None:
    """Stop the trial, or forget the one that is done."""
    jobs.submit(trials.trial, recording.files, Status(state="cancelled"))


@of_figures.get("/audit", responses={404: {"description": "It has had none"}})
@needs("figures")
def get_last_audit(
    camera: ItsSettings, process: TheProcess, analyser: TheAnalyser
) -> dict[str, Any]:
    """The figures of the camera's last audit, and what has changed since its recording."""
    choice = analyser.models.choice(camera.model)
    model = choice.model.name if choice else camera.model
    if not (audit := process.pictures and last_audit(process.pictures, camera, model or "")):
        raise UnknownError("this camera has not been audited")
    return audit


@of_figures.get("/audit.html", response_class=HTMLResponse)
@needs("figures")
def print_last_audit(
    audit: Annotated[dict[str, Any], Depends(get_last_audit)], camera: ItsSettings
) -> str:
    """The last audit as one page to print or to hand on. It has no pictures."""
    return render_page("audit_summary.html", figures=audit, camera=camera.name or camera.id)
