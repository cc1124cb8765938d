"""Turns what was drawn on a camera's picture, when `rotate` turns the picture."""

from collections.abc import Iterable
from typing import Any, TypeVar

from headcount.settings.camera import AnalysisSettings
from headcount.settings.fields import Point
from headcount.settings.shapes import Floor, Line, Mask, Zone

AnalysisT = TypeVar("AnalysisT", bound=AnalysisSettings)
_DrawnT = TypeVar("_DrawnT", Zone, Line, Mask, Floor)
_SHAPES = ("zones", "lines", "masks")


def turned(settings: AnalysisT, rotate: int) -> AnalysisT:
    """The same view under another `rotate`. A line's `in` stays on the same side of the scene."""
    quarters = (rotate - settings.rotate) % 360 // 90
    if not quarters:
        return settings
    changes: dict[str, Any] = {"rotate": rotate}
    for name in _SHAPES:
        changes[name] = [_turned_shape(each, quarters) for each in getattr(settings, name)]
    if settings.floor:
        changes["floor"] = _turned_shape(settings.floor, quarters)
    if crop := settings.crop:
        xs, ys = zip(*_turned_points([crop[:2], crop[2:]], quarters), strict=True)
        changes["crop"] = min(xs), min(ys), max(xs), max(ys)
    if settings.aspect and quarters % 2:
        changes["aspect"] = ":".join(reversed(settings.aspect.split(":")))
    return settings.model_copy(update=changes)


def following_rotation(before: AnalysisSettings, after: AnalysisT) -> AnalysisT:
    """Turn what an edit of `rotate` left where it was. What it moved is in the new picture."""
    if before.rotate == after.rotate:
        return after
    moved = turned(before, after.rotate)
    changes = {
        name: getattr(moved, name)
        for name in ("crop", "aspect")
        if getattr(before, name) == getattr(after, name)
    }
    if before.floor and moved.floor and after.floor and before.floor.points == after.floor.points:
        changes["floor"] = after.floor.model_copy(update={"points": moved.floor.points})
    quarters = (after.rotate - before.rotate) % 360 // 90
    for name in _SHAPES:
        places = [(each.id, each.points) for each in getattr(before, name)]
        changes[name] = [
            _turned_shape(each, quarters) if (each.id, each.points) in places else each
            for each in getattr(after, name)
        ]
    return after.model_copy(update=changes)


def _turned_shape(shape: _DrawnT, quarters: int) -> _DrawnT:
    points = _turned_points(shape.points, quarters)
    is_list = isinstance(shape.points, list)
    return shape.model_copy(update={"points": points if is_list else tuple(points)})


def _turned_points(points: Iterable[Point], quarters: int) -> list[Point]:
    for _ in range(quarters):
        # Rounding makes 0.2 of 1 - 0.8, so that turning back gives what was typed.
        points = [(round(1 - y, 15), x) for x, y in points]
    return list(points)
