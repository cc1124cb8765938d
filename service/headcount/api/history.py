"""Routes that give a camera's counts over time, and its heat map."""

import io
from itertools import pairwise
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import BaseModel, Field

from headcount.analytics.periods import DAY_S, HOUR_S, Step, edges
from headcount.analytics.tally import Series, series_of
from headcount.api.dependencies import TheCamera, TheRegistry, TheSettings
from headcount.api.patching import invalid
from headcount.api.span import Span
from headcount.api.turns import IN_TURN
from headcount.outputs.history_table import MAX_DAYS, HistoryCsv, Period, period
from headcount.results import to_json
from headcount.settings.fields import Identifier

router = APIRouter(prefix="/v1/cameras/{camera_id}", tags=["history"], dependencies=[IN_TURN])

_USUAL_SPAN_S = {"minute": HOUR_S, "hour": DAY_S, "day": 30 * DAY_S}


class HistoryPage(BaseModel):
    """The figures of a period in which nothing was observed are `null`."""

    items: list[Period]
    step: Step
    timezone: str


class HeatMap(BaseModel):
    seconds: list[list[float]] = Field(description="That people stood in each cell, by row")


class HistoryQuery(Span):
    step: Step = "minute"
    zone: Identifier | None = None
    line: Identifier | None = None
    format: Literal["json", "csv"] = "json"

    def series(self, camera: str) -> Series:
        if self.zone and self.line:
            raise invalid("give a zone or a line, not both", "query", "line")
        if self.zone:
            return Series(camera, "zone", self.zone)
        return Series(camera, "line", self.line) if self.line else Series(camera)


@router.get("/history", response_model=HistoryPage, responses={200: {"content": {"text/csv": {}}}})
def history(
    camera: TheCamera,
    registry: TheRegistry,
    service: TheSettings,
    query: Annotated[HistoryQuery, Query()],
) -> Response:
    """Every period that overlaps the span, whole. A camera's `in` and `out` sum its lines."""
    zone, step = ZoneInfo(query.timezone or service.timezone), query.step
    series = query.series(camera.settings.id)
    first_s, last_s = query.seconds(zone, _USUAL_SPAN_S[step])
    if last_s - first_s > MAX_DAYS[step] * DAY_S:
        raise invalid(f"by the {step}, ask for at most {MAX_DAYS[step]} days", "query", "from")
    settings, stored = camera.settings, registry.history()
    if series not in series_of(settings) and not stored.knows(series):
        raise HTTPException(404, "the camera has no such zone or line")

    starts = edges(first_s, last_s, step, zone)
    tallies = stored.tallies(series, step, starts)
    items = [
        period(series, start_s, end_s, tally, zone)
        for (start_s, end_s), tally in zip(pairwise(starts), tallies, strict=True)
    ]
    if query.format == "json":
        page = {"items": items, "step": step, "timezone": zone.key}
        return Response(to_json(page), media_type="application/json")
    table = HistoryCsv(text := io.StringIO())
    for item in items:
        table.write(series, item)
    name = "-".join(filter(None, [series.camera, series.id, step]))
    saved_as = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return Response(text.getvalue(), headers=saved_as, media_type="text/csv")


@router.get("/heatmap")
def heat_map(
    camera: TheCamera, registry: TheRegistry, service: TheSettings, span: Annotated[Span, Query()]
) -> HeatMap:
    """Where people's feet were, in the hours that overlap the span; by default, the last day."""
    first_s, last_s = span.seconds(ZoneInfo(span.timezone or service.timezone), DAY_S)
    heat = registry.history().heat(camera.settings.id, first_s, last_s)
    return HeatMap(seconds=heat.astype(float).round(1).tolist())
