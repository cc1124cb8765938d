"""Writes a CSV with a row for each crossing of a line."""

import csv
from collections.abc import Callable
from typing import TextIO

from headcount.outputs.text_files import as_text
from headcount.pipeline import Analysed

_COLUMNS = ("camera", "frame", "pts", "time", "line", "direction", "track")


def crossings_csv(file: TextIO) -> Callable[[Analysed], None]:
    table = csv.DictWriter(file, _COLUMNS, extrasaction="ignore")
    table.writeheader()

    def write(analysed: Analysed) -> None:
        frame = {**analysed.result, "camera": as_text(analysed.result["camera"])}
        table.writerows(frame | each._asdict() for each in analysed.figures.crossings)

    return write
