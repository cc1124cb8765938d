"""The direction of a line, by which its totals follow a swap of `in` and `out`."""

import math

from headcount.results import CountedAs, ShapeTotals
from headcount.settings.shapes import Line

# A line that turns further than this at one edit was swapped, and perhaps moved a little besides.
_SWAPPED_DEG = 135
_OPPOSITE: dict[CountedAs, CountedAs] = {"in": "out", "out": "in"}


def heading_deg(line: Line, rotate: int) -> float:
    """Give its direction from end to end, in the camera's own picture, before `rotate`."""
    (x1, y1), (x2, y2) = line.points[0], line.points[-1]
    return round((math.degrees(math.atan2(y2 - y1, x2 - x1)) - rotate) % 360, 1)


def turned(totals: ShapeTotals, to_deg: float) -> ShapeTotals:
    """Give a line's totals in the sense of a new heading."""
    turn_deg = abs((to_deg - totals.get("heading_deg", to_deg) + 180) % 360 - 180)
    new = totals | {"heading_deg": to_deg}
    if turn_deg > _SWAPPED_DEG:
        new["in"], new["out"] = totals["out"], totals["in"]
        if "held" in totals:
            new["held"] = {_OPPOSITE.get(way, way): n for way, n in totals["held"].items()}
    return new
