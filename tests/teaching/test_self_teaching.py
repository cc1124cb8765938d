"""A camera's way from `self_teaching` to a new model, with painted scenes and a told training."""

import numpy as np
import pytest

from headcount.inference.loading import model_folder
from headcount.teaching.self_teaching import SelfTeaching
from headcount_models.errors import HeadcountError
from tests.rig.painted import square_finder
from tests.rig.site import SetClock, Site
from tests.rig.teaching import CAMERA, ROUTE, Lessons, pair, watch
from tests.rig.waiting import eventually

URL, WALK = "rtsp://127.0.0.1:9/unused", [pair(step) for step in range(22)]
pytestmark = pytest.mark.usefixtures("no_readers")


@pytest.fixture
def lessons(monkeypatch):
    monkeypatch.setattr("headcount.app._WRITE_S", 0.05)
    monkeypatch.setattr("headcount.runtime.adoption._EVERY_S", 0)
    return Lessons(monkeypatch)


@pytest.fixture
def clock():
    return SetClock()


@pytest.fixture
def running(tmp_path, model, clock, lessons):
    def start(site=None):
        own = {"teacher_model": "teacher", "pictures_dir": tmp_path / "pictures"}
        return (site or Site(tmp_path)).running(square_finder(model), clock, teach_minutes=1, **own)

    return start


def teaching(service):
    return service.worker.http.get(ROUTE).json()


def events(service):
    return service.http.get("/v1/events?type=teaching").json()["items"]


def taught(service):
    return [
        each["name"] for each in service.http.get("/v1/models").json()["items"] if each["taught"]
    ]


def in_its_day_round(service):
    return eventually(lambda: (teaching(service)["picking_s"] or 0) > 80_000)


def test_a_clearly_better_model_is_adopted_once_and_the_event_says_so(site, running, clock):
    with running(site) as service:
        service.add("gate", URL, self_teaching="adopt", threshold=0.4, **CAMERA)
        watch(service, clock, WALK)
        (event,) = eventually(lambda: events(service))
        camera = service.camera("gate")
        assert (event["state"], event["camera"], event["previous"]) == ("adopted", "gate", None)
        assert (camera["model"], camera["threshold"]) == (event["model"], None)
        assert "clearly better" in event["text"]
        in_its_day_round(service)
        service.http.patch("/v1/cameras/gate", json={"model": None, "threshold": 0.4})
    with running(site) as service:
        eventually(lambda: service.running("gate"))
        service.http.patch("/v1/cameras/gate", json={"self_teaching": "adopt"})
        eventually(lambda: teaching(service)["picking_error"])
        assert (service.camera("gate")["model"], events(service)) == (None, [event])


def test_suggesting_changes_nothing_and_each_round_starts_from_the_shipped_model(
    running, clock, lessons
):
    with running() as service:
        service.add("gate", URL, self_teaching="suggest", **CAMERA)
        watch(service, clock, WALK)
        (first,) = eventually(lambda: events(service))
        assert (first["state"], service.camera("gate")["model"]) == ("suggested", None)

        in_its_day_round(service)
        by_day = service.http.get("/v1/cameras/gate/agreement").json()
        day, frames = by_day["day"], len(teaching(service)["frames"])
        assert (day["both"], day["only_teacher"], day["only_model"]) == (frames, frames, 0)
        assert day["interval"][0] < day["agreement"] == 0.667 < day["interval"][1]
        assert by_day["night"] is None
        assert all(each["only_teacher"][0][1] > 0.7 for each in by_day["differences"])
        assert (
            'headcount_agreement{camera="gate",light="day"} 0.667'
            in service.http.get("/metrics").text
        )
        assert len(service.http.get(f"{ROUTE}/frames/1").json()["heads"]) == 2

        watch(service, clock, [pair(step, night=True) for step in range(22)])
        eventually(lambda: len(events(service)) == 2)
        assert service.http.get("/v1/cameras/gate/agreement").json()["night"]["agreement"] > 0.9
        assert taught(service) == [events(service)[1]["model"]]
        assert {each.origin for each in lessons.trainings} == {model_folder("default").resolve()}

        # It now rests, until the scene is another.
        def known():
            return service.process.parts[SelfTeaching]._known["gate"]

        before = teaching(service)["id"]
        eventually(lambda: known().rests)
        other = np.kron(
            np.random.default_rng(1).integers(40, 140, (8, 10, 3)), np.ones((30, 32, 1))
        )
        for picture, minutes in ((pair(3), 2), (other.astype(np.uint8), 30)):
            assert teaching(service)["id"] == before
            for _ in range(minutes):
                service.show("gate", picture, clock.run_s, clock.run_s + 0.2, clock.run_s + 0.4)
                clock.wait(60)
                eventually(lambda: known().looked_s == clock.run_s or not known().rests)
        eventually(lambda: teaching(service)["id"] not in (before, None))


@pytest.mark.parametrize("gain", ["unclear", "loss"])
def test_a_model_that_is_not_clearly_better_is_not_kept(running, clock, lessons, gain):
    lessons.gain = gain
    with running() as service:
        service.add("gate", URL, self_teaching="adopt", privacy="blur", **CAMERA)
        watch(service, clock, WALK)
        in_its_day_round(service)
        assert teaching(service)["training"]["gain"] == gain
        assert (taught(service), events(service), service.camera("gate")["model"]) == ([], [], None)


def test_a_failure_is_named_and_tried_again_later(running, clock, lessons):
    lessons.fault = HeadcountError("cannot fetch the teacher")
    with running() as service:
        service.add("gate", URL, self_teaching="adopt", **CAMERA)
        watch(service, clock, WALK)
        error = eventually(lambda: (teaching(service)["labelling"] or {}).get("error"))
        assert (error, service.camera("gate")["model"]) == ("cannot fetch the teacher", None)
        lessons.fault = None
        eventually(lambda: clock.wait(600) or events(service))


def test_an_empty_scene_is_watched_for_longer(running, clock):
    with running() as service:
        service.add("gate", URL, self_teaching="adopt", **CAMERA)
        watch(service, clock, [pair(0)] * 3)
        eventually(lambda: teaching(service)["picking_s"] == 240)


@pytest.mark.parametrize("change", [{"self_teaching": "off"}, {"privacy": "no_pictures"}])
def test_no_picture_is_stored_unless_it_is_on_and_privacy_allows(running, tmp_path, change):
    with running() as service:
        assert service.add("gate", URL, **CAMERA)["self_teaching"] == "off"
        service.http.patch("/v1/cameras/gate", json={"self_teaching": "suggest"})
        first = eventually(lambda: teaching(service)["id"])
        service.http.patch("/v1/cameras/gate", json={"crop": [0, 0, 1, 0.9]})
        eventually(lambda: teaching(service)["id"] not in (first, None))
        for step in range(8):
            service.show("gate", pair(step), step / 5)
        eventually(lambda: list(tmp_path.rglob("*.jpg")))
        service.http.patch("/v1/cameras/gate", json=change)
        eventually(lambda: not teaching(service)["id"] and not list(tmp_path.rglob("*.jpg")))


def test_frames_picked_by_hand_start_from_the_teachers_labels(running, clock, lessons):
    with running() as service:
        service.add("gate", URL, **CAMERA)
        service.http.post(f"{ROUTE}/picking")
        watch(service, clock, WALK)
        eventually(lambda: (teaching(service)["labelling"] or {}).get("state") == "done")
        frames = teaching(service)["frames"]
        assert {each["apart"] for each in frames[:10]} == {True, False}
        assert len(service.http.get(f"{ROUTE}/frames/{frames[0]['number']}").json()["heads"]) == 2
        assert not lessons.trainings
        assert service.http.post(f"{ROUTE}/training").status_code == 202
        eventually(lambda: taught(service))
        assert (events(service), service.camera("gate")["model"]) == ([], None)
