"""The forms that both stores keep. A reader fails on a damaged one, before it can do harm."""

import json
import zlib
from collections.abc import Iterable

import numpy as np
from pydantic import TypeAdapter

from headcount.analytics.periods import MINUTE_S
from headcount.analytics.stays import STAY, Stay, StayRecords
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


def packed_stays(start_s: int, stays: Iterable[Stay]) -> bytes:
    """Those of several periods can be joined, and read as one."""
    return np.array([(start_s // MINUTE_S, *stay) for stay in stays], STAY).tobytes()


def unpacked_stays(blob: bytes) -> StayRecords:
    stays = np.frombuffer(blob, STAY)
    if not (
        np.isfinite(stays["length_s"]) & (stays["length_s"] >= 0) & (stays["visits"] > 0)
    ).all():
        raise ValueError
    return stays


def packed(cells: Heat) -> bytes:
    return zlib.compress(cells.astype("<f4").tobytes())


def unpacked(blob: bytes) -> Heat:
    return np.frombuffer(zlib.decompress(blob), "<f4").reshape(HEAT_ROWS, HEAT_COLUMNS)
