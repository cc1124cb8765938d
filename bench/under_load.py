"""Measures counting during 20 long history queries, and the time to stop with 1,000 cameras.

python -m bench.under_load
"""

import argparse
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import yaml

from headcount.analytics.periods import DAY_S, MINUTE_S
from headcount.analytics.tally import Series, Tally
from headcount.store.buffer import HistoryBatch
from headcount.store.sqlite.store import SqliteStore
from tests.rig import media
from tests.rig.fleet import Fleet
from tests.rig.fleet_faults import memory_mb
from tests.rig.servers import free_port
from tests.rig.service import Service
from tests.rig.waiting import eventually

QUERIES, DAYS, CAMERAS = 20, 34, 1000


def configured(folder, cameras):
    (path := folder / "headcount.yaml").write_text(yaml.safe_dump({"cameras": cameras}))
    return "--config", path


def long_queries(folder):
    first = int(time.time() - DAYS * DAY_S) // MINUTE_S * MINUTE_S
    starts = range(first, first + DAYS * DAY_S, MINUTE_S)
    with closing(SqliteStore(folder / "data")) as store:
        store.history.add(HistoryBatch({(Series("a"), s): Tally(60, 200, 9, 3, 2) for s in starts}))
    clip = media.write_video(folder / "clip.mp4", media.sample_at_25_fps(4, (256, 192)))
    flags = configured(folder, [{"id": "a", "url": str(clip)}])
    with Service(folder, *flags) as service, ThreadPoolExecutor(QUERIES) as clients:

        def during(futures):
            began_s, frames = time.monotonic(), service.metric("headcount_frames_total")
            peak_mb = memory_mb(service)
            while wait(futures, 0.1).not_done:
                peak_mb = max(peak_mb, memory_mb(service))
            fps = (service.metric("headcount_frames_total") - frames) / (time.monotonic() - began_s)
            return f"{fps:.1f} FPS and at most {peak_mb:.0f} MB"

        def query():
            return service.http.get("/v1/cameras/a/history", params={"from": first}).status_code

        service.frames("a", 15)
        print("With no query:", during([clients.submit(time.sleep, 10)]))
        replies = [clients.submit(query) for _ in range(QUERIES)]
        print(f"With {QUERIES} queries of {DAYS} days by the minute:", during(replies))
        print("  their statuses:", dict(Counter(each.result() for each in replies)), flush=True)


def time_to_stop(name, service):
    eventually(lambda: service.metric("headcount_camera_up", camera=f"c{CAMERAS - 1}") == 0, 300)
    # By then each camera is offline, and has history to write.
    time.sleep(10)
    process, began_s = psutil.Process(service.process.pid), time.monotonic()
    before_s = sum(process.cpu_times()[:2])
    service.process.terminate()
    eventually(lambda: process.status() == psutil.STATUS_ZOMBIE, 120)
    took_s, busy_s = time.monotonic() - began_s, sum(process.cpu_times()[:2]) - before_s
    assert service.process.wait() == 0
    print(f"{name} stops {CAMERAS} cameras in {took_s:.1f} s, {busy_s:.1f} s of processor time")


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    url = f"rtsp://127.0.0.1:{free_port()}/"
    with TemporaryDirectory() as one, TemporaryDirectory() as other:
        long_queries(Path(one))
        flags = configured(Path(other), [{"id": f"c{n}", "url": url} for n in range(CAMERAS)])
        service = Service(Path(other), *flags)
        # It opens all cameras before its port, which takes a busy machine minutes.
        eventually(lambda: "listening" in service.log() or service.process.poll() is not None, 600)
        with service:
            time_to_stop("A single process", service)
        with Fleet(Path(other), flags=(*flags, "--capacity", str(CAMERAS))) as fleet:
            time_to_stop("A worker", fleet.start(workers=1))


if __name__ == "__main__":
    main()
