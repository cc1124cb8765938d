"""A shop in Berlin with two cameras and made-up history, behind the routes."""

from contextlib import contextmanager
from datetime import datetime
from zoneinfo import ZoneInfo

from fastapi.testclient import TestClient

from headcount.api.app import create_app
from headcount.history.history import HistoryBatch
from headcount.history.periods import QUARTER_S
from headcount.settings.camera import CameraSettings
from headcount.store.records import read_series
from tests.rig.footfall import quarter
from tests.rig.site import SetClock

BERLIN, NOW = ZoneInfo("Europe/Berlin"), "2026-10-20T12:00+02:00"
WEEK = {"from": "2026-10-12", "to": "2026-10-19"}
# A camera, and its series that `walk` fills.
A, B = ("a", "", "line:door"), ("b", "", "line:door")
_DOOR = {"id": "door", "name": "Door", "points": [(0, 0), (1, 1)]}
CAMERAS = [
    CameraSettings(id=camera, name=name, url="rtsp://127.0.0.1:1/", lines=[_DOOR])
    for camera, name in (("a", "Front"), ("b", "Back"))
]


class Shop:
    def __init__(self, stage, http):
        self.stage, self.http = stage, http

    def at(self, moment):
        return datetime.fromisoformat(moment).replace(tzinfo=BERLIN)

    def walk(self, door, first, end, rollup_at=lambda _: quarter(1)):
        """`rollup_at` takes the start of a quarter of an hour, and gives None for a gap."""
        batch, (camera, *shapes) = HistoryBatch(), door
        for start_s in range(*(int(self.at(each).timestamp()) for each in (first, end)), QUARTER_S):
            if rollup := rollup_at(datetime.fromtimestamp(start_s, BERLIN)):
                batch.minutes |= {(read_series(camera, each), start_s): rollup for each in shapes}
        self.stage.store.history.add(batch)

    def doors(self, doors):
        return [{"camera": camera, "line": "door"} for camera, *_ in doors]

    def area(self, doors=(A,), **settings):
        return ok(
            self.http.post("areas", json={"id": "shop", "doors": self.doors(doors), **settings})
        )

    def change(self, **settings):
        return ok(self.http.patch("areas/shop", json=settings))

    def summary(self, query, subject="areas/shop"):
        return ok(self.http.get(f"{subject}/summary", params=query))


def ok(reply):
    assert reply.is_success, reply.text
    return reply.json()


@contextmanager
def shop_at(site, moment, cameras=CAMERAS):
    with site.staged(SetClock(moment), cameras=cameras, timezone=BERLIN.key) as stage:
        process = stage.process()
        app = create_app(process, site.settings(timezone=BERLIN.key))
        with TestClient(app, "http://localhost/v1") as http:
            yield Shop(stage, http)
