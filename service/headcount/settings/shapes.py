"""What users draw on a picture. Points are in fractions of it."""

import math
from typing import Annotated, Literal, Self

import shapely
from pydantic import AfterValidator, Field, field_validator, model_validator

from headcount.settings.fields import Identifier, Number, Point, Strict, Text

# Tape measures and pacing are this inexact.
_RECTANGLE_TOLERANCE = 0.05


def _simple(points: list[Point]) -> list[Point]:
    if len(set(points)) < 3 or not shapely.Polygon(points).is_valid:
        raise ValueError("the outline must enclose an area, and must not cross or touch itself")
    return points


Polygon = Annotated[list[Point], Field(min_length=3, max_length=100), AfterValidator(_simple)]
Anchor = Annotated[Literal["head", "foot"], Field(description="Where a person is taken to be")]


class Zone(Strict):
    """A polygon in which people are counted."""

    id: Identifier
    name: Text | None = None
    points: Polygon
    anchor: Anchor = "head"
    min_visit_s: Annotated[
        Number, Field(ge=0, le=3600, description="A shorter stay is no visit")
    ] = 0


class Line(Strict):
    """A line, which may bend. Drawn from left to right, downward is `in`."""

    id: Identifier
    name: Text | None = None
    points: Annotated[tuple[Point, ...], Field(min_length=2, max_length=16)]
    anchor: Anchor = "head"
    min_stay_s: Annotated[
        Number, Field(ge=0, le=3600, description="Turning back sooner counts neither way")
    ] = 0
    staff_zones: Annotated[
        tuple[Identifier, ...],
        Field(max_length=64, description="Whoever has stayed in one is counted under `staff`"),
    ] = ()

    @field_validator("points")
    @classmethod
    def _has_two_sides(cls, points: tuple[Point, ...]) -> tuple[Point, ...]:
        if len(set(points)) < len(points):
            raise ValueError(f"the {'two ' * (len(points) == 2)}points must differ")
        if not shapely.LineString(points).is_simple:
            raise ValueError("the line must not cross or touch itself")
        return points


class Mask(Strict):
    """A polygon in which heads are ignored."""

    id: Identifier
    name: Text | None = None
    points: Polygon


class Floor(Strict):
    """Four points on the floor, in order around their outline."""

    points: tuple[Point, Point, Point, Point]
    distances_m: Annotated[
        list[Annotated[Number, Field(ge=0.01, le=10_000)]],
        Field(
            min_length=4,
            max_length=5,
            description="From each point to the next; unless a rectangle, also first to third",
        ),
    ]
    camera_height_m: Annotated[
        Annotated[Number, Field(ge=1.8, le=10_000)] | None,
        Field(description="Above this floor. By default it is estimated"),
    ] = None

    @field_validator("points")
    @classmethod
    def _convex(cls, points: tuple[Point, ...]) -> tuple[Point, ...]:
        if not _is_convex(list(points)):
            raise ValueError("must go in order around a convex shape, with no three in a line")
        return points

    @model_validator(mode="after")
    def _closes(self) -> Self:
        if not _is_convex(self.corners_m()):
            raise ValueError("distances_m: no convex shape has these distances")
        return self

    def corners_m(self) -> list[Point]:
        """Give the points on a plan of the floor, with the first and third on its x axis."""
        first, second, third, fourth, *given = self.distances_m
        opposite = (first, third), (second, fourth)
        if not given and not all(math.isclose(*p, rel_tol=_RECTANGLE_TOLERANCE) for p in opposite):
            raise ValueError(
                "distances_m: this is no rectangle, so add the distance from the first point to "
                "the third"
            )
        diagonal = given[0] if given else math.hypot(first + third, second + fourth) / 2

        def corner(from_first: float, from_third: float, side: int) -> Point:
            x = (diagonal**2 + from_first**2 - from_third**2) / (2 * diagonal)
            return x, side * math.sqrt(max(from_first**2 - x**2, 0))

        return [(0, 0), corner(first, second, 1), (diagonal, 0), corner(fourth, third, -1)]


def _is_convex(points: list[Point]) -> bool:
    outline = shapely.Polygon(points)
    return outline.is_valid and len(shapely.get_coordinates(outline.convex_hull)) > len(points)
