"""Retention is stored, and nothing is erased because a flag is absent."""

import pytest

from headcount.history.crossings import LAST_ID, Crossing, first_id_at
from headcount.history.history import HistoryBatch
from headcount.history.periods import DAY_S, QUARTER_S
from headcount.history.retention import Limit, copy_retention, store_retention
from headcount.history.rollup import Rollup, Series, no_heat
from headcount.runtime.expiry import Expiry
from tests.rig.site import SetClock, Site
from tests.rig.waiting import eventually

GATE = Series("gate")
NOW = int(SetClock("2026-01-05T12:00Z").now_s)
ALL, LONG_PERIODS, NOTHING = ["minute", "quarter", "heat", "crossing"], ["quarter"], []


def write(site, *days):
    batch = HistoryBatch()
    for time_s in (NOW + day * DAY_S for day in days):
        batch.note(time_s, {GATE: Rollup(60, 60, 1)})
        batch.note_heat(time_s, "gate", no_heat() + 1)
        batch.crossings["gate"].append(Crossing(first_id_at(time_s), 0, "door", "in"))
    with site.store() as store:
        store.history.add(batch)


def start(site, day, **flags):
    """Start on a day, and run the expiry with a clock that is fully believed."""
    clock = SetClock("2026-01-05T12:00Z")
    clock.wait(day * DAY_S)
    with site.store() as store:
        store.history.rows.note({"expired_s": clock.now_s})
        (expiry := Expiry(site.settings(**flags), clock)).run_due(store.history.rows)
        return expiry.retention(store.history.rows)


def left(site, day):
    time_s = NOW + day * DAY_S
    with site.store() as store:
        history, edges = store.history, [time_s, time_s + QUARTER_S]
        kept = {step: history.rollups(GATE, step, edges)[0].peak for step in ALL[:2]}
        kept["heat"] = history.heat("gate", *edges).any()
        kept["crossing"] = time_s in [c.time_s for c in history.crossings("gate", range(LAST_ID))]
    return [name for name in ALL if kept[name]]


def test_it_changes_only_when_it_is_given(site):
    start(site, 0, history_days=800, detail_days=100, pictures_days=30)
    write(site, 1, 650)
    assert start(site, 700) == (Limit(800), Limit(100), Limit(30))
    assert (left(site, 1), left(site, 650)) == (LONG_PERIODS, ALL)
    assert start(site, 700, history_days=400) == (Limit(400), Limit(100), Limit(30))
    assert (left(site, 1), left(site, 650)) == (NOTHING, ALL)


def test_the_defaults_hold_for_a_store_that_was_never_given_any(site):
    start(site, 0)
    write(site, 0, 300, 400)
    start(site, 402)
    assert [left(site, day) for day in (0, 300, 400)] == [NOTHING, LONG_PERIODS, ALL]


def test_what_is_older_than_the_stored_retention_stays_until_one_is_given(site):
    write(site, -700, -300, -2)
    start(site, 0)
    write(site, 1)
    start(site, 500)
    assert [left(site, day) for day in (-700, -2, 1)] == [ALL, ALL, NOTHING]
    with site.store() as store:
        assert store.history.knows(GATE)
    start(site, 500, detail_days=600)
    assert [left(site, day) for day in (-700, -2)] == [LONG_PERIODS, ALL]
    start(site, 500, history_days=1000)
    assert [left(site, day) for day in (-700, -300, -2)] == [NOTHING, LONG_PERIODS, ALL]


def test_a_damaged_retention_erases_nothing_and_is_mended_when_given(site):
    start(site, 0, history_days=800, detail_days=800)
    write(site, 1)
    with site.store() as store:
        store.history.rows.note({"history_days": "x", "detail_days": "x", "expired_s": "x"})
    start(site, 700)
    assert left(site, 1) == ALL
    assert start(site, 700, history_days=500).history == Limit(500)


def test_a_process_that_started_earlier_does_not_take_back_a_later_retention(site):
    with site.store() as store:
        first, second = (Expiry(site.settings(history_days=n), SetClock()) for n in (30, 800))
        rows = store.history.rows
        assert [each.retention(rows).history.days for each in (first, second, first)] == [
            30,
            800,
            800,
        ]


@pytest.mark.parametrize(
    ("theirs", "ours", "has_history", "expected"),
    [(800, None, True, 800), (30, None, False, 30), (30, None, True, 400), (800, 90, False, 90)],
)
def test_it_moves_with_the_history(site, tmp_path, theirs, ours, has_history, expected):
    source = Site(tmp_path / "source")
    start(source, 0, history_days=theirs)
    start(site, -9, **{"history_days": ours} if ours else {})
    if has_history:
        write(site, -1)
    with source.store() as old, site.store() as new:
        copy_retention(old.history.rows, new.history.rows, NOW)
        assert store_retention(new.history.rows, {}, NOW, replace=True).history.days == expected


def test_pictures_keep_their_retention_and_older_ones_wait_for_it(site, model, tmp_path):
    clock, camera = SetClock(), {"id": "door", "url": "rtsp://127.0.0.1:1/"}

    def running(**flags):
        return site.running(model, clock, pictures_dir=tmp_path / "p", cameras=[camera], **flags)

    def taken(days_ago):
        return service.worker.process.pictures.create(
            "door", "frames", clock.now_s - days_ago * DAY_S
        )

    with running() as service:
        before, after = taken(20), taken(0)
        clock.wait(8 * DAY_S)
        eventually(lambda: not after.folder.exists())
        listed = service.worker.http.get("/v1/cameras/door/pictures").json()
        assert [(each["id"], each["expires"]) for each in listed["items"]] == [(before.id, None)]
    with running(pictures_days=30):
        pass
    with running() as service:
        expired = taken(31)
        eventually(lambda: not expired.folder.exists())
        assert before.folder.exists()
        assert service.worker.http.get("/v1/cameras/door/pictures").json()["days"] == 30
