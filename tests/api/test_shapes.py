"""Shapes, alerts and areas as they are sent, and history as it is asked for."""

import csv
from datetime import UTC, datetime, timedelta

import pytest

from tests.rig.servers import free_port
from tests.rig.waiting import eventually

SQUARE = [[0, 0], [1, 0], [1, 1], [0, 1]]
BOW_TIE = [[0, 0], [1, 1], [1, 0], [0, 1]]
ZONE, LINE = {"id": "all", "points": SQUARE}, {"id": "door", "points": [[0.5, 0], [0.5, 1]]}


@pytest.fixture
def offline_camera(service):
    service.add("cam", f"rtsp://127.0.0.1:{free_port()}/live", zones=[ZONE], lines=[LINE])
    return "/v1/cameras/cam"


def refusal(reply):
    assert reply.status_code == 422, reply.text
    problem = reply.json()["detail"][0]
    return f"{'.'.join(map(str, problem['loc'][1:]))}: {problem['msg']}"


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"zones": [ZONE | {"points": BOW_TIE}]}, "zones.0.points: the outline"),
        (
            {"zones": [ZONE | {"points": [[0, 0], [0.5, 0.5], [1, 1]]}]},
            "zones.0.points: the outline",
        ),
        ({"zones": [ZONE | {"points": [[0, 0]] * 3}]}, "zones.0.points: the outline"),
        ({"masks": [ZONE | {"points": BOW_TIE}]}, "masks.0.points: the outline"),
        ({"lines": [LINE | {"points": [[0.5, 0.5]] * 2}]}, "lines.0.points: the two points"),
        ({"zones": [ZONE | {"points": [[0, 0], [640, 0], [1, 1]]}]}, "zones.0.points.1.0"),
        ({"zones": [ZONE | {"colour": "red"}]}, "zones.0.colour"),
        ({"zones": [ZONE | {"id": "=1+1"}]}, "zones.0.id"),
        ({"floor": {"points": BOW_TIE, "distances_m": [1] * 4}}, "floor.points: must go in order"),
        (
            {"floor": {"points": SQUARE, "distances_m": [1, 2, 3, 2]}},
            "floor: distances_m: this is no",
        ),
        (
            {"floor": {"points": SQUARE, "distances_m": [1, 1, 1, 1, 3]}},
            "floor: distances_m: no convex",
        ),
        ({"alerts": [{"id": "a", "zone": "typo", "above": 1}]}, "alerts: the zone of the alert a"),
        (
            {"alerts": [{"id": "a", "measure": "dwell", "above": 1}]},
            "alerts: the zone of the alert a",
        ),
        (
            {"alerts": [{"id": "a", "zone": "all", "measure": "density", "above": 1}]},
            "needs `floor`",
        ),
        ({"alerts": [{"id": "a", "above": 1, "clear_at": 2}]}, "alerts.0.clear_at"),
        ({"alerts": [{"id": "offline", "above": 1}]}, "alerts.0.id"),
        ({"counter": "guess"}, "counter"),
    ],
)
def test_a_bad_setting_is_named_and_changes_nothing(service, offline_camera, change, named):
    before = service.wait_for("cam", "offline")
    assert named in refusal(service.http.patch(offline_camera, json={"name": "new", **change}))
    assert service.camera("cam") == before


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ("timezone=Berlin", "timezone: must be the name"),
        ("from=01/05/2026", "from"),
        ("from=2026-01-06&to=2026-01-05", "from: must be before"),
        ("from=2020-01-01", "from: by the minute, ask for at most 40 days"),
        ("to=9999-12-31", "to: must lie"),
        ("step=year", "step"),
        ("tz=UTC", "tz"),
        ("zone=all&line=door", "line"),
    ],
)
def test_a_bad_history_query_is_named(service, offline_camera, query, named):
    assert refusal(service.http.get(f"{offline_camera}/history?{query}")).startswith(named)


def test_time_offline_is_a_gap_in_the_hours_of_a_named_zone(service, offline_camera):
    query = "from=2025-10-26&to=2025-10-27&timezone=europe/berlin&zone=all&step="
    hours, (day,) = (
        service.http.get(f"{offline_camera}/history?{query}{step}").json()["items"]
        for step in ("hour", "day")
    )
    assert [hour["start"][11:] for hour in hours[2:4]] == ["02:00:00+02:00", "02:00:00+01:00"]
    assert len(hours) == day["length_s"] / 3600 == 25
    assert [day[key] for key in ("observed_s", "mean", "peak", "in", "out")] == [0, *[None] * 4]
    assert service.http.get(f"{offline_camera}/history?zone=typo").status_code == 404


def test_a_live_camera_fills_its_history_its_heat_map_and_an_area(
    service, mediamtx, sample_clip, offline_camera
):
    with mediamtx.publishing("filling", sample_clip) as url:
        service.add(
            "hall", url, name="=1+1", zones=[ZONE | {"name": "=1+1"}], crop=[0.25, 0.25, 0.6, 0.6]
        )
        parts = [{"camera": "hall", "zone": "all"}, {"camera": "cam"}]
        alerts = [{"id": "any", "above": 0, "for_s": 0}]
        assert service.http.post(
            "/v1/areas", json={"id": "site", "zones": parts, "alerts": alerts}
        ).is_success
        eventually(
            lambda: service.metric("headcount_zone_crossings_total", camera="hall", direction="in")
        )
        area = service.http.get("/v1/areas/site").json()
        assert (area["count"] >= 1, area["missing"]) == (True, ["cam"])
        eventually(lambda: service.metric("headcount_alert_firing", area="site", alert="any"))
        assert (
            service.http.patch("/v1/areas/site", json=area | {"name": "All"}).json()["name"]
            == "All"
        )
        assert service.http.delete("/v1/areas/site").status_code == 204

        since = (datetime.now(UTC) - timedelta(minutes=2)).isoformat()
        query = {"zone": "all", "from": since, "format": "csv"}
        text = service.http.get("/v1/cameras/hall/history", params=query).text
        seen = [row for row in csv.DictReader(text.splitlines()) if row["mean"]]
        assert all(0 < float(row["mean"]) <= int(row["peak"]) for row in seen)
        assert sum(int(row["in"]) for row in seen) >= 1
        assert "=" not in text
        named = [line for line in service.http.get("/metrics").text.split("\n") if "=1+1" in line]
        assert named == ['headcount_camera_info{camera="hall",name="=1+1"} 1.0']
        heat = service.http.get("/v1/cameras/hall/heatmap").json()["seconds"]
        assert (any(map(any, heat[9:])), any(map(any, heat[:9]))) == (True, False)


@pytest.mark.parametrize(
    ("area", "named"),
    [
        ({}, "an area needs zones or doors"),
        ({"zones": [{"camera": "typo"}]}, "zones.0.camera"),
        (
            {"doors": [{"camera": "cam", "line": "all"}]},
            "doors.0.line: the camera has no such line",
        ),
        ({"zones": [{"camera": "cam"}] * 2}, "zones: one is given twice"),
        ({"zones": [{"camera": "cam"}], "reset_at": "4 pm"}, "reset_at"),
    ],
)
def test_a_bad_area_is_named(service, offline_camera, area, named):
    assert named in refusal(service.http.post("/v1/areas", json={"id": "site", **area}))
    assert service.http.get("/v1/areas").json() == {"items": []}


def test_privacy_can_let_no_picture_leave(service, mediamtx):
    service.add("shy", mediamtx.url("small"), privacy="no_pictures")
    assert service.frames("shy")
    assert service.http.get("/v1/cameras/shy/snapshot.jpg?annotate=true").status_code == 403
    service.http.patch("/v1/cameras/shy", json={"privacy": "blur"})
    assert service.http.get("/v1/cameras/shy/snapshot.jpg?max_side=64").is_success
