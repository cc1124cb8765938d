import numpy as np

from tests.rig.painted import PLAIN, scene, square_finder
from tests.rig.site import SetClock

PLACEMENT = "/v1/cameras/door/placement"


def test_a_reader_gets_the_findings_of_the_last_minutes_alone(site, model, no_readers):
    clock, tokens = SetClock(), {"token": "all", "read_token": "reads"}
    with site.running(square_finder(model), clock, **tokens) as service:

        def kinds():
            reply = service.worker.http.get(PLACEMENT, headers={"Authorization": "Bearer reads"})
            return [finding["kind"] for finding in reply.json()["findings"]]

        assert service.worker.http.get(PLACEMENT).status_code == 404
        service.add("door", "rtsp://127.0.0.1:1/live", **PLAIN)
        service.show("door", scene() // 3, 0, 0.2)
        assert kinds() == ["dark"]
        clock.wait(601)
        assert kinds() == []
        service.show("door", np.zeros_like(scene()), 1, 2, 3)
        assert kinds() == ["dark"]


def test_a_partly_hidden_shape_is_named_before_and_after_anyone_is_seen(site, model, no_readers):
    def box(name, left, top, right, bottom, **more):
        corners = [[left, top], [right, top], [right, bottom], [left, bottom]]
        return {"id": name, "points": corners, **more}

    zones = [box("hall", 0, 0, 1, 0.4), box("floor", 0.5, 0.9, 1, 1, anchor="foot")]
    masks = [box("poster", 0.1, 0.1, 0.15, 0.15), box("window", 0.5, 0.4, 1, 0.6)]
    with site.running(square_finder(model)) as service:

        def named():
            found = service.worker.http.get(PLACEMENT).json()["findings"]
            assert {each["kind"] for each in found} == {"hidden_shape"}
            return {(each["line"], each["zone"]): each["problem"] for each in found}

        service.add("door", "rtsp://127.0.0.1:1/live", zones=zones, masks=masks, **PLAIN)
        service.running("door")
        assert list(named()) == [("door", None)]
        assert "hides 50% of the line “door”" in named()["door", None]
        service.show("door", scene((80, 150)), 0, 0.2, 0.4)
        assert "hides all of the zone “floor”" in named()[None, "floor"]
