"""Routes that pick a camera's frames, take their corrections, and fine-tune on them."""

from typing import Annotated

from fastapi import APIRouter, Body, Depends, Response
from pydantic import BaseModel, Field

from headcount.api.dependencies import part
from headcount.api.pictures import ItsSettings, ThePictures
from headcount.api.snapshot import PRIVATE
from headcount.render.pictures import jpeg
from headcount.render.privacy import require_pictures
from headcount.results import timestamp
from headcount.settings.fields import Number, Point, Strict
from headcount.teaching.lesson import Frame
from headcount.teaching.teacher import MIN_CHECKED, Teacher, Training
from headcount.teaching.trainer import missing_extra

router = APIRouter(prefix="/v1/cameras/{camera_id}/teaching", tags=["teaching"])


def _teacher(_: ThePictures, teacher: Annotated[Teacher, part(Teacher)]) -> Teacher:
    """A process that stores no pictures has none, and says why."""
    return teacher


TheTeacher = Annotated[Teacher, Depends(_teacher)]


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


class FrameView(FrameSummary):
    heads: list[Point] = Field(description="The model's, until the frame is checked")
    head_size: float | None = Field(description="A usual one, as a fraction of the width")


class TeachingView(BaseModel):
    id: str | None = Field(default=None, description="Among the stored pictures, if there are any")
    expires: str | None = None
    picking_s: float | None = Field(default=None, description="How long picking goes on")
    picking_error: str | None = Field(default=None, description="Why picking ended early")
    frames: list[FrameSummary] = []
    min_checked: int = MIN_CHECKED
    cannot_train: str | None = Field(description="What to install before fine-tuning")
    training: Training | None = None


def _view(frame: Frame) -> FrameView:
    sizes = sorted(frame.picked.sizes)
    size = sizes[len(sizes) // 2] if sizes else None
    return FrameView(**frame._asdict(), time=frame.picked.time, head_size=size)


@router.get("")
def get_teaching(camera: ItsSettings, teacher: TheTeacher) -> TeachingView:
    """The camera's picked frames, and how its last fine-tuning stands."""
    picking_s = teacher.collector.left_s(camera.id)
    if (lesson := teacher.lesson(camera.id)) is None:
        return TeachingView(cannot_train=missing_extra())
    album = lesson.album
    return TeachingView(
        id=album.id,
        expires=timestamp(album.expires_s or 0),
        picking_s=picking_s and round(picking_s, 1),
        picking_error=(album.record("picking") or {}).get("error"),
        frames=list(map(_view, lesson.frames())),
        cannot_train=missing_extra(),
        training=teacher.training(album),
    )


@router.delete("", status_code=204)
def delete_frames(camera: ItsSettings, teacher: TheTeacher) -> None:
    """Delete the frames and their corrections, and stop all work on them. Taught models stay."""
    teacher.forget(camera.id)


@router.post("/picking", status_code=202, responses={409: {"description": "It has frames"}})
def pick_frames(
    camera: ItsSettings,
    teacher: TheTeacher,
    picking: Annotated[Picking, Body(default_factory=Picking)],
) -> TeachingView:
    """Watch the camera, and store frames that differ and that the model is unsure of."""
    teacher.pick(camera.id, picking.frames, 60 * picking.minutes)
    return get_teaching(camera, teacher)


@router.delete("/picking", status_code=204)
def stop_picking(camera: ItsSettings, teacher: TheTeacher) -> None:
    """Stop watching now, and keep the frames so far."""
    teacher.collector.stop(camera.id)


@router.get(
    "/frames/{number}/picture.jpg",
    response_class=Response,
    responses={200: {"content": {"image/jpeg": {}}}, 403: {"description": "Privacy allows none"}},
)
def frame_picture(number: int, camera: ItsSettings, teacher: TheTeacher) -> Response:
    """What the model saw of a frame, as the camera's `privacy` lets it be shown."""
    picture = teacher.picked(camera.id).shown(number, camera)
    return Response(jpeg(picture, 92), headers=PRIVATE, media_type="image/jpeg")


@router.get("/frames/{number}")
def get_frame(number: int, camera: ItsSettings, teacher: TheTeacher) -> FrameView:
    return _view(teacher.picked(camera.id).frame(number))


@router.put("/frames/{number}")
def correct_frame(number: int, body: Heads, camera: ItsSettings, teacher: TheTeacher) -> FrameView:
    """Give all of a frame's heads, which marks it as checked."""
    (lesson := teacher.picked(camera.id)).correct(number, body.heads)
    return _view(lesson.frame(number))


@router.get(
    "/labels.zip", response_class=Response, responses={200: {"content": {"application/zip": {}}}}
)
def download_labels(camera: ItsSettings, teacher: TheTeacher) -> Response:
    """The checked frames and their heads. Unpacked, it is a `--data` of `headcount train`."""
    require_pictures(camera)
    archive = teacher.picked(camera.id).labels_zip(camera)
    return Response(archive, headers=PRIVATE, media_type="application/zip")


@router.post("/training", status_code=202, responses={409: {"description": "It cannot start"}})
def fine_tune(camera: ItsSettings, teacher: TheTeacher) -> TeachingView:
    """Fine-tune the camera's model on the checked frames. The camera keeps its present one."""
    teacher.train(camera.id)
    return get_teaching(camera, teacher)


@router.delete("/training", status_code=204)
def cancel_training(camera: ItsSettings, teacher: TheTeacher) -> None:
    teacher.cancel(camera.id)
