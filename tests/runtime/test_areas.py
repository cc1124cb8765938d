import pytest

from headcount.analytics.area import AreaState, sum_area
from headcount.results import ShapeKey
from headcount.settings.area import AreaSettings
from headcount.settings.camera import CameraSettings
from tests.rig.site import SetClock

DOORS = [{"camera": "a", "line": "door"}, {"camera": "b", "line": "door", "reverse": True}]
CAMERAS = [CameraSettings(id=name, url="rtsp://camera.example/live") for name in "ab"]


def result(count=0, **zones):
    return {"count": count, "zones": zones, "lines": {"door": {}}}


@pytest.fixture
def stage(site):
    with site.staged(cameras=CAMERAS) as stage:
        yield stage


def test_an_area_sums_its_zones_and_names_the_cameras_that_are_missing():
    parts = [{"camera": "a", "zone": "q"}, {"camera": "b"}, {"camera": "c", "zone": "q"}]
    area = AreaSettings(id="hall", zones=parts)
    seen = {"a": result(9, q={"count": 4, "dwell_s": 7, "density": 1.5}), "b": result(3)}
    for results in (seen, seen | {"c": result(5)}):
        figures = sum_area(area, results, AreaState())
        assert (figures.count, figures.dwell_s, figures.density) == (7, 7, 1.5)
        assert figures.missing == ["c"]
    blind = sum_area(area, {}, AreaState())
    assert (blind.count, blind.missing) == (None, ["a", "b", "c"])


def test_doors_are_summed_survive_a_restart_and_reset_at_a_local_time(site):
    def started(now):
        return site.staged(SetClock(now), cameras=CAMERAS, timezone="Asia/Tokyo")

    def shop_at(now):
        with started(now) as stage:
            stage.after(0)
            return stage.areas.get("shop")

    with started("2026-01-05T12:00+09:00") as stage:
        stage.areas.add(AreaSettings(id="shop", doors=DOORS, reset_at="4:00"))
        once = {"in": 1, "out": 0, "since": "monday"}
        ledger = stage.store.ledger("a")
        ledger.save(
            {
                ShapeKey("line", "door"): once | {"in": 2},
                ShapeKey("zone", "door"): once,
                ShapeKey("line", "other"): once,
            }
        )
        stage.count("b", 1, 0)

    shop = shop_at("2026-01-06T03:59+09:00")
    assert shop.state.totals == {"in": 2, "out": 1, "since": "2026-01-05T03:00:00.000Z"}
    assert (shop.figures({"a": result()}).count, shop.figures({}).count) == (1, None)
    shop = shop_at("2026-01-06T09:00+09:00")
    assert shop.state.totals == {"in": 0, "out": 0, "since": "2026-01-05T19:00:00.000Z"}


@pytest.mark.parametrize("given", ["by a route", "in the config file"])
def test_the_first_reset_after_an_edit_is_the_next_one(site, given):
    clock, shop = SetClock("2026-01-05T12:00Z"), AreaSettings(id="shop", doors=DOORS[:1])

    def came_after(hours, **changes):
        nonlocal shop
        shop = shop.model_copy(update=changes)
        listed = [] if given == "by a route" else [shop]
        with site.staged(clock, cameras=CAMERAS, areas=listed, timezone="UTC") as stage:
            if not listed:
                is_new = not [*stage.areas]
                stage.areas.add(shop) if is_new else stage.areas.change("shop", lambda _: shop)
            stage.after(0)
            stage.count("a", 5, 0)
            stage.after(hours * 3600)
            return stage.areas.get("shop").state.came

    assert came_after(48) == came_after(1, reset_at="04:00") == 5
    assert came_after(1, reset_at="11:00") == came_after(1, timezone="Europe/Berlin") == 5
    assert [came_after(18), came_after(2)] == [5, 0]


def test_swapping_a_doors_line_lets_nobody_in_or_out(stage):
    def after(came, went, heading_deg):
        totals = {"in": came, "out": went, "since": "monday", "heading_deg": heading_deg}
        # A store flushes only the ledgers that somebody still holds.
        ledger = stage.store.ledger("a")
        ledger.save({ShapeKey("line", "door"): totals})
        stage.store.flush()
        stage.after(0)
        return [stage.areas.get("shop").state.totals[way] for way in ("in", "out")]

    stage.areas.add(AreaSettings(id="shop", doors=DOORS[:1]))
    assert after(9, 2, 0) == after(2, 9, 180) == [9, 2]
    assert after(3, 9, 180) == [10, 2]


def test_doors_count_what_passed_since_they_were_last_seen(stage):
    stage.count("b", 40, 30)
    stage.areas.add(AreaSettings(id="hall", doors=DOORS[1:]))

    def after(came, went, since):
        stage.count("b", came, went, since)
        return [stage.areas.get("hall").state.totals[way] for way in ("in", "out")]

    assert after(40, 30, "monday") == [0, 0]
    assert after(41, 33, "monday") == after(41, 33, "monday") == [3, 1]
    assert after(2, 0, "tuesday") == [3, 3]
    stage.areas.reset("hall")
    assert after(2, 1, "tuesday") == [1, 0]


def test_occupancy_stops_at_zero_and_rises_with_the_next_entry(site):
    def people(came, went):
        stage.count("a", came, went)
        return stage.areas.get("shop").figures({"a": result()}).count

    with site.staged(cameras=CAMERAS) as stage:
        stage.areas.add(AreaSettings(id="shop", doors=DOORS[:1]))
        assert [people(0, 5), people(1, 5), people(1, 7)] == [0, 1, 0]
    with site.staged(cameras=CAMERAS) as stage:
        assert people(3, 7) == 2
        stage.areas.reset("shop", 7)
        assert [people(3, 7), people(3, 9), people(4, 20), people(5, 20)] == [7, 5, 0, 1]
