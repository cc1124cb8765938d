"""Routes that give a camera's or an area's counts over time, and a camera's heat map."""

from collections.abc import Sequence
from typing import Annotated
from zoneinfo import ZoneInfo

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import BaseModel, Field

from headcount.api.dependencies import TheCamera, TheRegistry, TheSettings
from headcount.api.patching import invalid
from headcount.api.periods import MEDIA_TYPES, OR_CSV, Periods, PeriodsQuery, saved_as
from headcount.api.roles import needs
from headcount.api.span import Span
from headcount.api.turns import IN_TURN
from headcount.history.areas import of_area
from headcount.history.figures import PeriodFigures, of_series
from headcount.history.history import History
from headcount.history.periods import DAY_S, Step
from headcount.history.rollup import Series, series_of
from headcount.outputs.history_table import (
    SERIES_LABELS,
    Period,
    Times,
    csv_heading,
    labels_of,
    rows,
)
from headcount.settings.camera import CameraSettings
from headcount.settings.fields import Identifier, Strict

router = APIRouter(prefix="/v1", tags=["history"], dependencies=[IN_TURN])


class HistoryPage(BaseModel):
    """The figures of a period in which nothing was observed are `null`."""

    items: list[Period]
    step: Step
    timezone: str


class HeatMap(BaseModel):
    seconds: list[list[float]] = Field(description="That people stood in each cell, by row")


class ShapeQuery(Strict):
    zone: Identifier | None = None
    line: Identifier | None = None

    def series(self, camera: CameraSettings, history: History) -> Series:
        if self.zone and self.line:
            raise invalid("give a zone or a line, not both", "query", "line")
        series = Series(camera.id, "line", self.line) if self.line else Series(camera.id)
        series = Series(camera.id, "zone", self.zone) if self.zone else series
        if series not in series_of(camera) and not history.knows(series):
            raise HTTPException(404, "the camera has no such zone or line")
        return series


class HistoryQuery(ShapeQuery, PeriodsQuery):
    pass


@router.get("/cameras/{camera_id}/history", response_model=HistoryPage, responses=OR_CSV)
@needs("figures")
def history(
    camera: TheCamera,
    registry: TheRegistry,
    service: TheSettings,
    query: Annotated[HistoryQuery, Query()],
) -> Response:
    """Every period that overlaps the span, whole. A camera's `in` and `out` sum its lines."""
    periods, stored = query.periods(service.timezone), registry.history()
    series, edges = query.series(camera.settings, stored), periods.edges()
    figures = of_series(series, stored.rollups(series, periods.step, edges))
    return _reply(labels_of(series), periods, edges, figures)


@router.get("/areas/{area_id}/history", response_model=HistoryPage, responses=OR_CSV)
@needs("figures")
def area_history(
    area_id: str,
    registry: TheRegistry,
    service: TheSettings,
    query: Annotated[PeriodsQuery, Query()],
) -> Response:
    """As a camera's, for the zones and doors that it had at each time. The time zone is its own."""
    area = registry.areas.get(area_id)
    periods = query.periods(area.settings.timezone or service.timezone)
    edges = periods.edges()
    figures = of_area(area_id, area.layouts, registry.history(), periods.step, edges)
    return _reply({"area": area_id, **dict.fromkeys(SERIES_LABELS)}, periods, edges, figures)


def _reply(
    labels: dict[str, str | None], periods: Periods, edges: Sequence[int], figures: PeriodFigures
) -> Response:
    times, form = Times.between(edges, periods.zone), periods.format
    if form == "json":
        text = rows({}, times, figures, form).join(periods.around_items())
    else:
        text = csv_heading(labels) + rows(labels, times, figures, form)
    headers = saved_as(form, *labels.values(), periods.step)
    return Response(text, headers=headers, media_type=MEDIA_TYPES[form])


@router.get("/cameras/{camera_id}/heatmap")
@needs("figures")
def heat_map(
    camera: TheCamera, registry: TheRegistry, service: TheSettings, span: Annotated[Span, Query()]
) -> HeatMap:
    """Where people's feet were, in the hours that overlap the span; by default, the last day."""
    first_s, last_s = span.seconds(ZoneInfo(span.timezone or service.timezone), DAY_S)
    heat = registry.history().heat(camera.settings.id, first_s, last_s)
    return HeatMap(seconds=heat.astype(float).round(1).tolist())
