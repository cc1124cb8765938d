"""A camera whose pictures are no use never reads as 0 people, and raises an alert."""

import json

import numpy as np
import pytest
import redis

from tests.rig import media
from tests.rig.receiver import receiver
from tests.rig.servers import free_port
from tests.rig.service import Service
from tests.rig.waiting import eventually


@pytest.mark.parametrize("fault", ["black", "covered", "frozen"])
def test_a_useless_picture_gives_no_count(service, mediamtx, tmp_path, fault):
    scene = media.sample_frames(1)[0][150:342, 200:456]
    picture = {"black": np.zeros_like(scene), "covered": np.full_like(scene, 150), "frozen": scene}
    clip = media.write_video(tmp_path / "clip.mp4", [picture[fault]] * 24)
    with mediamtx.publishing(fault, clip) as url:
        service.add(fault, url, frozen_after_s=1)
        assert service.wait_for(fault, "degraded")["error"].startswith(fault)
        reply = service.http.get(f"/v1/cameras/{fault}/heads")
        assert (reply.status_code, f"degraded: {fault}" in reply.text) == (503, True)
        assert service.metric("headcount_people", camera=fault) is None
        assert service.metric("headcount_camera_up", camera=fault) == 0
        results = service.http.get(f"/v1/cameras/{fault}/frames").json()["items"]
        assert all(result["count"] for result in results)
        periods = service.http.get(f"/v1/cameras/{fault}/history").json()["items"]
        assert 0 not in [period["mean"] for period in periods]
        if fault == "black":
            eventually(
                lambda: service.metric("headcount_alert_firing", camera=fault, alert="degraded")
            )
        if fault == "frozen":
            service.http.patch("/v1/cameras/frozen", json={"frozen_after_s": 0})
            assert service.frames(fault)[0]["count"]


def test_alerts_reach_every_output_and_a_hung_webhook_holds_up_nothing(
    tmp_path, mediamtx, redis_url, sample_clip
):
    flags = "--redis-url", redis_url, "--redis-prefix", "alarming", "--webhook-url"
    with (
        receiver(None) as (hook, posts),
        Service(tmp_path, *flags, hook) as service,
        mediamtx.publishing("busy", sample_clip) as url,
        redis.Redis.from_url(redis_url) as client,
    ):
        service.add("dead", f"rtsp://127.0.0.1:{free_port()}/live")
        rule = {"id": "busy", "above": 0, "for_s": 0.5}
        # This replaces the built-in alert, which a busy test machine would set off.
        quiet = {"id": "overloaded", "above": 1000}
        service.add("hall", url, crop=[0.25, 0.25, 0.6, 0.6], alerts=[rule, quiet])
        eventually(lambda: posts)
        assert len(service.frames("hall", 3)) == 3
        eventually(lambda: len({post["id"] for _, post in posts}) == 2)

        firing = service.http.get("/v1/alerts").json()["items"]
        assert {(each["camera"], each["alert"]) for each in firing} == {
            ("dead", "offline"),
            ("hall", "busy"),
        }
        assert [post for _, post in posts] == [firing[0], *firing]
        streamed = [json.loads(fields[b"data"]) for _, fields in client.xrange("alarming:events")]
        assert [each for each in streamed if each["type"] == "alert"] == firing
        assert service.metric("headcount_alert_firing", camera="hall", alert="busy") == 1

        page = service.http.get("/v1/events?type=alert&after=0&limit=1").json()
        assert page["items"] == firing[:1]
        page = service.http.get(f"/v1/events?type=alert&after={page['next']}").json()
        assert page["items"] == firing[1:]
        service.http.patch("/v1/cameras/hall", json={"alerts": [rule | {"above": 50}, quiet]})
        eventually(lambda: posts[-1][1]["state"] == "resolved")
        assert service.http.get("/v1/events?camera=hall").json()["items"][-1] == posts[-1][1]
