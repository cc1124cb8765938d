"""The whole service on either store, with real cameras and the real model."""

import pytest

from headcount.settings.camera import CameraSettings
from tests.rig.waiting import eventually

pytestmark = pytest.mark.slow

EVERYWHERE = {"id": "all", "points": [[0, 0], [1, 0], [1, 1], [0, 1]]}


def test_a_camera_gives_results_history_metrics_and_events_across_a_restart(
    site, model, small_clip
):
    cameras = [CameraSettings(id="gate", url=str(small_clip), zones=[EVERYWHERE])]
    with site.running(model, cameras=cameras) as service:
        before = service.frames("gate", 3)[-1]["frame"]
        assert service.http.get("/v1/cameras/gate/heads").json()["frame"] >= before
        assert service.http.post(
            "/v1/areas", json={"id": "a", "zones": [{"camera": "gate"}]}
        ).is_success
        eventually(lambda: service.metric("headcount_area_people", area="a") is not None)
        eventually(lambda: service.http.get("/v1/events?camera=gate").json()["items"])
        assert service.worker.http.get("/readyz").is_success
    with site.running(model, cameras=cameras) as service:
        period = next(p for p in service.history("gate", zone="all") if p["observed_s"])
        assert 0 < period["coverage"] <= 1
        assert service.frames("gate")[0]["frame"] > before
