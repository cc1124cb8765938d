"""Rules that keep pictures. A camera is shown one frame for each second of a clock that is set."""

from contextlib import contextmanager
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest

from headcount.incidents.buffer import KEPT_S, FrameBuffer
from headcount.incidents.recorder import IncidentRecorder
from headcount.ingest.frames import Decoded, Display
from headcount.settings.camera import AnalysisSettings
from tests.rig.painted import PLAIN, scene, square_finder
from tests.rig.site import SetClock, Site
from tests.rig.waiting import eventually

pytestmark = pytest.mark.usefixtures("no_readers")
ANYONE = {"id": "anyone", "above": 0, "for_s": 0, "keep_pictures": True}
GATE, HEAD = "/v1/cameras/gate", (80, 60)


class Watched:
    def __init__(self, service, clock):
        self.service, self.clock, self.pts_s = service, clock, 0
        self.http, self.holder = service.http, service.worker.http
        self.recorder = service.worker.process.parts[IncidentRecorder]

    def buffered(self):
        return [frame for each in self.recorder._buffers.values() for frame in each.frames]

    def show(self, seconds, *heads):
        for _ in range(seconds):
            self.clock.wait(1)
            self.pts_s += 2
            self.service.show("gate", scene(*heads), self.pts_s)
            eventually(lambda: self.clock.now_s in [each.time_s for each in self.buffered()])

    def fire(self):
        """Give the path of the incident."""
        self.show(1, HEAD)
        (event,) = eventually(
            lambda: [e for e in self.http.get("/v1/alerts").json()["items"] if e.get("value")]
        )
        return f"{GATE}/incidents/{event['id']}"

    def incident(self, path, until_s):
        def reached():
            found = self.holder.get(path).json()
            return (
                found if until_s in [each["time_s"] for each in found.get("frames", ())] else None
            )

        return eventually(reached)

    def sharpness(self, incident, number):
        reply = self.holder.get(f"{GATE}/pictures/{incident['id']}/{number}.jpg")
        picture = cv2.imdecode(np.frombuffer(reply.content, np.uint8), cv2.IMREAD_GRAYSCALE)
        return int(picture[60, 74]) - int(picture[60, 69])

    def set_privacy(self, privacy):
        assert self.http.patch(GATE, json={"privacy": privacy}).is_success
        eventually(lambda: self.service.running("gate").settings.privacy == privacy)


@contextmanager
def watching(site, model, folder, *, alerts=(ANYONE,), **settings):
    clock = SetClock("2026-01-05T09:00Z")
    with site.running(square_finder(model), clock, pictures_dir=folder, **settings) as service:
        service.add("gate", "rtsp://127.0.0.1:1/", **PLAIN, alerts=alerts)
        # The first frame waits for its successor. Later ones are too far apart for that.
        service.show("gate", scene(), -4, -2)
        yield Watched(service, clock)


def test_ten_seconds_before_and_after_are_kept_with_the_figure(site, model, tmp_path):
    with watching(site, model, tmp_path / "pictures") as gate:
        gate.show(18)
        assert len(gate.buffered()) == KEPT_S + 1
        assert not (tmp_path / "pictures").exists()
        path = gate.fire()
        gate.incident(path, 0)
        gate.show(12, HEAD)
        eventually(lambda: not gate.recorder._writers)
        incident = gate.incident(path, 10)
        assert incident["frames"] == [{"time_s": s, "value": s >= 0} for s in range(-10, 11)]
        assert (incident["width"], incident["height"]) == (320, 240)
        assert gate.sharpness(incident, 9) < 60 < gate.sharpness(incident, 10)

        (listed,) = gate.holder.get(f"{GATE}/pictures").json()["items"]
        assert (listed["kind"], listed["expires"]) == ("incident", incident["expires"])
        assert gate.holder.delete(f"{GATE}/pictures/{listed['id']}").status_code == 204
        assert gate.holder.get(path).status_code == 404


def test_an_areas_rule_keeps_its_cameras_pictures_and_no_other_rule_does(site, model, tmp_path):
    plain = {"id": "plain", "below": 1, "for_s": 0}
    with watching(site, model, tmp_path / "pictures", alerts=[plain]) as gate:
        gate.recorder.sample()
        assert not gate.buffered()
        hall = {"id": "hall", "zones": [{"camera": "gate"}], "alerts": [ANYONE]}
        assert gate.http.post("/v1/areas", json=hall).is_success
        gate.show(1)
        eventually(lambda: [*gate.recorder._of_areas["gate"].values()] == [0])
        gate.show(1)
        path = gate.fire()
        gate.incident(path, 0)
        gate.show(1, HEAD)
        frames = gate.incident(path, 1)["frames"]
        assert (frames[1], frames[-1]) == ({"time_s": -1, "value": 0}, {"time_s": 1, "value": 1})
        assert len(gate.holder.get(f"{GATE}/pictures").json()["items"]) == 1


def test_stricter_privacy_holds_for_what_waits_in_memory(model, tmp_path):
    with watching(Site(tmp_path), model, tmp_path / "pictures") as gate:
        gate.show(2)
        gate.set_privacy("blur")
        gate.show(1)
        incident = gate.incident(path := gate.fire(), 0)
        assert [each["time_s"] for each in incident["frames"]] == [-1, 0]
        assert not [*(tmp_path / "pictures").glob("*/*.jpg")]

        gate.set_privacy("no_pictures")
        eventually(lambda: not (gate.buffered() or gate.recorder._writers))
        assert gate.http.get(f"{GATE}/pictures/{incident['id']}/1.jpg").status_code == 403
        gate.set_privacy("off")
        assert gate.sharpness(gate.incident(path, 0), 1) < 60


def test_without_room_the_alert_fires_and_the_log_says_why_nothing_is_kept(model, tmp_path, caplog):
    with watching(Site(tmp_path), model, tmp_path / "pictures", pictures_mb=0) as gate:
        path = gate.fire()
        eventually(lambda: "are not kept: stored pictures may take 0 MB" in caplog.text)
        assert "no room" in gate.http.get(path).json()["detail"]
        assert gate.http.get("/readyz").is_success


def test_pictures_that_do_not_compress_stay_in_bounds_and_still_cover_the_time():
    noise = np.random.default_rng(0).integers(0, 256, (960, 960, 3), np.uint8)
    source = Decoded(av.VideoFrame.from_ndarray(noise, "rgb24"), Display(960, 960), 0)
    buffer, settings = FrameBuffer(), AnalysisSettings()
    for frame in range(20 * 25):
        analysed = SimpleNamespace(source=source, settings=settings, result={"frame": frame})
        buffer.expire(now_s := frame / 25)
        if buffer.wants(analysed, now_s):
            buffer.add(analysed, settings, now_s, {})
        assert sum(len(each.jpeg) for each in buffer.frames) < 7e6
    assert buffer.frames[-1].time_s - buffer.frames[0].time_s > 12
