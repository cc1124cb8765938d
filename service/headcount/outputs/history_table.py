"""The rows of history, as the API and `analyze --summary` give them."""

import csv
import io
from collections.abc import Iterable, Sequence
from datetime import datetime, tzinfo
from itertools import pairwise
from typing import Literal, NamedTuple, Self

import numpy as np
import pydantic_core
from typing_extensions import TypedDict

from headcount.analytics.geometry import Floats
from headcount.history.figures import PeriodFigures
from headcount.history.rollup import Series
from headcount.outputs.text_files import as_text
from headcount.results import to_json

# The longest span of one table, by its step.
MAX_DAYS = {"minute": 40, "quarter": 100, "hour": 800, "day": 3700, "week": 3700, "month": 3700}
SERIES_LABELS = ("camera", "zone", "line")

Format = Literal["json", "csv"]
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
        "mean_dwell_s": float | None,
        "median_dwell_s": float | None,
        "p90_dwell_s": float | None,
        "staff": int | None,
    },
)
# Of each of the `PeriodFigures`.
_DECIMALS = (1, 2, 0, 0, 0, 3, 1, 1, 1, 0)


class Times(NamedTuple):
    starts: Sequence[str]
    lengths_s: Floats

    @classmethod
    def between(cls, edges: Sequence[int], zone: tzinfo) -> Self:
        starts = [datetime.fromtimestamp(start, zone).isoformat() for start, _ in pairwise(edges)]
        return cls(starts, np.diff(edges).astype(float))


def labels_of(series: Series) -> dict[str, str | None]:
    shape: dict[str, str] = {series.kind: series.id} if series.kind else {}
    return dict.fromkeys(SERIES_LABELS) | {"camera": series.camera, **shape}


def csv_heading(labels: Iterable[str]) -> str:
    return csv_line([*labels, *Period.__annotations__])


def csv_line(cells: Iterable[object]) -> str:
    csv.writer(text := io.StringIO()).writerow(
        as_text(cell) if isinstance(cell, str) else cell for cell in cells
    )
    return text.getvalue()


def rows(labels: dict[str, str | None], times: Times, figures: PeriodFigures, form: Format) -> str:
    """Give lines of CSV, or JSON objects with commas between them. Each starts with the labels.

    Whole columns are encoded at once, which is four times as fast as row by row.
    """
    figures = figures._replace(observed_s=np.minimum(figures.observed_s, times.lengths_s))
    columns = zip((times.lengths_s, *figures), (0, *_DECIMALS), strict=True)
    cells = [_cells(*column, unknown="null" if form == "json" else "") for column in columns]
    if form == "csv":
        leading = csv_line([*labels.values(), None]).removesuffix("\r\n")
        row, between = ",".join(["%s"] * len(Period.__annotations__)) + "\r\n", ""
    else:
        leading = to_json({**labels, "start": ""}).removesuffix('"}')
        fields = (f',"{name}":%s' for name in Period.__annotations__ if name != "start")
        row, between = f'%s"{"".join(fields)}}}', ","
    lines = map(row.__mod__, zip(times.starts, *cells, strict=True))
    return leading + (between + leading).join(lines)


def _cells(values: Floats, decimals: int, *, unknown: str) -> list[str]:
    if np.isnan(values).all():
        return [unknown] * len(values)
    text = pydantic_core.to_json(values.round(decimals).tolist()).decode()[1:-1]
    return (text if decimals else text.replace(".0", "")).replace("NaN", unknown).split(",")
