"""Staff, U-turns, flows and the wrong-way alert, from a camera's pictures to the routes."""

import pytest

from tests.rig.painted import DOOR, PLAIN, scene, square_finder, walk
from tests.rig.waiting import eventually

pytestmark = pytest.mark.usefixtures("no_readers")
NOWHERE, CAMERA = "rtsp://127.0.0.1:1/live", "/v1/cameras/door"
SHOP = PLAIN | {
    "zones": [
        {"id": "street", "points": [[0, 0], [1, 0], [1, 0.3], [0, 0.3]]},
        {"id": "till", "points": [[0.6, 0.7], [1, 0.7], [1, 1], [0.6, 1]]},
    ],
    "lines": [
        DOOR
        | {"points": [[0.05, 0.4], [0.25, 0.5], [0.95, 0.5]], "min_stay_s": 2}
        | {"staff_zones": ["till"]}
    ],
    "alerts": [{"id": "wrong", "measure": "flow", "line": "door", "direction": "out", "above": 0}],
    "floor": {"points": [[0, 0], [1, 0], [1, 1], [0, 1]], "distances_m": [32, 24, 32, 24]},
}
VISITOR = [*walk(80, 24, 216), *[(80, 216)] * 4]
U_TURN = [*walk(160, 72, 144), *walk(160, 132, 72)]
STAFF = [*[(260, 200)] * 14, *walk(260, 200, 24), *[(260, 24)] * 4]


def test_a_visitor_a_u_turn_and_staff_reach_every_figure(site, model):
    with site.running(square_finder(model)) as service:
        service.add("door", NOWHERE, **SHOP)
        area = {"id": "shop", "doors": [{"camera": "door", "line": "door"}]}
        assert service.http.post("/v1/areas", json=area).is_success
        times_s = (n / 5 for n in range(1000))

        def play(places):
            for place in places:
                service.show("door", scene(place), next(times_s))
            return service.results("door")[-1]

        def get(path, **query):
            return service.http.get(path, params=query).json()

        def staff(path, **query):
            periods = get(f"{path}/history", step="hour", **query)["items"]
            return sum(each["staff"] or 0 for each in periods)

        (head,) = play(VISITOR)["heads"]
        assert head["floor_m"] == pytest.approx([each / 10 for each in head["foot"]], abs=0.02)
        assert not get("/v1/alerts")["items"]
        play(U_TURN)
        (alert,) = eventually(lambda: get("/v1/alerts")["items"])
        assert [alert[name] for name in ("line", "direction", "value")] == ["door", "out", 1]

        line = play(STAFF)["lines"]["door"]
        assert [line[name] for name in ("in", "out", "staff")] == [1, 0, 1]
        assert (line["flow"]["in"], line["flow"]["out"]) == (2, 2)
        eventually(lambda: staff(CAMERA) == 1)
        assert staff(CAMERA, line="door") == staff("/v1/areas/shop") == 1
        assert service.metric("headcount_line_staff_total", camera="door", line="door") == 1
        (crossing,) = get(f"{CAMERA}/crossings")["items"]
        assert (crossing["direction"], crossing["track"]) == ("in", head["track"])

        (flow,) = eventually(lambda: get(f"{CAMERA}/flows")["items"])
        seconds = pytest.approx(1.8, abs=0.3)
        assert flow == {"from": "till", "to": "street", "people": 1, "median_s": seconds}
        table = service.http.get(f"{CAMERA}/flows", params={"format": "csv"}).text
        assert table.startswith("from,to,people,median_s\r\ntill,street,1,")
        before = get(f"{CAMERA}/flows", to="2025-01-01T00:00:00Z")
        assert (before["items"], before["observed_s"]) == ([], 0)
