"""The history of areas, the report and the list of crossings, on both stores."""

import csv
import io
import itertools
import time
from collections import defaultdict
from contextlib import contextmanager
from datetime import datetime
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from fastapi.testclient import TestClient
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from headcount.api.app import create_app
from headcount.history.crossings import LAST_ID, Crossing, first_id_at
from headcount.history.history import HistoryBatch
from headcount.history.periods import DAY_S, HOUR_S
from headcount.history.rollup import Rollup, Series
from headcount.history.stays import Stay
from headcount.settings.area import AreaSettings
from headcount.settings.camera import CameraSettings
from headcount.status import CameraState
from headcount.store.records import read_series
from tests.rig.site import SetClock, expire

NOON = int(datetime.fromisoformat("2026-01-05T12:00Z").timestamp())
THAT_HOUR = {"step": "hour", "from": NOON, "to": NOON + HOUR_S}
DWELL = "mean_dwell_s", "median_dwell_s", "p90_dwell_s"
AWKWARD = '=1+1, "100%s"\nCafé'
DOORS = [{"camera": "a", "line": "door"}, {"camera": "b", "line": "door", "reverse": True}]
QUEUES = [{"camera": name, "zone": "q"} for name in "ab"]
CAMERAS = [
    CameraSettings(
        id=name,
        name=AWKWARD,
        url="rtsp://127.0.0.1:1/",
        zones=[{"id": "q", "name": "-2+3", "points": [(0, 0), (1, 0), (1, 1)]}],
        lines=[{"id": "door", "name": "@SUM(A1)", "points": [(0, 0), (1, 1)]}],
    )
    for name in "ab"
]


@contextmanager
def opened(site, clock=None, **own):
    with site.staged(clock, cameras=CAMERAS, **own) as stage:
        app = create_app(stage.process(), site.settings())
        with TestClient(app, "http://localhost/v1") as http:

            def items(route, query):
                reply = http.get(route, params=query)
                assert reply.is_success, reply.text
                return reply.json()["items"]

            def table(route, query):
                reply = http.get(route, params=query | {"format": "csv"})
                return list(csv.DictReader(io.StringIO(reply.text, newline="")))

            def add(minutes):
                keyed = {(read_series(*key[:2]), key[2]): each for key, each in minutes.items()}
                stage.store.history.add(HistoryBatch(keyed))

            yield SimpleNamespace(stage=stage, http=http, items=items, table=table, add=add)


@pytest.fixture
def shop(site):
    with opened(site, SetClock("2026-01-05T12:00Z")) as shop:
        yield shop


def minute(people=0, came=0, went=0, *, missed=0, stays=()):
    return Rollup(
        60, 60 * people, people, came, went, 300 - missed, missed, stays=tuple(map(Stay, stays))
    )


def some(row, *keys):
    return [row[key] for key in keys]


def test_a_zone_tells_how_long_its_visits_were(shop):
    shop.add({("a", "zone:q", NOON): minute(stays=[10, 20]), ("a", "", NOON): minute()})
    shop.add({("a", "zone:q", NOON): minute(stays=[30, 20])})
    shop.add({("a", "zone:q", NOON + 1800): minute(stays=[120])})
    (hour,) = shop.items("cameras/a/history", THAT_HOUR | {"zone": "q"})
    assert some(hour, *DWELL) == [40, 20, 84]
    quarters = shop.items("cameras/a/history", THAT_HOUR | {"zone": "q", "step": "quarter"})
    assert [each["median_dwell_s"] for each in quarters] == [20, None, 120, None]
    assert some(shop.items("cameras/a/history", THAT_HOUR)[0], *DWELL) == [None] * 3


def test_an_area_sums_its_doors_also_before_it_was_made_and_shows_one_that_was_blind(shop):
    shop.add({("a", "line:door", NOON + 60 * n): minute(0, 5, 1) for n in (0, 1)})
    shop.add({("b", "line:door", NOON): minute(0, 2, 30, missed=150)})
    shop.stage.areas.add(AreaSettings(id="shop", doors=DOORS, timezone="Asia/Tokyo"))
    query = {"from": NOON, "to": NOON + 180}
    rows = shop.items("areas/shop/history", query)
    assert [some(row, "in", "out", "observed_s", "coverage", "mean") for row in rows] == [
        [35, 3, 60, 0.75, None],
        [5, 1, 30, 0.5, None],
        [None, None, 0, None, None],
    ]
    assert rows[0]["start"] == "2026-01-05T21:00:00+09:00"
    assert list(rows[0]) == list(shop.items("cameras/a/history", query)[0])
    assert some(shop.table("areas/shop/history", query)[0], "area", "in") == ["shop", "35"]
    assert shop.http.get("areas/typo/history").status_code == 404


def passing(shop, **came):
    """Let people in by cameras' doors in this minute. Half as many leave."""
    start = int(shop.stage.clock.now_s) // 60 * 60
    shop.add({(name, "line:door", start): minute(0, n, n // 2) for name, n in came.items()})


@pytest.mark.parametrize("step", ["minute", "quarter", "hour", "day"])
def test_an_areas_past_keeps_the_doors_that_it_had_then(shop, step):
    query = {"step": step, "from": NOON - 60, "to": NOON + 3 * HOUR_S}

    def report():
        rows = shop.items("areas/shop/history", query)
        in_table = [row for row in shop.items("report", query) if row["area"]]
        assert all(row.items() <= each.items() for row, each in zip(rows, in_table, strict=True))
        return rows

    def passed_after(doors):
        before = report()
        assert shop.http.patch("areas/shop", json={"doors": doors}).is_success
        assert report() == before
        passing(shop, a=100, b=10)
        shop.stage.clock.wait(HOUR_S + 200)
        passing(shop, a=100, b=10)
        return [sum(row[way] or 0 for row in report()) for way in ("in", "out")]

    passing(shop, a=100, b=10)
    shop.stage.areas.add(AreaSettings(id="shop", doors=DOORS))
    shop.stage.clock.wait(30)
    assert passed_after(DOORS[1:]) == [105 + 10, 60 + 20]
    assert passed_after([DOORS[0], DOORS[1] | {"reverse": False}]) == [115 + 220, 80 + 110]
    assert shop.http.delete("areas/shop").is_success
    shop.stage.areas.add(AreaSettings(id="shop", doors=DOORS[:1]))
    assert sum(row["in"] or 0 for row in report()) == 500


def test_an_area_sums_just_the_people_of_the_doors_that_it_had_through_any_edits(shop):
    rng, areas = np.random.default_rng(1), shop.stage.areas
    choices = [[DOORS[0]], [DOORS[1]], DOORS, [DOORS[0] | {"reverse": True}]]
    doors, expected = (
        areas.add(AreaSettings(id="shop", doors=DOORS)).settings.doors,
        defaultdict(int),
    )
    for _ in range(60):
        shop.stage.clock.wait(rng.choice([0, 7, 50, 400]))
        if rng.random() < 0.4:
            edited = AreaSettings(id="shop", doors=choices[rng.integers(4)])
            doors = areas.change("shop", lambda _, edited=edited: edited).settings.doors
        passing(shop, **(came := dict(zip("ab", rng.integers(1, 99, 2).tolist(), strict=True))))
        entered = sum(came[door.camera] // (1 + door.reverse) for door in doors)
        expected[int(shop.stage.clock.now_s)] += entered
    for step, length_s in (("minute", 60), ("quarter", 900), ("hour", HOUR_S)):
        rows = shop.items(
            "areas/shop/history", {"step": step, "from": NOON, "to": max(expected) + 1}
        )
        sums = np.bincount([(s - NOON) // length_s for s in expected], list(expected.values()))
        assert [row["in"] or 0 for row in rows] == sums.tolist()


def test_the_past_of_a_config_files_area_keeps_its_doors_and_zones(site):
    clock, query = SetClock("2026-01-05T12:00Z"), THAT_HOUR | {"step": "day"}
    for doors, zones, people in ((DOORS, QUEUES, 2), (DOORS[:1], QUEUES[:1], 8)):
        with opened(site, clock, areas=[AreaSettings(id="shop", doors=doors, zones=zones)]) as shop:
            shop.stage.after(0)
            clock.wait(HOUR_S)
            passing(shop, a=100, b=10)
            shop.add({(name, "zone:q", int(clock.now_s)): minute(people) for name in "ab"})
            clock.wait(HOUR_S)
            (day,) = shop.items("areas/shop/history", query)
    assert some(day, "in", "out", "mean", "observed_s", "coverage") == [205, 110, 6, 120, 1]


def test_an_areas_figures_add_up_and_zones_take_no_count(shop):
    def figures(reply):
        return some(reply.json(), "count", "in", "out", "correction")

    result = {"count": 3, "zones": {}, "lines": {"door": {}}}
    shop.stage.doing["a"] = CameraState("online", result=result)
    shop.stage.areas.add(AreaSettings(id="shop", doors=DOORS[:1]))
    shop.stage.areas.add(AreaSettings(id="both", doors=DOORS[:1], zones=[{"camera": "a"}]))
    shop.stage.count("a", 16, 20)
    shop.stage.count("a", 20, 20)
    assert figures(shop.http.get("areas/shop")) == [4, 20, 20, 4]
    assert figures(shop.http.post("areas/shop/reset", json={"count": 7})) == [7, 0, 0, 7]

    refused = shop.http.post("areas/both/reset", json={"count": 7})
    assert (refused.status_code, "people in its zones" in refused.text) == (422, True)
    assert figures(shop.http.get("areas/both")) == [3, 20, 20, None]
    assert figures(shop.http.post("areas/both/reset")) == [3, 0, 0, None]


def test_an_area_remembers_how_many_were_inside_at_once(shop):
    stage = shop.stage
    stage.areas.add(AreaSettings(id="shop", doors=DOORS[:1]))
    stage.areas.add(AreaSettings(id="tills", zones=QUEUES))
    for came, counts in ((2, (4, 1)), (6, (0, 3))):
        for name, count in zip("ab", counts, strict=True):
            result = {"zones": {"q": {"count": count, "dwell_s": 0}}, "lines": {"door": {}}}
            stage.doing[name] = CameraState("online", result=result | {"count": count})
        stage.count("a", came, 0)
        stage.after(1)
    shop.add({("a", "line:door", NOON): minute(0, 6)})
    shop.add({("a", "zone:q", NOON): minute(4, stays=[5, 6])})
    shop.add({("b", "zone:q", NOON): minute(3, stays=[40])})
    assert some(shop.items("areas/shop/history", THAT_HOUR)[0], "mean", "peak", "in") == [4, 6, 6]
    (tills,) = shop.items("areas/tills/history", THAT_HOUR)
    assert some(tills, "mean", "peak", "in", *DWELL) == [7, 5, None, 17, 6, 33.2]


def test_the_report_has_every_history_with_names_that_stay_text(shop):
    shop.stage.areas.add(AreaSettings(id="shop", name="+1", doors=DOORS))
    shop.add({("a", shape, NOON): minute(2, 3, 1) for shape in ("", "line:door")})
    shop.add({("b", "zone:q", NOON + HOUR_S): minute(1, 1, 1, stays=[7.5])})
    query = THAT_HOUR | {"to": NOON + 2 * HOUR_S}
    report, expected = shop.items("report", query), []
    for name, shape in itertools.product("ab", ({}, {"zone": "q"}, {"line": "door"})):
        ids = {"camera": name, "zone": None, "line": None, "area": None} | shape
        expected += [ids | row for row in shop.items(f"cameras/{name}/history", query | shape)]
    expected += [{"area": "shop"} | row for row in shop.items("areas/shop/history", query)]
    assert all(part.items() <= row.items() for part, row in zip(expected, report, strict=True))

    names = [f"{kind}_name" for kind in ("camera", "zone", "line", "area")]
    assert [some(row, *names) for row in (report[2], report[4], report[-1])] == [
        [AWKWARD, "-2+3", None, None],
        [AWKWARD, None, "@SUM(A1)", None],
        [None, None, None, "+1"],
    ]
    assert shop.table("report", query) == [
        {k: "" if v is None else f"'{v}" if k in names else str(v) for k, v in row.items()}
        for row in report
    ]


def test_a_report_of_nothing_is_an_empty_table(site):
    with site.staged() as stage:
        app = create_app(stage.process(), site.settings())
        reply = TestClient(app, "http://localhost").get("/v1/report")
    assert reply.json() == {"items": [], "step": "hour", "timezone": "UTC"}


def test_a_report_past_a_limit_is_refused_without_waiting_for_a_turn(shop):
    parts = [{"camera": f"c{n}"} for n in range(100)]
    for name in "xyz":
        shop.stage.areas.add(AreaSettings(id=name, zones=parts))
    turns = shop.http.app.state.turns
    shop.http.portal.call(turns.take)
    turns.patience_s = 0.01

    def asked(step, days):
        return shop.http.get(
            "report", params={"step": step, "from": NOON - days * DAY_S, "to": NOON}
        )

    assert asked("hour", 1).status_code == 429
    for reply, cause in (
        (asked("minute", 40), "may have 500,000"),
        (asked("month", 700), "647 days"),
    ):
        assert (reply.status_code, cause in reply.text) == (422, True)


CHANGES = [
    ("Europe/Berlin", "2026-03-29"),
    ("Europe/Berlin", "2026-10-25"),
    ("America/Havana", "2026-11-01"),
    ("America/Santiago", "2025-09-07"),
    ("Australia/Lord_Howe", "2026-04-05"),
    ("Asia/Kathmandu", "2026-03-01"),
]


def test_each_step_sums_to_the_longer_ones_across_a_clock_change(shop):
    lines = (f"line{n}" for n in itertools.count())

    @settings(max_examples=12, suppress_health_check=list(HealthCheck))
    @given(st.sampled_from(CHANGES), st.integers(0, 2**32))
    def check(change, seed):
        (zone, day), rng, line = change, np.random.default_rng(seed), next(lines)
        middle = int(datetime.fromisoformat(day).replace(tzinfo=ZoneInfo(zone)).timestamp())
        offsets = {*rng.integers(-4000, 4000, 20).tolist(), *rng.integers(-90, 240, 20).tolist()}
        came = {middle + 60 * each: int(rng.integers(1, 99)) for each in offsets}
        shop.add({("a", f"zone:{line}", s): minute(n, n) for s, n in came.items()})
        span = {
            "from": middle - 3 * DAY_S,
            "to": middle + 3 * DAY_S,
            "timezone": zone,
            "zone": line,
        }
        steps = "quarter", "hour", "day", "week", "month"
        rows = {step: shop.items("cameras/a/history", span | {"step": step}) for step in steps}
        for short, long in (*itertools.pairwise(steps[:4]), ("day", "month")):
            starts = [datetime.fromisoformat(row["start"]).timestamp() for row in rows[long]]
            within = defaultdict(list)
            for row in rows[short]:
                start = datetime.fromisoformat(row["start"]).timestamp()
                within[np.searchsorted(starts, start, "right") - 1].append(row)
            for index, row in enumerate(rows[long]):
                for key in ("in", "observed_s"):
                    assert sum(each[key] or 0 for each in within[index]) == (row[key] or 0)
                assert max(each["peak"] or 0 for each in within[index]) == (row["peak"] or 0)
        assert sum(row["in"] or 0 for row in rows["month"]) == sum(came.values())
        assert {datetime.fromisoformat(row["start"]).weekday() for row in rows["week"]} == {0}
        assert {row["start"][8:16] for row in rows["month"]} == {"01T00:00"}

    check()


def test_a_quiet_lines_crossings_cost_what_they_return(site):
    def work(camera):
        """Give the bytes that Redis sends, or the hundreds of steps that SQLite takes."""
        steps = []
        if site.is_fleet:
            before = store.client.redis.info("stats")["total_net_output_bytes"]
        else:
            store.database._connection.set_progress_handler(lambda: steps.append(1), 100)
        assert list(store.history.crossings(camera, range(LAST_ID), "door")) == quiet
        if site.is_fleet:
            return store.client.redis.info("stats")["total_net_output_bytes"] - before
        return len(steps)

    quiet = [Crossing(first_id_at(NOON + HOUR_S * n) + 1, n, "door", "in") for n in range(20)]
    busy = [Crossing(first_id_at(NOON + 7 * n), n, "busy", "in") for n in range(10_000)]
    with site.store() as store:
        store.history.add(HistoryBatch(crossings={"a": quiet, "b": sorted(quiet + busy)}))
        assert 0 < work("b") <= 2 * work("a")


def test_crossings_are_paged_by_time_and_line_and_expire_with_the_minutes(site):
    first_s = int(time.time()) - 3 * DAY_S
    crossings = [
        Crossing(
            first_id_at(first_s + n // 2 * 100) + n % 2, n // 2, "door" if n % 3 else "old", "in"
        )
        for n in range(2400)
    ]
    with opened(site) as shop:
        for batch in (crossings[:7], crossings[7:]):
            minutes = {(Series("a", "line", "old"), first_s // 60 * 60): minute()}
            shop.stage.store.history.add(HistoryBatch(minutes, crossings={"a": batch}))

    with opened(site) as shop:

        def paged(**query):
            ids, page = [], {"next": 0}
            route = "cameras/a/crossings"
            while (page := shop.http.get(route, params=query | {"after": page["next"]}).json())[
                "items"
            ]:
                ids += [each["id"] for each in page["items"]]
            return ids

        everything = [each.id for each in crossings]
        assert paged(limit=1101) == everything
        assert paged(line="old") == everything[::3]
        assert paged(limit=3, to=first_s + 500, **{"from": first_s + 100}) == everything[2:10]
        (first,) = shop.items("cameras/a/crossings", {"limit": 1})
        assert datetime.fromisoformat(first["time"]).timestamp() == first_s
        assert some(first, "camera", "line", "direction") == ["a", "old", "in"]
        assert shop.table("cameras/a/crossings", {"limit": 1}) == [
            {k: "" if v is None else str(v) for k, v in first.items()}
        ]
        assert shop.items("cameras/b/crossings", {}) == []
        assert shop.http.get("cameras/a/crossings?line=typo").status_code == 404

        expire(shop.stage.store, 400, 35, first_s + 36 * DAY_S)
        assert set(everything[-600:]) < set(paged()) < set(everything[1600:])
