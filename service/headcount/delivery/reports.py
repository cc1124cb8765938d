"""The reports that a destination has still to get."""

from collections.abc import Iterator, Mapping
from datetime import date, datetime, time, timedelta
from typing import get_args
from zoneinfo import ZoneInfo

from headcount.delivery.destination import Message
from headcount.delivery.outbox import Due
from headcount.delivery.report_text import report_message
from headcount.history.open_periods import OpenPeriods
from headcount.history.summary import Days
from headcount.history.summary_types import Summary
from headcount.outputs.sink import Term
from headcount.runtime.areas import Area
from headcount.runtime.registry import Registry
from headcount.runtime.summaries import area_summary
from headcount.settings.destinations import Every, Report

# Of the reports that were missed for longer, only the last is sent.
_MISSED = timedelta(7)
_DAY = timedelta(1)


def due_reports(
    destination: str, registry: Registry, _term: Term, stored: Mapping[str, str]
) -> Iterator[Due]:
    """A record holds the last day that was reported. A new report begins with the next one due."""
    if (now_s := registry.clock.believed_s()) is None:
        return
    for area in registry.areas:
        prefix = f"report:{destination}:{area.settings.id}:"
        wanted = {prefix + r.every: r for r in area.settings.reports if destination in r.notify}
        if ended := ({prefix + each for each in get_args(Every)} - wanted.keys()) & stored.keys():
            yield Due(dict.fromkeys(ended))
        for name, report in wanted.items():
            now = _local(registry, area, now_s)
            periods = _due_periods(report, now, area)
            # One from the future was noted by a wrong clock, and would stop all reports.
            if not "0" < (sent := stored.get(name, "")) <= str(now.date()):
                yield Due({name: (sent := str(periods[-1].last))})
            for days in (each for each in periods if str(each.last) > sent):
                found = _summary(registry, area, report.every, days)
                message = report_message(found, report.every) if found["open_s"] else None
                yield Due({name: str(days.last)}, message)


def last_report(registry: Registry, area_id: str, every: Every) -> Message:
    area = registry.areas.get(area_id)
    days = _before(_local(registry, area, registry.clock.wall_s()).date(), every)
    return report_message(_summary(registry, area, every, days), every)


def _due_periods(report: Report, now: datetime, area: Area) -> list[Days]:
    """Give the last ones, oldest first. One is not due while its last night is still open."""
    today = now.date() - _DAY * (now.time() < time.fromisoformat(report.at))
    if _night_lasts(area, now):
        today = min(today, now.date() - _DAY)
    periods = [_before(today, report.every)]
    while (earlier := _before(periods[0].first, report.every)).last >= today - _MISSED:
        periods.insert(0, earlier)
    return periods


def _night_lasts(area: Area, now: datetime) -> bool:
    yesterday, zone = now.date() - _DAY, ZoneInfo(str(now.tzinfo))
    periods = OpenPeriods.of([area.openings], zone, yesterday, yesterday, now.timestamp())
    return bool((periods.ends_s > now.timestamp()).any())


def _before(day: date, every: Every) -> Days:
    """Give the last period that ends before a day."""

    def first_of(within: date) -> date:
        return within - _DAY * {"day": 0, "week": within.weekday(), "month": within.day - 1}[every]

    return Days(first_of(last := first_of(day) - _DAY), last)


def _summary(registry: Registry, area: Area, every: Every, days: Days) -> Summary:
    if every == "day":
        return area_summary(registry, area.settings.id, days, "week", with_hours=True)
    return area_summary(registry, area.settings.id, days, "previous")


def _local(registry: Registry, area: Area, time_s: float) -> datetime:
    return datetime.fromtimestamp(time_s, ZoneInfo(area.settings.timezone or registry.timezone))
