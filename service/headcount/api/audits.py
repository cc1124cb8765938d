"""Routes that record a camera, take a tally of the recording, and score its count."""

from bisect import bisect_left, bisect_right
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Depends, Query
from pydantic import AwareDatetime, BaseModel, Field

from headcount.analytics.validation import camera_faults
from headcount.api.dependencies import TheAnalyser, TheProcess, part
from headcount.api.patching import invalid, patched, refuse
from headcount.api.pictures import ItsSettings, ThePictures
from headcount.auditing.counting import figures
from headcount.auditing.filming import Filming
from headcount.auditing.last_audit import keep_audit, last_audit
from headcount.auditing.recordings import KIND, Recording, State, Tally, recordings_of
from headcount.auditing.trials import Trials
from headcount.render.privacy import require_pictures
from headcount.results import timestamp
from headcount.runtime.clock import Clock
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

TheFilming = Annotated[Filming, part(Filming)]
TheTrials = Annotated[Trials, part(Trials)]
TheClock = Annotated[Clock, part(Clock)]


def _recording(recording_id: str, camera: ItsSettings, pictures: ThePictures) -> Recording:
    return Recording(pictures.get(camera.id, recording_id, KIND))


TheRecording = Annotated[Recording, Depends(_recording)]


def _whole(recording: TheRecording, clock: TheClock) -> Recording:
    if (state := recording.state(clock.wall_s())) != "done":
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
    state: State
    error: str | None = Field(description="Why it failed, or ended early")
    start: str
    end: str = Field(description="As it was planned")
    expires: str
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


def _view(recording: Recording, clock: Clock) -> RecordingView:
    state = recording.state(clock.wall_s())
    (frames, last), tally = recording.extent(), recording.tally
    return RecordingView(
        id=recording.id,
        state=state,
        error=(recording.ended or {}).get("cause"),
        start=timestamp(recording.start_s),
        end=timestamp(recording.end_s),
        expires=timestamp(recording.album.expires_s or 0),
        frames=frames,
        seconds=last.time_s if last else 0,
        missing_s=last.missing_s if last else 0,
        tally="none" if not tally else "finished" if tally.finished else "begun",
        model=recording.model,
        settings=recording.settings if recording.begun else None,
    )


@router.post("", status_code=201, responses={507: {"description": "No room for pictures"}})
def record(
    order: Order, camera: ItsSettings, _: ThePictures, filming: TheFilming, clock: TheClock
) -> RecordingView:
    """Store the frames that the camera analyses, now or from a set time."""
    start_s = order.start.timestamp() if order.start else None
    if start_s is not None and not -_LATE_S <= start_s - clock.wall_s() <= _MAX_DAYS_AHEAD * 86_400:
        raise invalid(f"must lie in the next {_MAX_DAYS_AHEAD} days", "body", "start")
    return _view(filming.plan(camera, start_s, order.seconds), clock)


@router.get("")
def list_recordings(camera: ItsSettings, pictures: ThePictures, clock: TheClock) -> RecordingList:
    return RecordingList(items=[_view(each, clock) for each in recordings_of(pictures, camera.id)])


@router.get("/{recording_id}")
def get_recording(recording: TheRecording, clock: TheClock) -> RecordingView:
    return _view(recording, clock)


@router.post("/{recording_id}/stop")
def stop_recording(recording: TheRecording, filming: TheFilming, clock: TheClock) -> RecordingView:
    """End it now, and keep what it has."""
    filming.stop(recording)
    return _view(recording, clock)


@router.delete("/{recording_id}", status_code=204)
def delete_recording(recording: TheRecording) -> None:
    recording.album.delete()


@router.get("/{recording_id}/frames")
def recorded_frames(recording: WholeRecording, camera: ItsSettings) -> Frames:
    """The picture of frame n is at `/v1/cameras/{camera_id}/pictures/{recording_id}/{n}.jpg`."""
    require_pictures(camera)
    shots = recording.shots()
    width, height = shots[0].size
    return Frames(times=[shot.time_s for shot in shots], width=width, height=height)


@router.get("/{recording_id}/heads")
def recorded_heads(
    recording: WholeRecording,
    time: Annotated[float, Query(ge=0, allow_inf_nan=False, description="In seconds")],
    within: Annotated[float, Query(ge=0, le=_MAX_HEADS_S, description="Seconds each way")] = 3,
) -> dict[str, list[dict[str, Any]]]:
    """The tracks that the camera had in the frames around a time."""
    shots = recording.shots()
    times_s = [shot.time_s for shot in shots]
    first, end = bisect_left(times_s, time - within), bisect_right(times_s, time + within)
    items = []
    for number, people in enumerate(recording.people(slice(first, end)), first):
        rows = zip(people.xy.tolist(), people.size.tolist(), people.ids, strict=True)
        heads = [{"x": x, "y": y, "size": size, "track": track} for (x, y), size, track in rows]
        size = dict(zip(("width", "height"), shots[number].size, strict=True))
        items.append({"frame": number, "pts": times_s[number], **size, "heads": heads})
    return {"items": items}


@router.get("/{recording_id}/tally")
def get_tally(recording: TheRecording) -> Tally:
    return recording.tally or Tally(crossings=[], finished=False)


@router.put("/{recording_id}/tally")
def put_tally(
    tally: Tally, recording: WholeRecording, pictures: ThePictures, clock: TheClock
) -> Tally:
    """Replace the tally. A finished one becomes the camera's last audit."""
    lines, last_s = [line.id for line in recording.settings.lines], recording.shots()[-1].time_s
    for index, crossing in enumerate(tally.crossings):
        if crossing.line not in lines and (crossing.line or len(lines) > 1):
            wanted = f"must be one of the recording's lines: {', '.join(lines)}"
            raise invalid(wanted, "body", "crossings", index, "line")
        if crossing.time > last_s:
            wanted = f"must lie within the recording's {last_s:g} seconds"
            raise invalid(wanted, "body", "crossings", index, "time")
    recording.keep_tally(tally)
    if tally.finished:
        keep_audit(pictures, recording, clock.wall_s())
    return tally


@router.get("/{recording_id}/score", responses={409: {"description": "No finished tally"}})
def get_score(recording: WholeRecording) -> dict[str, Any]:
    """The figures of `headcount audit`, for what the camera counted while it was recorded."""
    return figures(recording, recording.counted())


@router.post("/{recording_id}/trial", status_code=202)
def start_trial(
    changes: Annotated[dict[str, Any], Body(examples=[{"threshold": 0.3}])],
    recording: WholeRecording,
    camera: ItsSettings,
    trials: TheTrials,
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
    trials.start(recording, settings)
    return get_trial(recording, trials)


@router.get("/{recording_id}/trial")
def get_trial(recording: WholeRecording, trials: TheTrials) -> TrialView:
    if not (trial := trials.of(recording)):
        raise UnknownError("nothing has been tried on this recording")
    return TrialView(
        state="failed" if trial.error else "running" if trial.crossings is None else "done",
        changes=trial.changes,
        reanalysed=trial.reanalysed,
        progress=trial.progress,
        error=trial.error,
        score=None if trial.crossings is None else figures(recording, trial.crossings),
    )


@router.delete("/{recording_id}/trial", status_code=204)
def cancel_trial(recording: TheRecording, trials: TheTrials) -> None:
    """Stop the trial, or forget the one that is done."""
    trials.cancel(recording)


@of_figures.get("/audit", responses={404: {"description": "It has had none"}})
def get_last_audit(
    camera: ItsSettings, process: TheProcess, analyser: TheAnalyser
) -> dict[str, Any]:
    """The figures of the camera's last audit, and what has changed since its recording."""
    choice = analyser.models.choice(camera.model)
    model = choice.model.name if choice else camera.model
    if not (audit := process.pictures and last_audit(process.pictures, camera, model or "")):
        raise UnknownError("this camera has not been audited")
    return audit
