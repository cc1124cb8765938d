import sqlite3
import time
from contextlib import closing, nullcontext
from itertools import islice
from zoneinfo import ZoneInfo

import pytest

from headcount.analytics.area import AreaState
from headcount.events import new_event
from headcount.history.history import HistoryBatch
from headcount.history.periods import DAY_S, HOUR_S, QUARTER_S
from headcount.history.rollup import Rollup, Series
from headcount.history.stays import Stay
from headcount.settings.camera import CameraSettings
from headcount.store.protocols import Edit, StoreError
from headcount.store.sqlite.database import FILE_NAME
from headcount.store.sqlite.store import SqliteStore


def test_every_setting_is_kept_in_a_file_that_only_its_owner_reads(tmp_path):
    camera = CameraSettings(
        id="gate",
        url="rtsp://cam/live",
        name="'; DROP TABLE cameras; --",
        password="p@ss",
        crop=(0, 0, 0.5, 1),
        lines=[{"id": "door", "points": [[0, 0], [1, 1]]}],
    )
    with closing(SqliteStore(tmp_path)) as store:
        store.catalogue.change(lambda: Edit([camera]))
    with closing(SqliteStore(tmp_path)) as store:
        assert [each.settings for each in store.catalogue.cameras().values()] == [camera]
    assert (tmp_path / FILE_NAME).stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("taken", [1, 999, 1000, 1001, 2500])
def test_a_counter_repeats_nothing_after_a_crash_and_skips_nothing_after_a_stop(
    tmp_path, monkeypatch, taken
):
    store = SqliteStore(tmp_path)
    assert list(islice(store.ledger("a").frames, taken)) == list(range(taken))
    store.database.close()
    # The fastest camera takes this long for them.
    later_s = time.time() + taken / 60
    monkeypatch.setattr(time, "time", lambda: later_s)
    with closing(SqliteStore(tmp_path)) as store:
        resumed = next(store.ledger("a").frames)
    assert resumed >= taken
    with closing(SqliteStore(tmp_path)) as store:
        assert next(store.ledger("a").frames) == resumed + 1


def test_what_the_disk_refuses_is_reported_and_written_later(tmp_path):
    def refuse(refuses):
        with store.database.transaction() as connection:
            connection.execute(f"PRAGMA query_only = {refuses}")

    with closing(SqliteStore(tmp_path)) as store:
        gate, buffer = Series("gate"), store.ledger("gate").history
        refuse(True)
        buffer.note(1, {gate: Rollup(1, 2, 2)})
        with pytest.raises(StoreError, match="readonly"):
            store.flush()
        assert not store.up
        buffer.note(2, {gate: Rollup(1, 4, 4)})
        refuse(False)
        store.flush()
        assert store.history.rollups(gate, "minute", [0, 60]) == [Rollup(2, 6, 4)]
        assert store.up


def test_a_database_of_format_1_opens_whole(tmp_path):
    settings = (
        '{"id": "gate", "url": "rtsp://cam/a", "lines": [{"id": "l", "points": [[0,0],[1,1]]}]}'
    )
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as connection:
        connection.executescript(f"""
            CREATE TABLE cameras (id TEXT PRIMARY KEY, settings TEXT NOT NULL);
            CREATE TABLE counters (camera, name, next, written, PRIMARY KEY (camera, name));
            INSERT INTO cameras VALUES ('gate', '{settings}');
            INSERT INTO counters VALUES ('gate', 'frame', 7, 0);
            PRAGMA user_version = 1;
        """)
    with closing(SqliteStore(tmp_path)) as store:
        assert store.catalogue.cameras()["gate"].settings.lines[0].anchor == "head"
        assert (next(store.ledger("gate").frames), store.catalogue.areas()) == (7, {})


def test_a_later_format_or_another_file_is_refused_and_left_alone(tmp_path):
    path = tmp_path / FILE_NAME
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    for content, cause in [
        (path.read_bytes(), "later release"),
        (b"words " * 99, "not a database"),
    ]:
        path.write_bytes(content)
        with pytest.raises(StoreError, match=cause):
            SqliteStore(tmp_path)
        assert path.read_bytes() == content


def test_no_number_repeats_after_a_restart_on_a_full_disk(tmp_path):
    taken, lost = [], "not saved: the newest history and totals of area hall, camera gate; 1 of the"
    for full in (False, True, True, False):
        stopping = pytest.raises(StoreError, match=lost) if full else nullcontext()
        with stopping, closing(SqliteStore(tmp_path)) as store:
            with store.database.transaction() as connection:
                connection.execute(f"PRAGMA query_only = {full}")
            ledger = store.ledger("gate")
            taken.append(
                (next(ledger.frames), next(ledger.tracks), next(store.totals.person_ids("g")))
            )
            ledger.history.note(1, {Series("gate"): Rollup(1)})
            store.totals.change_area("hall", lambda _: AreaState(len(taken)))
            store.events.append([new_event(store.events.next_id(), "status", 0)], {}, {})
        # No process starts again within a thousandth of a second.
        time.sleep(0.01)
    assert all(list(numbers) == sorted({*numbers}) for numbers in zip(*taken, strict=True))


def test_stored_hours_follow_the_services_time_zone_and_always_sum_their_quarters(tmp_path):
    zone, first = Series("gate", "zone", "queue"), 20_000 * DAY_S
    quarters = {
        first + n * QUARTER_S: Rollup(9, 3 * n, n % 5, n, 1, 45, n % 2, 0, (Stay(2.0**n),))
        for n in range(12)
    }
    expected = {start: Rollup() for start in quarters}
    for name, shift_s in [
        ("UTC", 0),
        ("Asia/Kolkata", 1800),
        (None, 1800),
        ("Asia/Kathmandu", 900),
    ]:
        with closing(SqliteStore(tmp_path)) as store:
            if name:
                store.history.align_hours(ZoneInfo(name))
            store.history.add(HistoryBatch({(zone, s): each for s, each in quarters.items()}))
            for start, rollup in quarters.items():
                expected[start].add(rollup)
            with store.database.transaction() as database:
                query = "SELECT DISTINCT start % step FROM history WHERE step = 3600"
                assert database.execute(query).fetchall() == [(shift_s,)]
            for begin in range(first - HOUR_S, first, QUARTER_S):
                hours = [Rollup() for _ in range(4)]
                for start, rollup in expected.items():
                    hours[(start - begin) // HOUR_S].add(rollup)
                edges = range(begin, begin + 5 * HOUR_S, HOUR_S)
                assert store.history.rollups(zone, "hour", edges) == hours
