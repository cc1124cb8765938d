from contextlib import closing
from datetime import datetime

from headcount.analytics.shapes import Move
from headcount.runtime.areas import Areas
from headcount.settings.area import AreaSettings
from headcount.store.database import Database
from headcount.store.journal import Journal

DOORS = [{"camera": "a", "line": "door"}, {"camera": "b", "line": "door", "reverse": True}]


def result(count=0, **zones):
    return {"count": count, "zones": zones, "lines": {"door": {}}}


def test_an_area_sums_its_zones_and_names_the_cameras_that_are_missing(tmp_path):
    parts = [{"camera": "a", "zone": "q"}, {"camera": "b"}, {"camera": "c", "zone": "q"}]
    with closing(Database(tmp_path)) as database:
        areas = Areas(database, Journal(database), [], "UTC", lambda: 0)
        area = areas.add(AreaSettings(id="hall", zones=parts))
    seen = {"a": result(9, q={"count": 4, "dwell_s": 7, "density": 1.5}), "b": result(3)}
    for results in (seen, seen | {"c": result(5)}):
        figures = area.figures(results)
        assert (figures.count, figures.dwell_s, figures.density, figures.missing) == (
            7,
            7,
            1.5,
            ["c"],
        )
    assert (area.figures({}).count, area.figures({}).missing) == (None, ["a", "b", "c"])


def test_doors_are_summed_survive_a_restart_and_reset_at_a_local_time(tmp_path):
    def opened(now):
        now_s = datetime.fromisoformat(now).timestamp()
        return Areas(
            database, journal := Journal(database), [], "Asia/Tokyo", lambda: now_s
        ), journal

    with closing(Database(tmp_path)) as database:
        areas, journal = opened("2026-01-05T12:00+09:00")
        areas.add(AreaSettings(id="shop", doors=DOORS, reset_at="4:00"))
        areas.note("a", [Move("line:door", "in"), Move("line:door", "in"), Move("zone:door", "in")])
        areas.note("b", [Move("line:door", "in"), Move("line:other", "out")])
        journal.flush()

        shop = opened("2026-01-06T03:59+09:00")[0].get("shop")
        assert shop.totals == {"in": 2, "out": 1, "since": "2026-01-05T03:00:00.000Z"}
        assert (shop.figures({"a": result()}).count, shop.figures({}).count) == (1, None)
        shop = opened("2026-01-06T09:00+09:00")[0].get("shop")
        assert shop.totals == {"in": 0, "out": 0, "since": "2026-01-05T19:00:00.000Z"}
