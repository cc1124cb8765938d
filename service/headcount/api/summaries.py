"""Routes that sum up an area's or a camera's open hours, and rank all areas."""

from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from headcount.api.dependencies import TheCamera, TheRegistry
from headcount.api.history import ShapeQuery
from headcount.api.patching import invalid
from headcount.api.periods import MEDIA_TYPES, OR_CSV, saved_as
from headcount.api.report import MAX_SERIES_DAYS
from headcount.api.roles import needs
from headcount.api.span import Span, epoch_s
from headcount.api.turns import IN_TURN
from headcount.history.subjects import Figure, Subject
from headcount.history.summary import MAX_DAYS, Days, headline, summary
from headcount.history.summary_types import Compare, Headline, Summary
from headcount.outputs.history_table import Format
from headcount.outputs.summary_table import ranking_csv, summary_csv
from headcount.results import to_json
from headcount.runtime.registry import Registry
from headcount.runtime.summaries import area_subjects, camera_subject

router = APIRouter(prefix="/v1", tags=["summaries"], dependencies=[IN_TURN])

_USUAL_DAYS = 7


class DaysQuery(Span):
    def days(self, zone: ZoneInfo, now_s: float) -> Days:
        """Give those that overlap the span."""

        def day_at(time_s: float) -> date:
            return datetime.fromtimestamp(time_s, zone).date()

        last = day_at(epoch_s(self.to, zone, "to") - 0.001 if self.to else now_s)
        usual = last - timedelta(_USUAL_DAYS - 1)
        first = day_at(epoch_s(self.first, zone, "from")) if self.first else usual
        if first > last:
            problem = "must be before `to`, which is the day after the last, and by default now"
            raise invalid(problem, "query", "from")
        return Days(first, last)


class ComparingQuery(DaysQuery):
    compare: Compare | None = None
    format: Format = "json"

    def subject_and_days(self, subject: Subject, now_s: float) -> tuple[Subject, Days]:
        zone = ZoneInfo(self.timezone) if self.timezone else subject.zone
        if ((days := self.days(zone, now_s)).last - days.first).days >= MAX_DAYS:
            raise invalid(f"ask for at most {MAX_DAYS} days", "query", "from")
        return replace(subject, zone=zone), days


class SummaryQuery(ComparingQuery):
    figure: Figure | None = Field(None, description="What is busiest goes by it")
    step: Literal["day", "hour"] = Field("day", description="`hour` adds `hours`, or lists them")


class CameraSummaryQuery(SummaryQuery, ShapeQuery):
    pass


class RankingQuery(ComparingQuery):
    by: Literal[
        "in", "out", "mean", "peak", "transactions", "amount", "conversion", "sales_per_visitor"
    ] = "in"


class Ranking(BaseModel):
    """The highest comes first. Those whose figure is not known come last."""

    items: list[Headline]


@router.get("/areas/{area_id}/summary", response_model=Summary, responses=OR_CSV)
@needs("figures")
def area_summary(
    area_id: str, registry: TheRegistry, query: Annotated[SummaryQuery, Query()]
) -> Response:
    """The sums of its opening hours on the days that overlap the span; by default, the last 7."""
    return _reply(area_subjects(registry, [registry.areas.get(area_id)])[0], registry, query)


@router.get("/cameras/{camera_id}/summary", response_model=Summary, responses=OR_CSV)
@needs("figures")
def camera_summary(
    camera: TheCamera, registry: TheRegistry, query: Annotated[CameraSummaryQuery, Query()]
) -> Response:
    """As an area's, by the opening hours of the areas that the camera is in."""
    series = query.series(camera.settings, registry.store.history)
    return _reply(camera_subject(registry, camera.settings, series), registry, query)


def _reply(subject: Subject, registry: Registry, query: SummaryQuery) -> Response:
    now_s, form = registry.clock.wall_s(), query.format
    subject, days = query.subject_and_days(
        replace(subject, figure=query.figure or subject.figure), now_s
    )
    _limit([subject], days)
    found = summary(
        subject, registry.history(), days, now_s, query.compare, with_hours=query.step == "hour"
    )
    headers = saved_as(form, subject.series.camera, subject.series.id, *map(str, days))
    text = summary_csv(found) if form == "csv" else to_json(found)
    return Response(text, headers=headers, media_type=MEDIA_TYPES[form])


@router.get("/ranking", response_model=Ranking, responses=OR_CSV)
@needs("figures")
def ranking(registry: TheRegistry, query: Annotated[RankingQuery, Query()]) -> Response:
    """The first figures of each area's summary. Each has its own hours and time zone."""
    now_s, history, form = registry.clock.wall_s(), registry.history(), query.format
    asked = [
        query.subject_and_days(each, now_s) for each in area_subjects(registry, registry.areas)
    ]
    if asked:
        _limit([subject for subject, _ in asked], asked[0][1])
    items = [headline(subject, history, days, now_s, query.compare) for subject, days in asked]
    items.sort(key=lambda each: (each[query.by] is None, -(each[query.by] or 0)))
    text = ranking_csv(items) if form == "csv" else to_json({"items": items})
    return Response(text, headers=saved_as(form, "ranking"), media_type=MEDIA_TYPES[form])


def _limit(subjects: list[Subject], days: Days) -> None:
    series = sum(
        1 + max((len(e.zones) + len(e.doors) for e in s.layouts), default=0) for s in subjects
    )
    if series * ((days.last - days.first).days + 1) > MAX_SERIES_DAYS:
        problem = f"with so many zones and doors, ask for at most {MAX_SERIES_DAYS // series} days"
        raise invalid(problem, "query", "from")
