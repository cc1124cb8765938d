"""The forms that both stores keep. A reader fails on a damaged one, before it can do harm."""

import json
import zlib

import numpy as np
from pydantic import TypeAdapter

from headcount.analytics.tally import HEAT_COLUMNS, HEAT_ROWS, Heat, Series
from headcount.events import Event
from headcount.results import Totals

TOTALS = TypeAdapter(Totals)
_SHAPE_TOTALS = TypeAdapter(dict[str, Totals])


def read_totals(record: str | bytes) -> dict[str, Totals]:
    totals = _SHAPE_TOTALS.validate_json(record)
    if any(Series.parse("", shape).kind not in ("zone", "line") for shape in totals):
        raise ValueError
    return totals


def read_event(record: str | bytes) -> Event:
    event: Event = json.loads(record)
    if not isinstance(event["id"], int) or not event["type"]:
        raise ValueError
    return event


def packed(cells: Heat) -> bytes:
    return zlib.compress(cells.astype("<f4").tobytes())


def unpacked(blob: bytes) -> Heat:
    return np.frombuffer(zlib.decompress(blob), "<f4").reshape(HEAT_ROWS, HEAT_COLUMNS)
