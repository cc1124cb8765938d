"""Times the stop of a single process and of a worker, with cameras that cannot be reached.

python -m bench.stopping [--cameras 1000]
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from bench.under_load import configured
from tests.rig.fleet import Fleet
from tests.rig.servers import free_port
from tests.rig.service import Service
from tests.rig.waiting import eventually

LINES = [{"id": "door", "points": [[0.5, 0], [0.5, 1]]}]


def time_to_stop(name, service, cameras):
    eventually(lambda: time.sleep(1) or service.log().count(": offline: ") >= cameras, 180)
    # By then each camera has history to write.
    time.sleep(6)
    process, began_s = psutil.Process(service.process.pid), time.monotonic()
    before_s = sum(process.cpu_times()[:2])
    service.process.terminate()
    eventually(lambda: process.status() == psutil.STATUS_ZOMBIE, 60)
    took_s, busy_s = time.monotonic() - began_s, sum(process.cpu_times()[:2]) - before_s
    assert service.process.wait() == 0
    print(f"{name} stops {cameras} cameras in {took_s:.1f} s, {busy_s:.2f} s of processor time")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cameras", type=int, default=1000)
    cameras, url = parser.parse_args().cameras, f"rtsp://127.0.0.1:{free_port()}/"
    with TemporaryDirectory() as scratch:
        listed = [{"id": f"c{n}", "url": url, "lines": LINES} for n in range(cameras)]
        flags = configured(folder := Path(scratch), listed)
        service = Service(folder, *flags)
        # It opens all cameras before its port, which takes a busy machine minutes.
        eventually(lambda: "listening" in service.log() or service.process.poll() is not None, 180)
        with service:
            time_to_stop("A single process", service, cameras)
        with Fleet(folder, flags=(*flags, "--capacity", str(cameras))) as fleet:
            time_to_stop("A worker", fleet.start(workers=1), cameras)


if __name__ == "__main__":
    main()
