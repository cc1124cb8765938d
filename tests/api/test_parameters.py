"""Query parameters: the span of events, and those that a route does not know."""

import pytest
from fastapi.testclient import TestClient

from headcount.api.app import create_app
from headcount.settings.camera import NetworkCamera
from headcount.status import CameraState
from tests.rig.site import SetClock

UNKNOWN = "X-Headcount-Unknown-Parameters"


@pytest.fixture
def http(site):
    """A camera has changed its status at 13:00, 14:00 and 15:00 UTC."""
    with site.staged(SetClock("2026-01-05T12:00Z")) as stage:
        stage.registry.add(NetworkCamera(id="gate", url="rtsp://127.0.0.1:9/unused"))
        for status in ("online", "connecting", "online"):
            stage.doing["gate"] = CameraState(status)
            stage.after(3600)
        process = stage.process()
        settings = site.settings(role="api" if site.is_fleet else "all", timezone="Europe/Berlin")
        yield TestClient(create_app(process, settings), "http://localhost")


def test_events_are_chosen_by_time(http):
    def hours(query):
        reply = http.get(f"/v1/events?{query}")
        assert UNKNOWN not in reply.headers
        return [int(event["time"][11:13]) for event in reply.json()["items"]]

    assert hours("from=2026-01-05T14:00Z") == [14, 15]
    assert hours("to=2026-01-05T14:00Z") == [13]
    assert hours("from=2026-01-05T15:00&to=2026-01-05T16:00") == [14]
    assert hours("from=2026-01-05T15:00&timezone=UTC") == [15]
    assert hours("to=2026-01-05") == []
    assert hours("from=2026-01-05&limit=2") == [13, 14]
    after = http.get("/v1/events?from=2026-01-05&limit=2").json()["next"]
    assert hours(f"from=2026-01-05&limit=2&after={after}") == [15]
    for query in ("from=monday", "from=0001-01-01", "from=2026-01-06&to=2026-01-05"):
        assert http.get(f"/v1/events?{query}").json()["detail"][0]["loc"] == ["query", "from"]


def test_an_unknown_parameter_is_accepted_and_named(http):
    reply = http.get("/v1/events?since=1&type=status&a%0D%0Ab=secret&since=2")
    assert (len(reply.json()["items"]), reply.headers[UNKNOWN]) == (3, "since, a%0D%0Ab")
    assert UNKNOWN not in http.get("/v1/cameras/gate/history?from=2026-01-05&step=day").headers
