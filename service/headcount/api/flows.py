"""The route that tells how many people went from each zone of a camera to each other."""

import math
from typing import Annotated
from zoneinfo import ZoneInfo

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from headcount.api.dependencies import TheCamera, TheRegistry, TheSettings
from headcount.api.patching import invalid
from headcount.api.periods import MEDIA_TYPES, OR_CSV, saved_as
from headcount.api.roles import needs
from headcount.api.span import Span
from headcount.api.turns import IN_TURN
from headcount.history.flows import flows
from headcount.history.periods import DAY_S, QUARTER_S
from headcount.history.rollup import Series
from headcount.outputs.history_table import MAX_DAYS, Format, csv_line
from headcount.results import timestamp

router = APIRouter(prefix="/v1", tags=["history"], dependencies=[IN_TURN])

FlowRow = TypedDict("FlowRow", {"from": str, "to": str, "people": int, "median_s": float | None})


class FlowPage(BaseModel):
    """`start` and `end` are the span, widened to whole quarters of an hour."""

    items: list[FlowRow] = Field(description="The pairs of zones with a trip, the busiest first")
    start: str
    end: str
    observed_s: float = Field(description="How much of the span the camera counted in")


class FlowsQuery(Span):
    format: Format = "json"


@router.get("/cameras/{camera_id}/flows", response_model=FlowPage, responses=OR_CSV)
@needs("figures")
def zone_flows(
    camera: TheCamera,
    registry: TheRegistry,
    service: TheSettings,
    query: Annotated[FlowsQuery, Query()],
) -> FlowPage | Response:
    """How many people went from one zone to another, and how fast; by default, in the last day."""
    first_s, last_s = query.seconds(ZoneInfo(query.timezone or service.timezone), DAY_S)
    if last_s - first_s > MAX_DAYS["hour"] * DAY_S:
        raise invalid(f"ask for at most {MAX_DAYS['hour']} days", "query", "from")
    edges = [math.floor(first_s / QUARTER_S) * QUARTER_S, math.ceil(last_s / QUARTER_S) * QUARTER_S]
    name, stored = camera.settings.id, registry.history()
    items: list[FlowRow] = [
        {"from": start, "to": end, "people": n, "median_s": None if math.isnan(s) else round(s, 1)}
        for start, end, n, s in flows(stored, name, [z.id for z in camera.settings.zones], edges)
    ]
    if query.format == "csv":
        lines = map(csv_line, [FlowRow.__annotations__, *(item.values() for item in items)])
        headers = saved_as("csv", name, "flows")
        return Response("".join(lines), headers=headers, media_type=MEDIA_TYPES["csv"])
    observed_s = round(stored.rollups(Series(name), "quarter", edges).column("observed_s")[0], 1)
    start, end = map(timestamp, edges)
    return FlowPage(items=items, start=start, end=end, observed_s=observed_s)
