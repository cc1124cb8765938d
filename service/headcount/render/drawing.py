"""Draws a result on its picture."""

import colorsys

import cv2
import numpy as np

from headcount.ingest.frames import Picture
from headcount.results import FrameResult
from headcount.settings.camera import AnalysisSettings

_WHITE, _BLACK, _YELLOW = (255, 255, 255), (0, 0, 0), (255, 214, 10)
_GOLDEN_RATIO = 0.618034
_MAX_NUMBERED_HEADS = 60


def draw_result(picture: Picture, result: FrameResult, settings: AnalysisSettings) -> None:
    """Draw heads, track ids, zones, lines and the count on an RGB picture, in place."""
    size = result["width"], result["height"]
    unit = max(1.0, max(size) / 900)
    stroke = round(1.6 * unit)

    def write(text: str, x: float, y: float, scale: float, colour: tuple[int, ...]) -> None:
        font, scale = cv2.FONT_HERSHEY_SIMPLEX, scale * unit
        (width, height), below = cv2.getTextSize(text, font, scale, 1)
        left, base = round(x), max(round(y), height + 2)
        cv2.rectangle(
            picture, (left - 2, base - height - 2), (left + width + 2, base + below), _BLACK, -1
        )
        cv2.putText(picture, text, (left, base), font, scale, colour, 1, cv2.LINE_AA)

    def outline(points: object, text: str, *, closed: bool = True) -> None:
        corners = np.rint(np.array(points) * size).astype(np.int32)
        cv2.polylines(picture, [corners], closed, _YELLOW, stroke, cv2.LINE_AA)
        write(text, corners[0, 0] + 4, corners[0, 1] + 18 * unit, 0.5, _YELLOW)

    for zone in settings.zones:
        if inside := result["zones"].get(zone.id):
            outline(zone.points, f"{zone.id}: {inside['count']}")
    for line in settings.lines:
        if totals := result["lines"].get(line.id):
            staff = f", staff {totals['staff']}" if line.staff_zones else ""
            text = f"{line.id}: in {totals['in']}, out {totals['out']}{staff}"
            outline(line.points, text, closed=False)
    for head in result["heads"]:
        x, y, radius, track = head["x"], head["y"], 0.7 * head["size"], head["track"]
        colour = _WHITE if track is None else _colour_of(track)
        cv2.circle(picture, (round(x), round(y)), round(radius), colour, stroke, cv2.LINE_AA)
        if track is not None and len(result["heads"]) <= _MAX_NUMBERED_HEADS:
            write(str(track), x + radius + 3, y - radius, 0.4, colour)
    write(f"people: {result['count']}", 10 * unit, 28 * unit, 0.7, _WHITE)


def draw_box(picture: Picture, left: float, top: float, width: float, height: float) -> None:
    corners = (round(left), round(top)), (round(left + width), round(top + height))
    cv2.rectangle(picture, *corners, _YELLOW, max(2, round(max(picture.shape) / 560)))


def _colour_of(track: int) -> tuple[int, ...]:
    return tuple(round(255 * c) for c in colorsys.hsv_to_rgb(track * _GOLDEN_RATIO % 1, 0.65, 1))
