from contextlib import closing
from datetime import UTC, datetime
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from headcount.analytics.periods import DAY_S, edges
from headcount.analytics.shapes import Move
from headcount.runtime.recorder import Recorder
from headcount.store.database import Database
from headcount.store.history import Retention, Tally

# The recorder's own thread expires by the real clock.
MIDNIGHT_S = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0).timestamp()


@pytest.fixture
def database(tmp_path):
    with closing(Database(tmp_path)) as database:
        yield database


@pytest.fixture
def recorder(database):
    with closing(Recorder(database, Retention())) as recorder:
        yield recorder


def note(recorder, after_s, count, *moves, lasts_s=1.0):
    analysed = SimpleNamespace(
        result={"count": count, "zones": {"q": {"count": 1}}, "lines": {"door": {}}},
        moves=[Move(*each.split()) for each in moves],
        people=SimpleNamespace(foot=np.array([(75.0, 25), (50, 120)])),
        source=SimpleNamespace(display=SimpleNamespace(size=(100, 100))),
    )
    recorder.tallies.note("gate", analysed, MIDNIGHT_S + after_s, lasts_s)


def tallies(recorder, step, length_s, shape="", zone="UTC"):
    recorder.flush()
    starts = edges(MIDNIGHT_S, MIDNIGHT_S + length_s, step, ZoneInfo(zone))
    return recorder.history.tallies("gate", shape, step, starts)


def test_results_add_up_by_time_and_what_was_not_seen_is_a_gap(recorder):
    note(recorder, 1, 2, "line:door in", "zone:q in", lasts_s=3)
    recorder.flush()
    note(recorder, 59, 6, "line:door in", "line:door out")
    note(recorder, 150, 0)
    assert tallies(recorder, "minute", 180) == [Tally(4, 12, 6, 2, 1), Tally(), Tally(1)]
    assert tallies(recorder, "day", 1) == [Tally(5, 12, 6, 2, 1)]
    assert tallies(recorder, "hour", 1, "zone:q") == [Tally(5, 5, 1, 1, 0)]
    assert tallies(recorder, "hour", 1, "line:door") == [Tally(5, 0, 0, 2, 1)]
    heat = recorder.history.heat("gate", MIDNIGHT_S + 900, MIDNIGHT_S + 901)
    assert heat[9, 48] == heat.sum() == 5


def test_hours_are_those_of_the_time_zone(recorder):
    note(recorder, 14 * 60, 1)
    note(recorder, 16 * 60, 2)
    assert [each.peak for each in tallies(recorder, "hour", 3600, zone="Asia/Kathmandu")] == [1, 2]


def test_minutes_and_heat_expire_first_and_then_the_rest(recorder):
    note(recorder, 1, 2)

    def left_after(days):
        recorder.flush()
        list(recorder.history.expire(Retention(30, 7), MIDNIGHT_S + days * DAY_S))
        peaks = [tallies(recorder, step, 1)[0].peak for step in ("minute", "day")]
        return *peaks, recorder.history.heat("gate", 0, MIDNIGHT_S + 1).sum()

    assert [left_after(days) for days in (6, 8, 31)] == [(2, 2, 1), (0, 2, 0), (0, 0, 0)]
    assert not recorder.history.knows("gate", "")


def test_what_the_disk_refuses_is_reported_and_written_later(database, recorder):
    def refuse(refuses):
        with database.transaction() as connection:
            connection.execute(f"PRAGMA query_only = {refuses}")

    refuse(True)
    note(recorder, 1, 2)
    recorder.flush()
    assert "readonly" in recorder.error
    note(recorder, 2, 4)
    refuse(False)
    assert tallies(recorder, "minute", 1) == [Tally(2, 6, 4)]
    assert recorder.error is None
