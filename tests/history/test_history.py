"""What both stores promise of history."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from headcount.analytics.shapes import Move
from headcount.history.history import HistoryBatch
from headcount.history.periods import DAY_S, edges
from headcount.history.rollup import Rollup, Series, heat_of, rollups_of, series_of
from headcount.results import ShapeKey
from headcount.settings.camera import CameraSettings
from headcount.store.records import read_series
from tests.rig.site import expire

MIDNIGHT_S = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0).timestamp()
GATE = CameraSettings(
    id="gate",
    url="rtsp://camera.example/live",
    zones=[{"id": "q", "points": [(0, 0), (1, 0), (1, 1)]}],
    lines=[{"id": "door", "points": [(0, 0), (1, 1)]}],
)


def move(shape, *rest):
    return Move(ShapeKey(*shape.split(":")), *rest)


class Gate:
    def __init__(self, store):
        self.store, self.history, self._ledger = store, store.history, store.ledger("gate")

    def note(self, after_s, count, *moves, lasts_s=1.0, missed=0):
        zones, lines = {"q": {"count": 1}}, {"door": {}}
        result = {"camera": "gate", "count": count, "zones": zones, "lines": lines}
        moved = [each if isinstance(each, Move) else move(*each.split()) for each in moves]
        gains = HistoryBatch()
        gains.note(MIDNIGHT_S + after_s, rollups_of(result, moved, lasts_s))
        gains.note(MIDNIGHT_S + after_s, dict.fromkeys(series_of(GATE), Rollup(missed=missed)))
        feet = np.array([(0.75, 0.25), (0.5, 1.2)])
        gains.note_heat(MIDNIGHT_S + after_s, "gate", heat_of(feet, lasts_s))
        self._ledger.save({}, gains)

    def rollups(self, step, length_s, shape="", zone="UTC"):
        self.store.flush()
        starts = edges(MIDNIGHT_S, MIDNIGHT_S + length_s, step, ZoneInfo(zone))
        return self.history.rollups(read_series("gate", shape), step, starts)


@pytest.fixture
def gate(site):
    with site.store() as store:
        yield Gate(store)


def test_results_add_up_by_time_and_what_was_not_seen_is_a_gap(gate):
    gate.note(1, 2, "line:door in", "zone:q in", lasts_s=3)
    gate.store.flush()
    gate.note(59, 6, "line:door in", "line:door out")
    gate.note(150, 0)
    assert gate.rollups("minute", 180) == [Rollup(4, 12, 6, 2, 1, 2), Rollup(), Rollup(1, frames=1)]
    assert gate.rollups("day", 1) == [Rollup(5, 12, 6, 2, 1, 3)]
    assert gate.rollups("hour", 1, "zone:q") == [Rollup(5, 5, 1, 1, 0, 3)]
    assert gate.rollups("hour", 1, "line:door") == [Rollup(5, 0, 0, 2, 1, 3)]
    heat = gate.history.heat("gate", MIDNIGHT_S + 900, MIDNIGHT_S + 901)
    assert heat[9, 48] == heat.sum() == 5


def test_hours_are_those_of_the_time_zone(gate):
    gate.note(14 * 60, 1)
    gate.note(16 * 60, 2)
    assert [each.peak for each in gate.rollups("hour", 3600, zone="Asia/Kathmandu")] == [1, 2]


def test_minutes_and_heat_expire_first_and_then_the_rest(gate):
    gate.note(1, 2)

    def left_after(days):
        gate.store.flush()
        expire(gate.store, 30, 7, MIDNIGHT_S + days * DAY_S)
        peaks = [gate.rollups(step, 1)[0].peak for step in ("minute", "day")]
        return *peaks, gate.history.heat("gate", 0, MIDNIGHT_S + 1).sum()

    assert [left_after(days) for days in (6, 8, 31)] == [(2, 2, 1), (0, 2, 0), (0, 0, 0)]
    assert not gate.history.knows(Series("gate"))


def test_history_goes_on_after_a_restart_within_the_same_minute(site):
    with site.store() as store:
        (gate := Gate(store)).note(1, 2, missed=2)
    with site.store() as store:
        (gate := Gate(store)).note(2, 4)
        assert gate.rollups("minute", 1) == [Rollup(2, 6, 4, frames=2, missed=2)]
        assert gate.history.heat("gate", MIDNIGHT_S, MIDNIGHT_S + 1).sum() == 2


def test_the_lengths_of_visits_add_up_through_a_restart_and_expire(site):
    for stay_s in (4, 9, 4):
        with site.store() as store:
            (gate := Gate(store)).note(1, 0, move("zone:q", "out", stay_s))
    with site.store() as store:
        gate = Gate(store)
        for step in ("minute", "quarter", "month"):
            assert gate.rollups(step, 1, "zone:q")[0].stays == ((4, 2), (9, 1))
        expire(store, 30, 7, MIDNIGHT_S + 32 * DAY_S)
        gate.note(1, 0)
        assert gate.rollups("day", 1, "zone:q")[0].stays == ()


def test_coverage_is_the_share_of_frames_that_were_analysed(gate):
    gate.note(1, 2, missed=3)
    gate.note(61, 2)
    assert [each.coverage for each in gate.rollups("minute", 180)] == [0.25, 1, None]
    assert gate.rollups("day", 1, "line:door")[0].coverage == 0.4
