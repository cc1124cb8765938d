"""The direction of a line, by which its totals follow a swap of `in` and `out`."""

import math

from headcount.results import ShapeTotals
from headcount.settings.shapes import Line

# A line that turns further than this at one edit was swapped, and perhaps moved a little besides.
_SWAPPED_DEG = 135


def heading_deg(line: Line, rotate: int) -> float:
    """Give its direction in the camera's own picture, which `rotate` does not change."""
    (x1, y1), (x2, y2) = line.points
    return round((math.degrees(math.atan2(y2 - y1, x2 - x1)) - rotate) % 360, 1)


def turned(totals: ShapeTotals, to_deg: float) -> ShapeTotals:
    """Give a line's totals in the sense of a new heading."""
    turn_deg = abs((to_deg - totals.get("heading_deg", to_deg) + 180) % 360 - 180)
    came, went = totals["in"], totals["out"]
    if turn_deg > _SWAPPED_DEG:
        came, went = went, came
    return {"in": came, "out": went, "since": totals["since"], "heading_deg": to_deg}
