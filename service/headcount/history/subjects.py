"""The area, camera, zone or line that a summary is about, and how its figures are read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from headcount.analytics.area import Layout
from headcount.analytics.opening import Ints, Opening
from headcount.history.areas import PartFigures, with_parts
from headcount.history.figures import PeriodFigures, of_series
from headcount.history.history import History
from headcount.history.open_periods import OpenPeriods
from headcount.history.periods import DAY_S
from headcount.history.rollup import Series

Figure = Literal["in", "out", "mean"]
Mask = NDArray[np.bool_]
# What has no history for this long before a summary's days, and none in them so far, is new.
_LOOK_BACK_S = 35 * DAY_S


@dataclass(frozen=True)
class Subject:
    """What is summed, and by which hours.

    Attributes:
        figure: The one that decides what is busiest, and whose gaps are marked.
        openings: Those of each area whose hours it keeps.
        names: Of the series that it is made of.
        layouts: An area's.
        lines: A camera's.
    """

    series: Series
    name: str
    zone: ZoneInfo
    figure: Figure
    openings: Sequence[Sequence[Opening]]
    names: Mapping[Series, str]
    layouts: Sequence[Layout] = ()
    lines: Sequence[Series] = ()


class Source(NamedTuple):
    """A series that the subject's figure comes from, and in which periods it should have."""

    part: PartFigures
    expected: Mask


def read(
    subject: Subject, history: History, periods: OpenPeriods
) -> tuple[PeriodFigures, list[Source]]:
    """Give figures for all the periods between the edges."""
    series, edges = subject.series, periods.edges
    if series.kind == "area":
        return _of_area(subject, history, edges)
    whole = _part(series, history, edges)
    figures, expected = whole.figures, _existing(whole, history)
    if not series.kind:
        counting = _counting(subject.lines, history, periods, figures)
        came, went, staff = np.where(counting, (figures.came, figures.went, figures.staff), np.nan)
        figures = figures._replace(came=came, went=went, staff=staff)
        expected &= counting | (subject.figure == "mean")
    return figures, [Source(whole, expected)]


def _of_area(
    subject: Subject, history: History, edges: list[int]
) -> tuple[PeriodFigures, list[Source]]:
    figures, parts = with_parts(subject.series.id, subject.layouts, history, "quarter", edges)
    # Its parts were there when it was made.
    made = np.asarray(edges[1:]) > (subject.layouts[0].from_s or np.inf)
    in_zones = np.zeros(len(made), bool)
    for part in parts:
        in_zones |= (np.diff(part.edges) > 0) & (part.series.kind != "line")
    sources = []
    for part in parts:
        is_door, expected = part.series.kind == "line", np.diff(part.edges) > 0
        if subject.figure == "mean" and is_door:
            # Only the area itself notes how many are inside by its doors.
            expected &= ~in_zones & (made | np.logical_or.accumulate(~np.isnan(figures.mean)))
        elif is_door or subject.figure == "mean":
            expected &= made | _existing(part, history)
        else:
            continue
        sources.append(Source(part, expected))
    return figures, sources


def _part(series: Series, history: History, edges: Sequence[int]) -> PartFigures:
    return PartFigures(series, edges, of_series(series, history.rollups(series, "quarter", edges)))


def _has_run(figures: PeriodFigures) -> Mask:
    """A camera that is offline notes the frames that it misses."""
    return (figures.observed_s > 0) | ~np.isnan(figures.coverage)


def _existing(part: PartFigures, history: History) -> Mask:
    since_run: Mask = np.logical_or.accumulate(_has_run(part.figures))
    if since_run[np.diff(part.edges) > 0].all():
        return since_run
    before = _part(part.series, history, [part.edges[0] - _LOOK_BACK_S, part.edges[0]])
    return since_run | _has_run(before.figures)


def _counting(
    lines: Sequence[Series], history: History, periods: OpenPeriods, whole: PeriodFigures
) -> Mask:
    """Tell when a camera had a line. Of a deleted one, only its crossings in the sums tell."""
    counting = np.zeros(len(periods.edges) - 1, bool)
    for line in lines:
        if not counting.all():
            counting |= _existing(_part(line, history, periods.edges), history)
    days: Ints = periods.days
    crossed = ~counting & (whole.came + whole.went > 0)
    counting[periods.at] |= np.isin(days, days[crossed[periods.at]])
    return counting
