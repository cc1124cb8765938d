"""Routes that pick a camera's frames, take corrections, fine-tune, and give a second opinion."""

from typing import Annotated, Literal

from fastapi import APIRouter, Body, Depends, Response
from pydantic import BaseModel, Field

from headcount.api.dependencies import TheProcess
from headcount.api.pictures import ItsSettings, TheJobs
from headcount.api.roles import needs
from headcount.api.snapshot import PRIVATE
from headcount.jobs.status import Status
from headcount.render.pictures import jpeg
from headcount.render.privacy import require_pictures
from headcount.runtime.errors import ConflictError, UnknownError
from headcount.settings.fields import Number, Point, Strict
from headcount.store.taught import Gain
from headcount.teaching.agreement import Agreement
from headcount.teaching.frames import (
    KIND,
    MIN_FRAMES,
    Frame,
    FrameSet,
    doubtful_first,
    why_not_enough,
)
from headcount.teaching.messages import Stage
from headcount.teaching.picking import picking, start_picking
from headcount.teaching.process import missing_extra
from headcount.teaching.self_teaching import SelfTeaching
from headcount.teaching.training import labelling, start_training, training

router = APIRouter(prefix="/v1/cameras/{camera_id}/teaching", tags=["teaching"])
of_figures = APIRouter(prefix="/v1/cameras/{camera_id}", tags=["teaching"])


def _picked(camera: ItsSettings, jobs: TheJobs) -> FrameSet:
    """Give the camera's frames, which no longer change."""
    if not (frames := FrameSet.of(jobs.context.pictures, camera.id)):
        raise UnknownError("this camera has no frames to teach with; pick some first")
    status = jobs.status(picking, frames.files)
    if status and not status.ended and not frames.is_labelled:
        raise ConflictError("frames are still being picked")
    return frames


TheFrames = Annotated[FrameSet, Depends(_picked)]


def _self_teaching(_: TheJobs, process: TheProcess) -> object:
    return process.parts[SelfTeaching]


TheSelfTeaching = Annotated[SelfTeaching, Depends(_self_teaching)]


class Picking(Strict):
    frames: Annotated[int, Field(ge=30, le=50, description="How many to keep at most")] = 40
    minutes: Annotated[Number, Field(gt=0, le=24 * 60, description="How long to watch")] = 10


class Heads(Strict):
    heads: Annotated[list[Point], Field(max_length=5000, description="[x, y], in fractions")]


class FrameSummary(BaseModel):
    number: int
    time: str | None
    checked: bool = Field(description="Whether its heads were corrected, or found right")
    apart: bool = Field(description="Whether it is kept for comparing models, and never trains")
    labelled: bool = Field(description="Whether the teacher has labelled it")


class FrameView(FrameSummary):
    heads: list[Point] = Field(description="The teacher's or else the model's, until it is checked")
    doubtful: list[tuple[float, float, float, float]] = Field(
        description="Left, top, right and bottom of the places that the teacher has left open"
    )
    head_size: float | None = Field(description="A usual one, as a fraction of the width")


class Training(BaseModel):
    state: Literal["running", "done", "failed", "cancelled"]
    stage: Stage | None = None
    progress: float | None = Field(default=None, description="From 0 to 1; anew for the audit")
    model: str | None = Field(default=None, description="The taught model, once it is stored")
    gain: Gain | None = Field(default=None, description="Self-teaching keeps only a clear one")
    error: str | None = None


class TeachingView(BaseModel):
    id: str | None = Field(default=None, description="Among the stored pictures, if there are any")
    expires: str | None = None
    picking_s: float | None = Field(default=None, description="How long picking goes on")
    picking_error: str | None = Field(default=None, description="Why picking ended early")
    frames: list[FrameSummary] = Field(default=[], description="The doubtful ones first")
    min_checked: int = MIN_FRAMES
    too_few: str | None = Field(default=None, description="What they lack for fine-tuning")
    cannot_teach_itself: str | None = Field(description="What keeps `self_teaching` from working")
    labelling: Training | None = None
    cannot_train: str | None = Field(description="What to install before fine-tuning")
    training: Training | None = None


def _view(frame: Frame) -> FrameView:
    sizes = sorted(frame.sizes)
    return FrameView(
        number=frame.number,
        time=frame.picked.time,
        checked=frame.checked,
        apart=frame.role == "apart",
        labelled=frame.labelled is not None,
        heads=frame.heads,
        doubtful=frame.labelled.ignore if frame.labelled and not frame.checked else [],
        head_size=sizes[len(sizes) // 2] if sizes else None,
    )


def _training(status: Status) -> Training:
    """Once there is a model, the training is done, whatever became of the audit."""
    model = status.result.get("model")
    ended = {"state": "done" if model else status.state, "error": status.error}
    running = {
        "state": "running",
        "stage": status.stage or "preparing",
        "progress": status.progress,
    }
    return Training.model_validate({**status.result, **(ended if status.ended else running)})


@router.get("")
@needs("viewer")
def get_teaching(camera: ItsSettings, jobs: TheJobs, teaching: TheSelfTeaching) -> TeachingView:
    """The camera's picked frames, and how their labelling and its last fine-tuning stand."""
    why_not = teaching.why_not(camera)
    if not (frames := FrameSet.of(jobs.context.pictures, camera.id)):
        return TeachingView(cannot_train=missing_extra(), cannot_teach_itself=why_not)
    kinds = picking, labelling, training
    picked, labelled, trained = (jobs.status(kind, frames.files) for kind in kinds)
    listed, left_s = frames.frames(), None
    if picked and not picked.ended:
        left_s = round(max(picked.arguments["end_s"] - jobs.context.clock.wall_s(), 0), 1)
    return TeachingView(
        id=frames.files.id,
        expires=frames.files.expires,
        picking_s=left_s,
        picking_error=picked.error if picked else None,
        frames=list(map(_view, doubtful_first(listed))),
        too_few=why_not_enough(listed),
        cannot_train=missing_extra(),
        cannot_teach_itself=why_not,
        labelling=_training(labelled) if labelled else None,
        training=_training(trained) if trained else None,
    )


@of_figures.get("/agreement")
@needs("figures")
def get_agreement(camera: ItsSettings, teaching: TheSelfTeaching) -> Agreement:
    """How often the teacher and the camera's model see the same heads. It is not accuracy."""
    return teaching.agreement(camera)


@router.delete("", status_code=204)
def delete_frames(camera: ItsSettings, jobs: TheJobs) -> None:
    """Delete the frames and their corrections, and stop all work on them. Taught models stay."""
    for files in jobs.context.pictures.sets(camera.id, KIND):
        jobs.delete(files)


@router.post("/picking", status_code=202, responses={409: {"description": "It has frames"}})
def pick_frames(
    camera: ItsSettings,
    jobs: TheJobs,
    teaching: TheSelfTeaching,
    body: Annotated[Picking, Body(default_factory=Picking)],
) -> TeachingView:
    """Watch the camera, and store frames that differ and that the model is unsure of."""
    require_pictures(camera)
    start_picking(jobs, camera, body.frames, 60 * body.minutes)
    return get_teaching(camera, jobs, teaching)


@router.delete("/picking", status_code=204)
def stop_picking(camera: ItsSettings, jobs: TheJobs) -> None:
    """Stop watching now, and keep the frames so far."""
    for files in jobs.context.pictures.sets(camera.id, KIND):
        jobs.cancel(picking, files)


@router.delete("/labelling", status_code=204)
def cancel_labelling(camera: ItsSettings, jobs: TheJobs) -> None:
    """Do without the teacher's labels, and correct the model's own heads."""
    for files in jobs.context.pictures.sets(camera.id, KIND):
        jobs.cancel(labelling, files)


@router.get(
    "/frames/{number}/picture.jpg",
    response_class=Response,
    responses={200: {"content": {"image/jpeg": {}}}, 403: {"description": "Privacy allows none"}},
)
@needs("viewer")
def frame_picture(number: int, camera: ItsSettings, frames: TheFrames) -> Response:
    """What the model saw of a frame, as the camera's `privacy` lets it be shown."""
    return Response(
        jpeg(frames.shown(number, camera), 92), headers=PRIVATE, media_type="image/jpeg"
    )


@router.get("/frames/{number}")
@needs("viewer")
def get_frame(number: int, frames: TheFrames) -> FrameView:
    return _view(frames.frame(number))


@router.put("/frames/{number}")
@needs("admin", listed="briefly")
def correct_frame(number: int, body: Heads, frames: TheFrames) -> FrameView:
    """Give all of a frame's heads, which marks it as checked."""
    frames.correct(number, body.heads)
    return _view(frames.frame(number))


@router.get(
    "/labels.zip", response_class=Response, responses={200: {"content": {"application/zip": {}}}}
)
def download_labels(camera: ItsSettings, jobs: TheJobs) -> Response:
    """The checked frames and their heads. Unpacked, it is a `--data` of `headcount train`."""
    require_pictures(camera)
    archive = _picked(camera, jobs).labels_zip(camera)
    return Response(archive, headers=PRIVATE, media_type="application/zip")


@router.post("/training", status_code=202, responses={409: {"description": "It cannot start"}})
def fine_tune(camera: ItsSettings, jobs: TheJobs, teaching: TheSelfTeaching) -> TeachingView:
    """Fine-tune the camera's model on the labelled and checked frames. It keeps its present one."""
    require_pictures(camera)
    start_training(jobs, _picked(camera, jobs))
    return get_teaching(camera, jobs, teaching)


@router.delete("/training", status_code=204)
def cancel_training(camera: ItsSettings, jobs: TheJobs) -> None:
    for files in jobs.context.pictures.sets(camera.id, KIND):
        jobs.cancel(training, files)
