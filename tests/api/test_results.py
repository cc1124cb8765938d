import json
import re
from itertools import islice

import cv2
import numpy as np
import redis

from tests.rig.waiting import eventually

KEYS = (
    "version camera frame source_frame pts time width height model counter count heads zones lines"
)


def events(reply):
    return (json.loads(line[5:]) for line in reply.iter_lines() if line.startswith("data:"))


def test_a_result_has_the_documented_shape(service, mediamtx):
    service.add("cam", mediamtx.url("small"))
    service.frames("cam")
    result = service.http.get("/v1/cameras/cam/heads").json()
    assert list(result) == KEYS.split()
    assert (result["version"], result["camera"], result["counter"]) == (1, "cam", "points")
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", result["time"])
    assert result["count"] == len(result["heads"])


def test_a_poller_misses_nothing(service, mediamtx):
    service.add("polled", mediamtx.url("small"))
    seen, page = [], {"next": -1}

    def poll():
        page.update(service.http.get(f"/v1/cameras/polled/frames?after={page['next']}").json())
        assert page["missed"] == 0
        seen.extend(item["frame"] for item in page["items"])
        return len(seen) >= 8

    eventually(poll)
    assert seen == list(range(len(seen)))
    reply = service.http.get("/v1/cameras/polled/frames?after=soon")
    assert (reply.status_code, reply.json()["detail"][0]["loc"]) == (422, ["query", "after"])


def test_the_event_stream_gives_each_frame_resumes_and_ends_with_the_camera(service, mediamtx):
    service.add("cam", mediamtx.url("small"))
    with service.http.stream("GET", "/v1/cameras/cam/stream") as reply:
        assert reply.headers["content-type"].startswith("text/event-stream")
        first = list(islice(events(reply), 4))
    assert np.diff([each["frame"] for each in first]).tolist() == [1, 1, 1]

    headers = {"Last-Event-ID": str(first[1]["frame"])}
    with service.http.stream("GET", "/v1/cameras/cam/stream", headers=headers) as reply:
        service.http.delete("/v1/cameras/cam")
        assert list(events(reply))[:2] == first[2:]


def test_the_snapshot_is_the_whole_picture_whatever_the_network_sees(service, mediamtx):
    service.add("cam", mediamtx.url("small"), max_side=64, crop=[0, 0, 0.5, 0.5])
    frame = service.frames("cam")[0]["frame"]
    corners = []
    for query in ("", "?annotate=true"):
        reply = service.http.get(f"/v1/cameras/cam/snapshot.jpg{query}")
        assert int(reply.headers["X-Headcount-Frame"]) >= frame
        picture = cv2.imdecode(np.frombuffer(reply.content, np.uint8), cv2.IMREAD_COLOR)
        assert picture.shape == (192, 256, 3)
        corners.append(np.median(picture[12:30, 10:80]))
    assert corners[1] < corners[0] / 2, "the count is written on black"


def test_crossings_reach_results_metrics_and_redis_events(
    service, mediamtx, sample_clip, redis_url
):
    lines = [{"id": f"x{x}", "points": [[x / 100, 0], [x / 100, 1]]} for x in range(30, 90, 5)]
    with (
        mediamtx.publishing("crossers", sample_clip) as url,
        redis.Redis.from_url(redis_url) as client,
    ):
        service.add("square", url, lines=lines)

        def crossings():
            records = (
                json.loads(fields[b"data"]) for _, fields in client.xrange("headcount:events")
            )
            return [each for each in records if each["type"] == "crossing"]

        event = eventually(crossings)[0]
        labels = {key: event[key] for key in ("camera", "line", "direction")}
        assert service.metric("headcount_line_crossings_total", **labels) >= 1
        totals = service.frames("square")[0]["lines"][event["line"]]
        assert totals[event["direction"]] >= 1
        assert totals["since"] <= event["time"]


def test_probes_and_docs_need_no_other_host(service):
    assert service.http.get("/healthz").is_success
    assert service.http.get("/readyz").json()["backend"] == "onnxruntime"
    assets = re.findall(r'(?:src|href)="([^"]+)"', service.http.get("/docs").text)
    assert len(assets) >= 2
    assert all("//" not in asset and service.http.get(asset).is_success for asset in assets)
    schema = service.http.get("/openapi.json").json()
    assert {"/v1/cameras/{camera_id}/heads", "/v1/locate"} <= schema["paths"].keys()
