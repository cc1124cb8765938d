"""The forms that both stores keep. A reader fails on a damaged one, before it can do harm."""

import json
import math
import zlib
from collections.abc import Iterable, Mapping
from typing import Any, NotRequired

import numpy as np
from pydantic import TypeAdapter
from typing_extensions import TypedDict

from headcount.analytics.area import AreaState, Layout, ResetRule
from headcount.analytics.opening import Opening
from headcount.events import Acknowledgement, Event
from headcount.history.periods import MINUTE_S
from headcount.history.rollup import HEAT_COLUMNS, HEAT_ROWS, Heat, Series
from headcount.history.sales import SALE, SaleRecords
from headcount.history.stays import STAY, Stay, StayRecords
from headcount.results import CameraTotals, ShapeKey, ShapeTotals, Totals, to_json
from headcount.store.damage import DamagedRecords


class _AreaRecord(TypedDict):
    doors: Totals
    correction: NotRequired[int]
    seen: NotRequired[dict[str, ShapeTotals]]
    reset_rule: NotRequired[ResetRule | None]
    layouts: NotRequired[tuple[Layout, ...]]
    openings: NotRequired[tuple[Opening, ...]]


_AREA = TypeAdapter(_AreaRecord)
_ACKNOWLEDGEMENT = TypeAdapter(Acknowledgement)
_SERIES = TypeAdapter(Series)
_CAMERA_TOTALS = TypeAdapter(dict[ShapeKey, ShapeTotals])


def shape_name(series: Series | ShapeKey) -> str:
    """Give the stored name of a series within its camera, such as `line:door`."""
    return series.kind and f"{series.kind}:{series.id}"


def read_series(camera: str, shape: str) -> Series:
    return _SERIES.validate_python((camera, *shape.split(":")))


def totals_record(totals: CameraTotals) -> str:
    return to_json({shape_name(shape): each for shape, each in totals.items()})


def read_totals(record: str | bytes) -> CameraTotals:
    named = json.loads(record).items()
    return _CAMERA_TOTALS.validate_python({tuple(name.split(":")): each for name, each in named})


def area_record(state: AreaState) -> str:
    record: _AreaRecord = {
        "doors": state.totals,
        "correction": state.correction,
        "seen": {":".join(door): totals for door, totals in state.seen.items()},
        "reset_rule": state.reset_rule,
        "layouts": state.layouts,
        "openings": state.openings,
    }
    return _AREA.dump_json(record).decode()


def read_area(record: str | bytes) -> AreaState:
    fields = _AREA.validate_json(record)
    doors, seen = fields["doors"], fields.get("seen", {})
    return AreaState(
        doors["in"],
        doors["out"],
        doors["since"],
        fields.get("correction", 0),
        {door.partition(":")[::2]: totals for door, totals in seen.items()},
        fields.get("reset_rule"),
        fields.get("layouts", ()),
        fields.get("openings", ()),
    )


def read_notes(stored: Mapping[str, Any], damaged: DamagedRecords, place: str) -> dict[str, float]:
    notes = dict.fromkeys(stored, math.nan)
    for name, number in stored.items():
        with damaged.skipping(f"the entry {name!r} of {place}"):
            notes[name] = float(number)
    return notes


def read_event(record: str | bytes) -> Event:
    event: Event = json.loads(record)
    if not isinstance(event["id"], int) or not event["type"]:
        raise ValueError
    return event


def read_acknowledgement(record: str | bytes) -> Acknowledgement:
    return _ACKNOWLEDGEMENT.validate_json(record)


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


def packed_sales(sales: SaleRecords) -> bytes:
    """Its last four bytes are a checksum of the rest."""
    blob = sales.tobytes()
    return blob + zlib.crc32(blob).to_bytes(4)


def checksum_of(packed_sales: bytes) -> int:
    return int.from_bytes(packed_sales[-4:])


def unpacked_sales(blob: bytes) -> SaleRecords:
    if zlib.crc32(content := memoryview(blob)[:-4]) != checksum_of(blob):
        raise ValueError
    return np.frombuffer(content, SALE)


def packed(cells: Heat) -> bytes:
    return zlib.compress(cells.astype("<f4").tobytes())


def unpacked(blob: bytes) -> Heat:
    return np.frombuffer(zlib.decompress(blob), "<f4").reshape(HEAT_ROWS, HEAT_COLUMNS)
