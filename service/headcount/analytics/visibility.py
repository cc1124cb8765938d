"""How much of a zone or a line a camera's crop and masks hide."""

from itertools import pairwise

import shapely
from shapely.affinity import translate

from headcount.settings.camera import AnalysisSettings
from headcount.settings.shapes import Line, Zone

_PICTURE = shapely.box(0, 0, 1, 1)
# What rounding may leave of a shape that is hidden as a whole.
_SLIVER = 1e-9


def hidden_share(
    shape: Zone | Line, settings: AnalysisSettings, body: float | None = None
) -> float:
    """The share of a line's length, or of a zone's area, at which nobody can be counted.

    The crop and the masks hide heads, so a shape on the floor is judged by what lies above it:
    `body` picture heights above, or without that, anywhere up to the top.
    """
    if not settings.crop and not settings.masks:
        return 0.0
    is_line, blind = isinstance(shape, Line), _blind_part(settings)
    drawn = shapely.LineString(shape.points) if is_line else shapely.Polygon(shape.points)
    if shape.anchor == "foot":
        blind = _without_heads_above(blind) if body is None else translate(blind, 0, body)
    seen = drawn.difference(blind)
    share = seen.length / drawn.length if is_line else seen.area / drawn.area
    return 1.0 if share < _SLIVER else 1 - float(share)


def sees_nothing(settings: AnalysisSettings) -> bool:
    return bool(settings.masks) and _PICTURE.difference(_blind_part(settings)).area < _SLIVER


def _blind_part(settings: AnalysisSettings) -> shapely.Geometry:
    cropped = _PICTURE.difference(shapely.box(*settings.crop or (0, 0, 1, 1)))
    return shapely.union_all([cropped, *(shapely.Polygon(mask.points) for mask in settings.masks)])


def _without_heads_above(blind: shapely.Geometry) -> shapely.Geometry:
    """The part of the picture that has only blind places at and above it."""
    edges = [
        edge
        for ring in shapely.get_rings(shapely.get_parts(_PICTURE.difference(blind)))
        for edge in pairwise(shapely.get_coordinates(ring).tolist())
    ]
    below = [
        shapely.MultiPoint([start, end, (start[0], 2), (end[0], 2)]).convex_hull
        for start, end in edges
        if start[0] != end[0]
    ]
    return _PICTURE.difference(shapely.union_all(below))
