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
