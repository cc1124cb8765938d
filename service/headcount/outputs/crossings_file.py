"""Writes a CSV with a row for each crossing of a line."""

import csv
from collections.abc import Callable
from typing import TextIO

from headcount.outputs.text_files import as_text
from headcount.pipeline import Analysed

_COLUMNS = ("camera", "frame", "pts", "time", "line", "direction")


def crossings_csv(file: TextIO) -> Callable[[Analysed], None]:
    table = csv.DictWriter(file, _COLUMNS, extrasaction="ignore")
    table.writeheader()

    def write(analysed: Analysed) -> None:
        frame = {**analysed.result, "camera": as_text(analysed.result["camera"])}
        for shape, direction, _ in analysed.moves:
            if shape.kind == "line":
                table.writerow({**frame, "line": shape.id, "direction": direction})

    return write
