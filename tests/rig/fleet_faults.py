"""Faults for a fleet. Each checks what must hold, and gives its figures for the benchmark."""

import contextlib
import itertools
import resource
import signal
import socket
import threading
import time

import httpx
import psutil

from tests.rig.service import Service
from tests.rig.waiting import eventually

# Wherever someone walks, they soon cross one of these.
LINES = [{"id": f"x{n}", "points": [[n / 10, 0], [n / 10, 1]]} for n in range(1, 10)]


def crossings(result):
    return sum(line["in"] + line["out"] for line in result["lines"].values())


def tracks(results):
    return {head["track"] for result in results for head in result["heads"]} - {None}


def check_stream(results):
    """No number comes twice, and no total falls or starts anew."""
    for earlier, later in itertools.pairwise(results):
        assert later["frame"] > earlier["frame"]
        for name, line in earlier["lines"].items():
            now = later["lines"][name]
            assert (now["in"] >= line["in"], now["out"] >= line["out"]) == (True, True)
            assert now["since"] == line["since"]


def hand_over(fleet, camera, sent):
    """Send a signal to a camera's holder. Give the seconds in which nothing was published."""
    api = fleet.api
    eventually(lambda: crossings(result := api.frames(camera)[0]) and result["pts"] > 4, 60)
    holder, name = fleet.holder(camera), api.camera(camera)["worker"]
    sent_s = time.time()
    holder.process.send_signal(sent)
    eventually(lambda: api.camera(camera)["worker"] not in (name, None), 60)
    eventually(lambda: tracks(api.frames(camera, 2)), 60)
    if sent == signal.SIGSTOP:
        holder.process.send_signal(signal.SIGCONT)
        holder.wait_for_log(f"camera {camera}: given up, as its lease was lost")
        api.frames(camera, 3)
    else:
        assert holder.process.wait(30) == (0 if sent == signal.SIGTERM else -sent)

    results = fleet.published(camera)
    check_stream(results)
    # Each holder's `pts` starts from 0.
    starts = (n for n in range(1, len(results)) if results[n]["pts"] < results[n - 1]["pts"])
    at = next(n for n in starts if results[n]["written_s"] > sent_s)
    assert results[at]["frame"] == results[at - 1]["frame"] + 1
    assert not tracks(results[:at]) & tracks(results[at:])
    if sent == signal.SIGSTOP:
        # The frozen worker's clock is far ahead of the new holder's, so its results would show.
        assert results[-1]["pts"] - results[at]["pts"] <= time.time() - results[at]["written_s"] + 2
    return results[at]["written_s"] - results[at - 1]["written_s"]


def redis_outage(fleet, down_s):
    """Kill Redis for a time. Give the seconds from its return until all cameras publish."""
    api = fleet.api
    before = {each["id"]: each["worker"] for each in api.http.get("/v1/cameras").json()["items"]}
    first = next(iter(before))
    holder = fleet.holder(first)
    fleet.kill_redis()
    counted, back_s = holder.metric("headcount_frames_total", camera=first), time.time() + down_s
    for each in fleet.apis:
        reply = each.http.post("/v1/cameras", json={"id": "late", "url": "rtsp://127.0.0.1:1/"})
        assert (reply.status_code, reply.json()["detail"]) == (503, "Redis cannot be reached")
        assert [each.http.get(f"/{probe}z").status_code for probe in ("health", "ready")] == [
            200,
            503,
        ]
        assert each.metric("headcount_redis_up") == 0
    eventually(lambda: holder.metric("headcount_frames_total", camera=first) > counted + 3)
    time.sleep(max(back_s - time.time(), 0))
    fleet.start_redis()
    back_s = time.time()
    eventually(lambda: api.http.get("/readyz").is_success)

    def resumed(camera):
        return [r["written_s"] - back_s for r in fleet.published(camera) if r["written_s"] > back_s]

    waits_s = [eventually(lambda name=name: resumed(name))[0] for name in before]
    assert {each["id"] for each in api.http.get("/v1/cameras").json()["items"]} == before.keys()
    for camera in before:
        check_stream(fleet.published(camera))
    return max(waits_s)


def kills_during_registrations(start, times, rng):
    """`start` gives a running service. Give how many cameras were acknowledged."""
    acknowledged, numbers = set(), itertools.count()

    def register(service, begun):
        with contextlib.suppress(httpx.TransportError):
            for number in itertools.islice(numbers, 15):
                service.add(f"c{number}", "rtsp://127.0.0.1:1/live", password="hunter2")
                acknowledged.add(f"c{number}")
                begun.set()

    for left in reversed(range(times + 1)):
        with start() as service:
            found = {each["id"] for each in service.http.get("/v1/cameras").json()["items"]}
            assert acknowledged <= found
            if left:
                begun = threading.Event()
                thread = threading.Thread(target=register, args=(service, begun))
                thread.start()
                assert begun.wait(30)
                time.sleep(rng.uniform(0, 0.03))
                service.process.kill()
                thread.join()
    return len(acknowledged)


def full_disk(folder, url):
    """A limit on the size of files makes a single process's writes fail as a full disk does."""
    with Service(folder) as service:
        service.add("kept", url, lines=LINES)
        service.frames("kept")
        # The log stays under this, and SQLite's journal does not.
        limits = resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (4000, limits[1]))
        reply = service.http.post("/v1/cameras", json={"id": "refused", "url": url})
        assert reply.status_code == 503
        assert "headcount.db" in reply.json()["detail"]
        eventually(lambda: service.metric("headcount_store_up") == 0)
        assert "cannot be stored, and counting goes on" in service.log()
        counted = crossings(service.frames("kept", 5)[-1])
        resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, limits)
        assert service.http.get("/v1/cameras/kept/history").is_success
        assert service.metric("headcount_store_up") == 1
    with Service(folder) as service:
        assert [each["id"] for each in service.http.get("/v1/cameras").json()["items"]] == ["kept"]
        assert crossings(service.frames("kept")[0]) >= counted


@contextlib.contextmanager
def deaf_client(service, camera):
    """Ask for a stream, and never read it."""
    host, port = service.address.split(":")
    login = service.http.headers.get("authorization", "none")
    with socket.socket() as client:
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)
        client.connect((host, int(port)))
        head = f"GET /v1/cameras/{camera}/stream HTTP/1.1\r\nHost: {host}\r\nAuthorization: {login}"
        client.sendall(f"{head}\r\n\r\n".encode())
        yield


def streamed(service, camera, count, **headers):
    """Give the next frame numbers of a camera's event stream."""
    with service.http.stream("GET", f"/v1/cameras/{camera}/stream", headers=headers) as reply:
        ids = (int(line[4:]) for line in reply.iter_lines() if line.startswith("id: "))
        return list(itertools.islice(ids, count))


def memory_mb(service):
    return psutil.Process(service.process.pid).memory_info().rss / 1e6
