"""The rows of history, as the API and `analyze --summary` give them."""

import csv
from datetime import datetime, tzinfo
from typing import TextIO

from typing_extensions import TypedDict

from headcount.analytics.tally import Series, Tally
from headcount.outputs.text_files import as_text

# The longest span of one table, by its step.
MAX_DAYS = {"minute": 40, "hour": 800, "day": 3700}

Period = TypedDict(
    "Period",
    {
        "start": str,
        "length_s": int,
        "observed_s": float,
        "mean": float | None,
        "peak": int | None,
        "in": int | None,
        "out": int | None,
        "coverage": float | None,
    },
)


def period(series: Series, start_s: int, end_s: int, tally: Tally, zone: tzinfo) -> Period:
    """A line holds nobody, so it has no mean or peak."""
    seen, holds, length_s = tally.observed_s > 0, series.kind != "line", end_s - start_s
    return {
        "start": datetime.fromtimestamp(start_s, zone).isoformat(),
        "length_s": length_s,
        "observed_s": round(min(tally.observed_s, length_s), 1),
        "mean": round(tally.people_s / tally.observed_s, 2) if seen and holds else None,
        "peak": tally.peak if seen and holds else None,
        "in": tally.came if seen else None,
        "out": tally.went if seen else None,
        "coverage": tally.coverage and round(tally.coverage, 3),
    }


class HistoryCsv:
    def __init__(self, file: TextIO) -> None:
        self._table = csv.DictWriter(file, ["camera", "zone", "line", *Period.__annotations__])
        self._table.writeheader()

    def write(self, series: Series, row: Period) -> None:
        # An id starts with a letter or a digit, so a spreadsheet never takes it for a formula.
        shape = {series.kind: series.id} if series.kind else {}
        self._table.writerow({"camera": as_text(series.camera), **shape, **row})
