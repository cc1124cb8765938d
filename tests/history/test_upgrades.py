"""History and areas in the formats of earlier releases open whole, and nothing of them expires."""

import json
import sqlite3
import struct
from contextlib import closing

from headcount.analytics.area import AreaState
from headcount.history.crossings import LAST_ID, Crossing, first_id_at
from headcount.history.periods import DAY_S, HOUR_S, QUARTER_S
from headcount.history.rollup import Rollup, Series
from headcount.runtime.expiry import Expiry
from headcount.store.redis.history_migrations import migrate_areas, migrate_history
from headcount.store.sqlite.database import _MIGRATIONS, FILE_NAME
from tests.rig.site import SetClock

CLOCK = SetClock()
DAY = (int(CLOCK.now_s) // DAY_S - 700) * DAY_S
CROSSINGS = [Crossing(first_id_at(DAY + n), n, line, "in") for n, line in enumerate("aba")]
STORED = [each[:4] for each in CROSSINGS]
SEEN = {"in": 9, "out": 8, "since": "monday"}


def as_database_3(folder):
    folder.mkdir()
    doors = {"in": 7, "out": 5, "since": "friday"}
    area = json.dumps({"doors": doors, "correction": 2, "seen": {"gate:a": SEEN}})
    with closing(sqlite3.connect(folder / FILE_NAME)) as database, database:
        database.executescript(f"""
            {"".join(_MIGRATIONS[:3])}
            PRAGMA user_version = 3;
            UPDATE expiry SET ran = {CLOCK.now_s - 9};
            INSERT INTO series VALUES (1, 'gate', '');
            INSERT INTO history VALUES (1, 900, {DAY + 900}, 1, 2, 3, 4, 5, 6, 7),
                (1, 3600, {DAY}, 1, 2, 3, 4, 5, 6, 7);
            INSERT INTO totals VALUES ('area:hall', '{area}');
        """)
        database.executemany("INSERT INTO crossings VALUES ('gate', ?, ?, ?, ?)", STORED)


def as_redis_1(client):
    text = "".join(f"\n{json.dumps(each, separators=(',', ':'))}" for each in STORED)
    doors = "in", 7, "out", 5, "since", "friday", "correction", '{"friday":2}'
    for verb, name, *words in [
        ("SET", f"history:gate::900:{DAY}", bytes(20) + struct.pack("<2f3I", 1, 2, 3, 4, 5)),
        ("SET", f"coverage:gate::900:{DAY}", bytes(8) + struct.pack("<2I", 6, 7)),
        ("SET", "series:gate:", 1, "EX", 999),
        ("SET", f"crossings:gate:{DAY}", text),
        ("SET", "expired", str(CLOCK.now_s - 9)),
        ("HSET", "area:hall", *doors, "seen:gate:a", json.dumps(SEEN)),
    ]:
        client.call(verb, client.key(name), *words)
    # A step that was cut off is run again from its start.
    client.write(next(migrate_history(client)), None)
    for step in (migrate_history, migrate_areas) * 2:
        for commands in step(client):
            client.write(commands, None)
    assert client.call("TTL", client.key("series:gate:")) == -1


def test_two_years_of_history_open_whole_and_outlast_a_start_without_flags(site):
    if not site.is_fleet:
        as_database_3(site.given["data_dir"])
    with site.store() as store:
        history = store.history
        if site.is_fleet:
            as_redis_1(store.client)
        assert history.rows.notes()["expired_s"] == CLOCK.now_s - 9
        Expiry(site.settings(), CLOCK).run_due(history.rows)
        rollup, gate = Rollup(1, 2, 3, 4, 5, 6, 7), Series("gate")
        quarters = range(DAY, DAY + 3 * QUARTER_S, QUARTER_S)
        assert history.rollups(gate, "quarter", quarters) == [Rollup(), rollup]
        assert history.rollups(gate, "hour", [DAY, DAY + HOUR_S]) == [rollup]
        assert list(history.crossings("gate", range(LAST_ID))) == CROSSINGS
        assert list(history.crossings("gate", range(LAST_ID), "a")) == CROSSINGS[::2]
        hall = AreaState(7, 5, "friday", 2, {("gate", "a"): SEEN})
        assert store.totals.of_areas(["hall"]) == [hall]
