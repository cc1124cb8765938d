"""Finds what a summary of an area or a camera is made of."""

from collections.abc import Iterable, Mapping
from zoneinfo import ZoneInfo

from headcount.analytics.opening import Opening
from headcount.history.rollup import Series, series_of
from headcount.history.subjects import Figure, Subject
from headcount.history.summary import Days, summary
from headcount.history.summary_types import Compare, Summary
from headcount.runtime.areas import Area
from headcount.runtime.registry import Registry
from headcount.settings.camera import CameraSettings
from headcount.settings.shapes import Line, Zone


def area_summary(
    registry: Registry,
    area_id: str,
    days: Days,
    compare: Compare | None = None,
    *,
    with_hours: bool = False,
) -> Summary:
    (subject,) = area_subjects(registry, [registry.areas.get(area_id)])
    return summary(
        subject, registry.history(), days, registry.clock.wall_s(), compare, with_hours=with_hours
    )


def area_subjects(registry: Registry, areas: Iterable[Area]) -> list[Subject]:
    names = series_names(each.settings for each in registry.store.catalogue.cameras().values())
    return [
        Subject(
            Series.of_area(area.settings.id),
            area.settings.name or area.settings.id,
            ZoneInfo(area.settings.timezone or registry.timezone),
            "in" if area.settings.doors else "mean",
            [area.openings],
            names,
            layouts=area.layouts,
        )
        for area in areas
    ]


def camera_subject(registry: Registry, camera: CameraSettings, series: Series) -> Subject:
    """It keeps the hours of its areas that have any, and the time zone of the first."""
    areas = [each for each in registry.areas if camera.id in each.settings.cameras]
    with_hours = [each for each in areas if each.settings.has_hours]
    timezone = next((each.settings.timezone for each in with_hours or areas), None)
    lines, names = (
        [each for each in series_of(camera) if each.kind == "line"],
        series_names([camera]),
    )
    figure: Figure = "in" if series.kind == "line" or (lines and not series.kind) else "mean"
    openings = [each.openings for each in with_hours] or [[Opening()]]
    name, zone = names.get(series, series.id), ZoneInfo(timezone or registry.timezone)
    return Subject(series, name, zone, figure, openings, names, lines=lines)


def series_names(cameras: Iterable[CameraSettings]) -> Mapping[Series, str]:
    names = {}
    for camera in cameras:
        whole, *of_shapes = series_of(camera)
        shapes: list[Zone | Line] = [*camera.zones, *camera.lines]
        names[whole] = camera.name or camera.id
        for series, shape in zip(of_shapes, shapes, strict=True):
            names[series] = f"{names[whole]}: {shape.name or shape.id}"
    return names
