"""Routes that list, show and delete a camera's stored pictures, and what such routes depend on."""

from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Path, Request, Response
from pydantic import BaseModel, Field

from headcount.api.dependencies import TheAnalyser, TheProcess
from headcount.api.snapshot import PRIVATE
from headcount.render.stored import shown_frame
from headcount.results import timestamp
from headcount.runtime.errors import ConflictError
from headcount.settings.camera import CameraSettings
from headcount.store.pictures import PictureStore

router = APIRouter(prefix="/v1/cameras/{camera_id}/pictures", tags=["stored pictures"])


async def _write_token(request: Request) -> None:
    if request.scope.get("token") == "read":
        raise HTTPException(403, "Authorization: stored pictures need the token that may write")


def _pictures(process: TheProcess) -> PictureStore:
    if not process.pictures:
        raise ConflictError(
            "a fleet stores pictures only in a folder that all its workers share; "
            "give each of them --pictures-dir"
        )
    return process.pictures


def _settings(camera_id: str, analyser: TheAnalyser) -> CameraSettings:
    return analyser.listed(camera_id)


WRITE_TOKEN = Depends(_write_token)
ThePictures = Annotated[PictureStore, Depends(_pictures)]
# Read anew for each request, so that stricter privacy holds at once.
ItsSettings = Annotated[CameraSettings, Depends(_settings)]


class AlbumView(BaseModel):
    id: str
    kind: str
    taken: str
    expires: str
    bytes: int


class AlbumList(BaseModel):
    items: list[AlbumView]
    days: float = Field(description="How long pictures are kept")
    used_bytes: int = Field(description="By all cameras")
    max_bytes: int


@router.get("")
def list_pictures(camera: ItsSettings, pictures: ThePictures) -> AlbumList:
    """Each recording and each set of frames that is stored of this camera, newest first."""
    items = [
        AlbumView(
            id=album.id,
            kind=album.kind,
            taken=timestamp(album.taken_s),
            expires=timestamp(album.expires_s),
            bytes=pictures.size_bytes(album.id),
        )
        for album in pictures.albums(camera.id)
        if album.taken_s is not None and album.expires_s is not None
    ]
    used = pictures.used_bytes()
    return AlbumList(items=items, days=pictures.days, used_bytes=used, max_bytes=pictures.max_bytes)


@router.delete("", status_code=204)
def delete_pictures(camera: ItsSettings, pictures: ThePictures) -> None:
    """Delete every stored picture of this camera at once."""
    for album in pictures.albums(camera.id):
        if album.taken_s is not None:
            album.delete()


@router.delete("/{album_id}", status_code=204)
def delete_album(album_id: str, camera: ItsSettings, pictures: ThePictures) -> None:
    """Delete one recording or set of frames at once."""
    pictures.album(camera.id, album_id).delete()


@router.get(
    "/{album_id}/{number}.jpg",
    response_class=Response,
    responses={200: {"content": {"image/jpeg": {}}}, 403: {"description": "Privacy allows none"}},
)
def stored_picture(
    album_id: str,
    number: Annotated[int, Path(ge=0, lt=10**6)],
    camera: ItsSettings,
    pictures: ThePictures,
) -> Response:
    """One frame, counted from 0, as the camera's `privacy` lets it be seen."""
    shown = shown_frame(pictures.album(camera.id, album_id), number, camera)
    return Response(shown, headers=PRIVATE, media_type="image/jpeg")
