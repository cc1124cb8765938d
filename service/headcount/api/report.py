"""The route that gives the history of all cameras, zones, lines and areas in one table."""

import math
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO, Annotated, NamedTuple

from fastapi import APIRouter, Depends, HTTPException, Query
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from headcount.api.dependencies import TheRegistry, TheSettings
from headcount.api.patching import invalid
from headcount.api.periods import MEDIA_TYPES, OR_CSV, Periods, PeriodsQuery, saved_as
from headcount.api.roles import needs
from headcount.api.turns import IN_TURN
from headcount.history.areas import of_area
from headcount.history.figures import PeriodFigures, of_series
from headcount.history.history import History
from headcount.history.periods import DAY_S, USUAL_LENGTH_S, Step
from headcount.history.rollup import Series, series_of
from headcount.outputs.history_table import Period, Times, csv_heading, rows
from headcount.runtime.areas import Area
from headcount.settings.camera import CameraSettings
from headcount.settings.shapes import Line, Zone

router = APIRouter(prefix="/v1", tags=["history"])

MAX_ROWS = 500_000
# A row for a month is summed from as much as 744 rows by the hour are, so that has a limit too.
MAX_SERIES_DAYS = 200_000
_IN_MEMORY_BYTES, _CHUNK_BYTES = 16 << 20, 1 << 20


class ReportRow(Period):
    camera: str | None
    camera_name: str | None
    zone: str | None
    zone_name: str | None
    line: str | None
    line_name: str | None
    area: str | None
    area_name: str | None


_LABELS = [name for name in ReportRow.__annotations__ if name not in Period.__annotations__]


class Report(BaseModel):
    """Each camera is followed by its zones and lines. The areas come last."""

    items: list[ReportRow]
    step: Step
    timezone: str


class ReportQuery(PeriodsQuery):
    step: Step = "hour"


class _Order(NamedTuple):
    periods: Periods
    cameras: list[CameraSettings]
    areas: list[Area]


def _order(
    registry: TheRegistry, service: TheSettings, query: Annotated[ReportQuery, Query()]
) -> _Order:
    """It comes before the turn, so that a report which is too large is refused at once."""
    periods, catalogue = query.periods(service.timezone), registry.store.catalogue
    cameras = [each.settings for each in catalogue.cameras().values()]
    areas = list(registry.areas)
    series = sum(len(series_of(camera)) for camera in cameras) + len(areas)
    span_s = periods.last_s - periods.first_s
    if (size := series * math.ceil(span_s / USUAL_LENGTH_S[periods.step])) > MAX_ROWS:
        problem = f"the report would have {size:,} rows, and may have {MAX_ROWS:,}"
        raise invalid(f"{problem}; ask for a shorter span or a longer step", "query", "from")
    read = series + sum(max(len(e.zones) + len(e.doors) for e in area.layouts) for area in areas)
    if read * span_s > MAX_SERIES_DAYS * DAY_S:
        problem = f"with so many cameras and areas, ask for at most {MAX_SERIES_DAYS // read} days"
        raise invalid(problem, "query", "from")
    return _Order(periods, cameras, areas)


@router.get("/report", response_model=Report, responses=OR_CSV)
@needs("figures")
def report(
    order: Annotated[_Order, Depends(_order)], _: Annotated[None, IN_TURN], registry: TheRegistry
) -> StreamingResponse:
    """A row for each period of each camera, zone, line and area, with names beside the ids."""
    form = order.periods.format
    # It waits in a file, so that a slow client holds neither the turn nor much memory.
    with ExitStack() as unfinished:
        file = unfinished.enter_context(SpooledTemporaryFile(_IN_MEMORY_BYTES))
        try:
            for text in _texts(order, registry.history()):
                file.write(text.encode())
            file.flush()
        except OSError as error:
            raise HTTPException(503, f"no temporary file for it: {error.strerror}") from None
        unfinished.pop_all()
    headers = {"Content-Length": str(file.tell()), **saved_as(form, "report", order.periods.step)}
    return StreamingResponse(_chunks(file), headers=headers, media_type=MEDIA_TYPES[form])


def _texts(order: _Order, history: History) -> Iterator[str]:
    periods, edges = order.periods, order.periods.edges()
    times, is_json = Times.between(edges, periods.zone), periods.format == "json"
    before, after = periods.around_items() if is_json else (csv_heading(_LABELS), "")
    yield before
    for index, (labels, figures) in enumerate(_subjects(order, history, edges)):
        yield "," if index and is_json else ""
        yield rows(dict.fromkeys(_LABELS) | labels, times, figures, periods.format)
    yield after


def _subjects(
    order: _Order, history: History, edges: list[int]
) -> Iterator[tuple[dict[str, str | None], PeriodFigures]]:
    read = partial(history.rollups, step=order.periods.step, edges=edges)
    for camera in order.cameras:
        named = {"camera": camera.id, "camera_name": camera.name}
        yield named, of_series(whole := Series(camera.id), read(whole))
        shapes: list[Zone | Line] = [*camera.zones, *camera.lines]
        for series, shape in zip(series_of(camera)[1:], shapes, strict=True):
            labels = named | {series.kind: shape.id, f"{series.kind}_name": shape.name}
            yield labels, of_series(series, read(series))
    for area in order.areas:
        figures = of_area(area.settings.id, area.layouts, history, order.periods.step, edges)
        yield {"area": area.settings.id, "area_name": area.settings.name}, figures


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk
