import sqlite3
from contextlib import closing
from itertools import islice

import pytest

from headcount.settings.camera import CameraSettings
from headcount.store.counter import DurableCounter
from headcount.store.database import FILE_NAME, Database, StoreError


def test_every_setting_is_kept_in_a_file_that_only_its_owner_reads(tmp_path):
    camera = CameraSettings(
        id="gate",
        url="rtsp://cam/live",
        name="'; DROP TABLE cameras; --",
        password="p@ss",
        crop=(0, 0, 0.5, 1),
        lines=[{"id": "door", "points": [[0, 0], [1, 1]]}],
    )
    with closing(Database(tmp_path)) as database:
        database.save_camera(camera)
    with closing(Database(tmp_path)) as database:
        assert database.cameras() == [camera]
    assert (tmp_path / FILE_NAME).stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("taken", [1, 999, 1000, 1001, 2500])
def test_a_counter_repeats_nothing_after_a_crash_and_skips_nothing_after_a_stop(tmp_path, taken):
    with closing(Database(tmp_path)) as database:
        crashed = list(islice(DurableCounter(database, "a", "frame", 0), taken))
        assert crashed == list(range(taken))
        counter = DurableCounter(database, "a", "frame", 0)
        resumed = next(counter)
        assert resumed >= taken
        counter.close()
        assert next(DurableCounter(database, "a", "frame", 0)) == resumed + 1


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
    with closing(Database(tmp_path)) as database:
        assert database.cameras()[0].lines[0].anchor == "head"
        assert (database.read_counter("gate", "frame"), database.areas()) == (7, [])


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
            Database(tmp_path)
        assert path.read_bytes() == content
