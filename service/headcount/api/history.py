"""Routes that give a camera's counts over time, and its heat map."""

import csv
import io
import time
from datetime import datetime
from itertools import pairwise
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from headcount.analytics.periods import DAY_S, HOUR_S, Step, edges
from headcount.analytics.tally import Series, Tally, series_of
from headcount.api.dependencies import TheCamera, TheRegistry, TheSettings
from headcount.api.patching import invalid
from headcount.api.turns import IN_TURN
from headcount.results import to_json
from headcount.settings.fields import Identifier, Strict, TimeZone

router = APIRouter(prefix="/v1/cameras/{camera_id}", tags=["history"], dependencies=[IN_TURN])

_USUAL_SPAN_S = {"minute": HOUR_S, "hour": DAY_S, "day": 30 * DAY_S}
_MAX_DAYS = {"minute": 40, "hour": 800, "day": 3700}
_YEARS = range(2000, 2200)

Period = TypedDict(
    "Period",
    {
        "start": str,
        "length_s": int,
        "observed_s": float,
        "mean": float | None,
        "peak": int | None,
        "in": int | None,
        "out": int | None,
        "coverage": float | None,
    },
)


class HistoryPage(BaseModel):
    """The figures of a period in which nothing was observed are `null`."""

    items: list[Period]
    step: Step
    timezone: str


class HeatMap(BaseModel):
    seconds: list[list[float]] = Field(description="That people stood in each cell, by row")


class Span(Strict):
    first: datetime | None = Field(None, alias="from", description="With no offset, in `timezone`")
    to: datetime | None = Field(None, description="By default, now")
    timezone: TimeZone | None = Field(None, description="By default, the service's")

    def seconds(self, zone: ZoneInfo, usual_s: float) -> tuple[float, float]:
        def epoch_s(moment: datetime, field: str) -> float:
            if moment.year not in _YEARS:
                raise invalid(f"must lie from {_YEARS[0]} to {_YEARS[-1]}", "query", field)
            return moment.replace(tzinfo=moment.tzinfo or zone).timestamp()

        last_s = epoch_s(self.to, "to") if self.to else time.time()
        first_s = epoch_s(self.first, "from") if self.first else last_s - usual_s
        if first_s >= last_s:
            raise invalid("must be before `to`, which by default is now", "query", "from")
        return first_s, last_s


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
    if last_s - first_s > _MAX_DAYS[step] * DAY_S:
        raise invalid(f"by the {step}, ask for at most {_MAX_DAYS[step]} days", "query", "from")
    settings, stored = camera.settings, registry.history()
    if series not in series_of(settings) and not stored.knows(series):
        raise HTTPException(404, "the camera has no such zone or line")

    starts = edges(first_s, last_s, step, zone)
    tallies = stored.tallies(series, step, starts)
    items = [
        _period(datetime.fromtimestamp(start, zone), end - start, tally, holds=not query.line)
        for (start, end), tally in zip(pairwise(starts), tallies, strict=True)
    ]
    if query.format == "json":
        page = {"items": items, "step": step, "timezone": zone.key}
        return Response(to_json(page), media_type="application/json")
    # An id starts with a letter or a digit, so a spreadsheet never takes it for a formula.
    subject = {"camera": settings.id, "zone": query.zone, "line": query.line}
    table = csv.DictWriter(text := io.StringIO(), [*subject, *Period.__annotations__])
    table.writeheader()
    table.writerows({**subject, **item} for item in items)
    name = "-".join(filter(None, [*subject.values(), step]))
    saved_as = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return Response(text.getvalue(), headers=saved_as, media_type="text/csv")


def _period(start: datetime, length_s: int, tally: Tally, *, holds: bool) -> Period:
    """A line `holds` nobody, so it has no mean or peak."""
    seen = tally.observed_s > 0
    return {
        "start": start.isoformat(),
        "length_s": length_s,
        "observed_s": round(min(tally.observed_s, length_s), 1),
        "mean": round(tally.people_s / tally.observed_s, 2) if seen and holds else None,
        "peak": tally.peak if seen and holds else None,
        "in": tally.came if seen else None,
        "out": tally.went if seen else None,
        "coverage": tally.coverage and round(tally.coverage, 3),
    }


@router.get("/heatmap")
def heat_map(
    camera: TheCamera, registry: TheRegistry, service: TheSettings, span: Annotated[Span, Query()]
) -> HeatMap:
    """Where people's feet were, in the hours that overlap the span; by default, the last day."""
    first_s, last_s = span.seconds(ZoneInfo(span.timezone or service.timezone), DAY_S)
    heat = registry.history().heat(camera.settings.id, first_s, last_s)
    return HeatMap(seconds=heat.astype(float).round(1).tolist())
