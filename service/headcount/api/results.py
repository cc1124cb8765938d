"""Routes that give a camera's results and its picture."""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import APIRouter, Header, HTTPException, Query, Response
from fastapi.sse import EventSourceResponse, ServerSentEvent
from pydantic import BaseModel

from headcount.api.dependencies import TheCamera
from headcount.live.camera import Camera
from headcount.pipeline import Analysed
from headcount.publish.drawing import draw_result
from headcount.publish.pictures import jpeg
from headcount.publish.privacy import picture_of, require_pictures
from headcount.results import FrameResult, to_json
from headcount_models.patches import resized

router = APIRouter(prefix="/v1/cameras/{camera_id}", tags=["results"])

_NOT_FRESH: dict[int | str, dict[str, Any]] = {503: {"description": "There is no fresh result"}}


class FramePage(BaseModel):
    """Pass `next` as `after` next time. `missed` counts the frames that are no longer held."""

    items: list[FrameResult]
    next: int
    missed: int


def _fresh(camera: Camera) -> Analysed:
    analysed = camera.fresh()
    if analysed is None:
        status, error = camera.health()
        cause = error or "there is no fresh result yet"
        raise HTTPException(503, f"the camera is {status}: {cause}", {"Retry-After": "1"})
    return analysed


@router.get("/heads", response_model=FrameResult, responses=_NOT_FRESH)
async def newest_result(camera: TheCamera) -> Response:
    return Response(to_json(_fresh(camera).result), media_type="application/json")


@router.get("/frames", response_model=FramePage)
async def recent_results(
    camera: TheCamera, after: Annotated[int | None, Query(ge=-1)] = None
) -> Response:
    """The results after frame `after`, oldest first; without it, all that are held."""
    page = camera.feed.after(after)
    items = ",".join(entry.json for entry in page.entries)
    body = f'{{"items":[{items}],"next":{page.next},"missed":{page.missed}}}'
    return Response(body, media_type="application/json")


@router.get("/stream", response_class=EventSourceResponse)
async def stream_results(
    camera: TheCamera, last_event_id: Annotated[int | None, Header(ge=-1)] = None
) -> AsyncIterator[ServerSentEvent]:
    """One event for each frame, with the frame's number as its id, until the camera is deleted."""
    feed, changed, loop = camera.feed, asyncio.Event(), asyncio.get_running_loop()
    position = feed.newest if last_event_id is None else last_event_id
    with feed.waking(lambda: loop.call_soon_threadsafe(changed.set)):
        while not feed.closed:
            entries, position, _ = feed.after(position)
            for entry in entries:
                yield ServerSentEvent(raw_data=entry.json, id=str(entry.frame))
            await changed.wait()
            changed.clear()


@router.get(
    "/snapshot.jpg",
    response_class=Response,
    responses={
        200: {"content": {"image/jpeg": {}}},
        403: {"description": "Privacy allows none"},
        **_NOT_FRESH,
    },
)
def snapshot(
    camera: TheCamera,
    annotate: bool = False,
    max_side: Annotated[int | None, Query(ge=16, description="Scale it down to this")] = None,
) -> Response:
    """The picture of the newest result, whose frame number is in `X-Headcount-Frame`."""
    require_pictures(camera.settings)
    analysed = _fresh(camera)
    picture = picture_of(analysed, camera.settings)
    if annotate:
        draw_result(picture, analysed.result, camera.settings)
    if max_side and max_side < max(picture.shape):
        width, height = (
            max(1, side * max_side // max(picture.shape)) for side in picture.shape[1::-1]
        )
        picture = resized(picture, (width, height))
    headers = {
        "X-Headcount-Frame": str(analysed.result["frame"]),
        "Cache-Control": "no-store",
        # An <img> on another site sends no Origin, so the access rules cannot stop it.
        "Cross-Origin-Resource-Policy": "same-origin",
    }
    return Response(jpeg(picture), headers=headers, media_type="image/jpeg")
