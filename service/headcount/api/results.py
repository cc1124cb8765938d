"""Routes that give a camera's results."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Query, Response
from fastapi.sse import EventSourceResponse, ServerSentEvent
from pydantic import BaseModel

from headcount.api.dependencies import TheCamera, TheRegistry
from headcount.api.roles import needs
from headcount.results import FrameResult
from headcount.runtime.errors import UnavailableError
from headcount.store.protocols import Feed

router = APIRouter(prefix="/v1/cameras/{camera_id}", tags=["results"])

NOT_FRESH: dict[int | str, dict[str, Any]] = {503: {"description": "There is no fresh result"}}


def _feed(camera: TheCamera, registry: TheRegistry) -> Feed:
    return registry.workers.feed(camera.settings.id)


TheFeed = Annotated[Feed, Depends(_feed)]


class FramePage(BaseModel):
    """Pass `next` as `after` next time. `missed` counts the frames that are no longer held."""

    items: list[FrameResult]
    next: int
    missed: int


@router.get("/heads", response_model=FrameResult, responses=NOT_FRESH)
@needs("figures")
def newest_result(camera: TheCamera, registry: TheRegistry) -> Response:
    if (json := registry.workers.newest_json(camera.settings.id)) is None:
        raise UnavailableError(camera.state.health.why_no_result)
    return Response(json, media_type="application/json")


@router.get("/frames", response_model=FramePage)
@needs("figures")
def recent_results(feed: TheFeed, after: Annotated[int | None, Query(ge=-1)] = None) -> Response:
    """The results after frame `after`, oldest first; without it, all that are held."""
    page = feed.after(after)
    items = ",".join(entry.json for entry in page.entries)
    body = f'{{"items":[{items}],"next":{page.next},"missed":{page.missed}}}'
    return Response(body, media_type="application/json")


@router.get("/stream", response_class=EventSourceResponse)
@needs("figures")
async def stream_results(
    feed: TheFeed, last_event_id: Annotated[int | None, Header(ge=-1)] = None
) -> AsyncIterator[ServerSentEvent]:
    """One event for each frame, with the frame's number as its id, until the camera is deleted."""
    async with aclosing(feed.follow(last_event_id)) as entries:
        async for entry in entries:
            yield ServerSentEvent(raw_data=entry.json, id=str(entry.frame))
