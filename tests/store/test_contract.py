"""What both stores promise of cameras, areas, totals, counters and events."""

from itertools import islice

import pytest

from headcount.analytics.area import AreaState
from headcount.events import AlertKey, new_event
from headcount.results import ShapeKey
from headcount.runtime.errors import ConflictError
from headcount.settings.area import AreaSettings
from headcount.settings.camera import CameraSettings
from headcount.status import Health
from headcount.store.protocols import Edit, Listed

GATE = CameraSettings(id="gate", url="rtsp://camera.example/live", password="hunter2")
DOOR = CameraSettings(id="door", url="rtsp://camera.example/other", rotate=90)
HALL = AreaSettings(id="hall", doors=[{"camera": "gate", "line": "door"}])
TOTALS = {ShapeKey("line", "door"): {"in": 7, "out": 5, "since": "2026-01-05T00:00:00.000Z"}}


def test_cameras_and_areas_are_kept_in_the_order_of_their_ids(site):
    with site.store() as store:
        store.catalogue.change(lambda: Edit([GATE, DOOR, HALL]))
    with site.store() as store:
        assert list(store.catalogue.cameras().values()) == [Listed(DOOR), Listed(GATE)]
        assert store.catalogue.areas() == {"hall": Listed(HALL)}


def test_an_edit_that_is_refused_changes_nothing(site):
    def refuse():
        raise ConflictError

    with site.store() as store:
        store.catalogue.change(lambda: Edit([GATE]))
        with pytest.raises(ConflictError):
            store.catalogue.change(refuse)
        assert store.catalogue.cameras() == {"gate": Listed(GATE)}


def test_the_last_config_file_that_lists_cameras_holds(site):
    with site.staged(cameras=[GATE]) as stage:
        assert stage.store.catalogue.cameras()["gate"].read_only
        with pytest.raises(ConflictError, match="read-only"):
            stage.registry.change("gate", lambda same: same)
    with site.store(cameras=[]) as store:
        assert store.catalogue.cameras() == {}


def test_totals_and_numbers_go_on_after_a_restart(site):
    doors = AreaState(
        7, 5, "2026-01-05T00:00:00.000Z", 2, {("gate", "door"): TOTALS[ShapeKey("line", "door")]}
    )
    with site.store() as store:
        ledger = store.ledger("gate")
        assert (list(islice(ledger.frames, 3)), next(ledger.tracks)) == ([0, 1, 2], 1)
        ledger.save(TOTALS)
        store.totals.change_area("hall", lambda _: doors)
        persons = list(islice(store.totals.person_ids("floor"), 5))
    with site.store() as store:
        ledger = store.ledger("gate")
        assert (next(ledger.frames), next(ledger.tracks), ledger.totals) == (3, 2, TOTALS)
        assert store.totals.of_cameras(["gate", "other"]) == [TOTALS, {}]
        assert store.totals.of_areas(["hall", "other"]) == [doors, AreaState()]
        assert next(store.totals.person_ids("floor")) > max(persons)


def test_what_is_deleted_takes_its_totals_and_leaves_its_numbers(site):
    with site.store() as store:
        store.catalogue.change(lambda: Edit([GATE, HALL]))
        next((ledger := store.ledger("gate")).frames)
        ledger.save(TOTALS)
        store.totals.change_area("hall", lambda _: AreaState(7, 5))
        store.flush()
        store.catalogue.change(lambda: Edit(deleted=[GATE, HALL]))
    with site.store() as store:
        assert (store.catalogue.cameras(), store.catalogue.areas()) == ({}, {})
        assert store.totals.of_areas(["hall"]) == [AreaState()]
        assert (next(store.ledger("gate").frames), store.ledger("gate").totals) == (1, {})


def test_events_and_the_alerts_that_fire_are_kept(site):
    key = AlertKey("gate", None, "full")
    with site.store() as store:
        assert (store.events.recent(), store.events.next_id()) == ([], 1)
        events = [new_event(1, "status", 0), new_event(2, "alert", 0, **key._asdict())]
        assert store.events.append(events, {key: events[1]}, {"gate": Health("online")})
        assert store.events.statuses() == {"gate": Health("online")}
    with site.store() as store:
        assert (store.events.recent(), store.events.next_id()) == (events, 3)
        assert store.events.alerts() == {key: events[1]}


def test_the_outputs_state_is_kept(site):
    with site.store() as store:
        assert store.outputs.write({"one": "1", "two": "2"})
        assert store.outputs.write({"one": "café", "two": None, "never": None})
    with site.store() as store:
        assert store.outputs.read() == {"one": "café"}
