"""Writes a CSV with a row for each track in each frame."""

import csv
from collections.abc import Callable
from typing import TextIO

from headcount.pipeline import Analysed

# The first four are those of PedPy's `TrajectoryData`, whose `x` and `y` are in metres.
_COLUMNS = (
    "id",
    "frame",
    "x",
    "y",
    "pts",
    "time",
    "x_px",
    "y_px",
    "head_x_px",
    "head_y_px",
    "zone",
)


def tracks_csv(file: TextIO) -> Callable[[Analysed], None]:
    (table := csv.writer(file)).writerow(_COLUMNS)

    def write(analysed: Analysed) -> None:
        result, inside = analysed.result, analysed.figures.inside
        for head in result["heads"]:
            if track := head["track"]:
                place_m = head.get("floor_m") or (None, None)
                places_px = *head["foot"], head["x"], head["y"]
                zones = " ".join(zone for zone, tracks in inside.items() if track in tracks)
                moment = result["pts"], result["time"]
                table.writerow((track, result["frame"], *place_m, *moment, *places_px, zones))

    return write
