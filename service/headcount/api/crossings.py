"""The route that lists a camera's single crossings."""

import math
from itertools import islice
from typing import Annotated
from zoneinfo import ZoneInfo

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from headcount.api.dependencies import TheCamera, TheRegistry, TheSettings
from headcount.api.patching import invalid
from headcount.api.periods import MEDIA_TYPES, OR_CSV, saved_as
from headcount.api.roles import needs
from headcount.api.span import Span, epoch_s
from headcount.api.turns import IN_TURN
from headcount.history.crossings import LAST_ID, first_id_at
from headcount.history.rollup import Series, series_of
from headcount.outputs.history_table import Format, csv_line
from headcount.results import Direction, timestamp
from headcount.settings.fields import Identifier

router = APIRouter(prefix="/v1", tags=["history"], dependencies=[IN_TURN])


class CrossingRow(TypedDict):
    id: int
    camera: str
    time: str
    frame: int
    line: str
    direction: Direction
    track: int | None


class CrossingPage(BaseModel):
    """Pass `next` as `after`, until a page is empty."""

    items: list[CrossingRow]
    next: int


class CrossingsQuery(Span):
    after: Annotated[int, Field(ge=0, le=LAST_ID, description="The `next` of the last reply")] = 0
    line: Identifier | None = None
    limit: Annotated[int, Field(ge=1, le=10_000)] = 1000
    format: Format = "json"

    def ids(self, zone: ZoneInfo) -> range:
        first = first_id_at(epoch_s(self.first, zone, "from")) if self.first else -math.inf
        end = first_id_at(epoch_s(self.to, zone, "to")) if self.to else LAST_ID
        if first >= end:
            raise invalid("must be before `to`", "query", "from")
        return range(int(max(first, self.after + 1)), end)


@router.get("/cameras/{camera_id}/crossings", response_model=CrossingPage, responses=OR_CSV)
@needs("figures")
def crossings(
    camera: TheCamera,
    registry: TheRegistry,
    service: TheSettings,
    query: Annotated[CrossingsQuery, Query()],
) -> CrossingPage | Response:
    """Each crossing of the camera's lines, oldest first. Without `from`, all that are kept."""
    name, ids = camera.settings.id, query.ids(ZoneInfo(query.timezone or service.timezone))
    stored, line = registry.history(), Series(name, "line", query.line or "")
    if query.line and line not in series_of(camera.settings) and not stored.knows(line):
        raise HTTPException(404, "the camera has no such line")
    found = stored.crossings(name, ids, query.line)
    items = [
        CrossingRow(
            id=each.id,
            camera=name,
            time=timestamp(each.time_s),
            frame=each.frame,
            line=each.line,
            direction=each.direction,
            track=each.track,
        )
        for each in islice(found, query.limit)
    ]
    if query.format == "json":
        return CrossingPage(items=items, next=items[-1]["id"] if items else query.after)
    lines = map(csv_line, [CrossingRow.__annotations__, *(item.values() for item in items)])
    headers = saved_as("csv", name, query.line, "crossings")
    return Response("".join(lines), headers=headers, media_type=MEDIA_TYPES["csv"])
