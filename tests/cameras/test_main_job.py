import json
from datetime import datetime

import httpx
import numpy as np
import pytest
import redis

from tests.rig.servers import prometheus
from tests.rig.service import Service
from tests.rig.waiting import eventually


def test_an_rtsp_camera_is_counted_over_http_redis_and_prometheus(
    tmp_path, mediamtx, redis_url, sample_clip
):
    with (
        mediamtx.publishing("walkers", sample_clip) as url,
        Service(tmp_path, "--redis-url", redis_url, token="sesame") as service,
        prometheus(tmp_path, service.address, "sesame") as prometheus_url,
        redis.Redis.from_url(redis_url) as client,
    ):
        # The walkers' part of the picture, which one slow core keeps up with.
        service.add("gate", url, crop=[0.25, 0.2, 1, 0.52])
        frames = service.frames("gate", 30)[10:]
        assert np.median(np.diff([frame["pts"] for frame in frames])) == pytest.approx(
            0.2, abs=0.002
        )
        arrivals = [datetime.fromisoformat(frame["time"]).timestamp() for frame in frames]
        assert np.median(np.diff(arrivals)) == pytest.approx(0.2, abs=0.03)
        assert np.diff([frame["frame"] for frame in frames]).tolist() == [1] * 19
        # Three people cross the square in these seconds, and two more enter at its edge.
        assert 3 <= np.median([frame["count"] for frame in frames]) <= 5
        assert (
            sum(head["track"] is not None for head in frames[-1]["heads"] + frames[-5]["heads"])
            >= 3
        )

        newest = service.http.get("/v1/cameras/gate/heads").json()
        assert (newest["width"], newest["height"], newest["source_frame"]) == (768, 576, None)

        def in_redis():
            records = client.xrange("headcount:camera:gate:frames")
            return {(each := json.loads(fields[b"data"]))["frame"]: each for _, fields in records}

        assert eventually(lambda: in_redis().get(newest["frame"])) == newest
        assert json.loads(client.get("headcount:camera:gate:latest"))["frame"] >= newest["frame"]
        assert 0 < client.pttl("headcount:camera:gate:latest") <= 5000

        def query(promql):
            reply = httpx.get(f"{prometheus_url}/api/v1/query", params={"query": promql})
            return reply.is_success and reply.json()["data"]["result"]

        def counted():
            return [
                each
                for each in query('headcount_people{camera="gate"}') or ()
                if each["value"][1] != "0"
            ]

        (people,) = eventually(counted)
        assert int(people["value"][1]) in {frame["count"] for frame in in_redis().values()}
        assert eventually(lambda: query("rate(headcount_frames_total[10s]) > 0"))
        assert query("headcount_latency_seconds_count > 0")
