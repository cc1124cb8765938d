"""Routes that list, show and delete a camera's stored pictures, and what such routes depend on."""

from typing import Annotated

from fastapi import APIRouter, Depends, Path, Response
from pydantic import BaseModel, Field

from headcount.api.dependencies import TheAnalyser, TheProcess
from headcount.api.roles import needs
from headcount.api.snapshot import PRIVATE
from headcount.jobs.runner import Jobs
from headcount.render.stored import shown_frame
from headcount.results import timestamp
from headcount.runtime.errors import ConflictError
from headcount.settings.camera import CameraSettings
from headcount.store.pictures import PictureSet, PictureStore

router = APIRouter(prefix="/v1/cameras/{camera_id}/pictures", tags=["stored pictures"])


def _pictures(process: TheProcess) -> PictureStore:
    if not process.pictures:
        raise ConflictError(
            "a fleet stores pictures only in a folder that all its workers share; "
            "give each of them --pictures-dir"
        )
    return process.pictures


def _settings(camera_id: str, analyser: TheAnalyser) -> CameraSettings:
    return analyser.listed(camera_id)


ThePictures = Annotated[PictureStore, Depends(_pictures)]
# Read anew for each request, so that stricter privacy holds at once.
ItsSettings = Annotated[CameraSettings, Depends(_settings)]


def _jobs(_: ThePictures, process: TheProcess) -> object:
    """A process that stores no pictures has none, and says why."""
    return process.parts[Jobs]


TheJobs = Annotated[Jobs, Depends(_jobs)]


def _sets(camera_id: str, pictures: ThePictures, analyser: TheAnalyser) -> list[PictureSet]:
    """A camera that is absent may still have some."""
    if not (sets := pictures.sets(camera_id)):
        analyser.listed(camera_id)
    return sets


ItsSets = Annotated[list[PictureSet], Depends(_sets)]


class PictureSetView(BaseModel):
    id: str
    kind: str
    taken: str
    expires: str | None = Field(description="Null until `--pictures-days` is given, for older ones")
    bytes: int


class PictureSetList(BaseModel):
    items: list[PictureSetView]
    days: float = Field(description="How long pictures are kept")
    used_bytes: int = Field(description="By all cameras")
    max_bytes: int


@router.get("")
@needs("viewer")
def list_pictures(sets: ItsSets, pictures: ThePictures) -> PictureSetList:
    """Each recording and each set of frames that is stored of this camera, newest first."""
    items = [
        PictureSetView(
            id=each.id,
            kind=each.kind,
            taken=timestamp(each.taken_s),
            expires=each.expires,
            bytes=pictures.size_bytes(each.id),
        )
        for each in sets
        if each.taken_s is not None
    ]
    used = pictures.used_bytes()
    return PictureSetList(
        items=items, days=pictures.days, used_bytes=used, max_bytes=pictures.max_bytes
    )


@router.delete("", status_code=204)
def delete_pictures(sets: ItsSets) -> None:
    """Delete every stored picture of this camera at once, also if the camera is absent."""
    for each in sets:
        if each.taken_s is not None:
            each.delete()


@router.delete("/{album_id}", status_code=204)
def delete_album(album_id: str, camera: ItsSettings, pictures: ThePictures) -> None:
    """Delete one recording or set of frames at once."""
    pictures.get(camera.id, album_id).delete()


@router.get(
    "/{album_id}/{number}.jpg",
    response_class=Response,
    responses={200: {"content": {"image/jpeg": {}}}, 403: {"description": "Privacy allows none"}},
)
@needs("viewer")
def stored_picture(
    album_id: str,
    number: Annotated[int, Path(ge=0, lt=10**6)],
    camera: ItsSettings,
    pictures: ThePictures,
) -> Response:
    """One frame, counted from 0, as the camera's `privacy` lets it be seen."""
    shown = shown_frame(pictures.get(camera.id, album_id), number, camera)
    return Response(shown, headers=PRIVATE, media_type="image/jpeg")
