"""Publishes many cameras' states and crossings to Mosquitto, and counts what a subscriber gets.

python -m bench.mqtt [--cameras 1000] [--seconds 20]

Each camera's count changes every second, and somebody crosses its line every second.
"""

import argparse
import json
import subprocess
import time
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from headcount.outputs.mqtt.sink import Mqtt
from headcount.results import ShapeKey
from headcount.runtime.clock import Clock
from headcount.runtime.monitor import Monitor
from headcount.runtime.supervisor import Supervisor
from headcount.settings.camera import CameraSettings
from headcount.status import CameraState
from tests.rig.servers import free_port, mosquitto
from tests.rig.site import Site
from tests.rig.waiting import eventually

LINES = [{"id": "door", "points": [[0.5, 0], [0.5, 1]]}]
TICKS_PER_S = 5


def play(stage, sink, names, seconds):
    """Give the time that it took. A camera's count is the number of that second."""
    began_s = time.time()
    for tick in range(seconds * TICKS_PER_S):
        time.sleep(max(began_s + tick / TICKS_PER_S - time.time(), 0))
        second, share = divmod(tick, TICKS_PER_S)
        for name in names[share::TICKS_PER_S]:
            result = {"count": second + 1, "zones": {}, "lines": {}}
            stage.doing[name] = CameraState("online", result=result)
            totals = {"in": second + 1, "out": 0, "since": "0"}
            stage.store.ledger(name).save({ShapeKey("line", "door"): totals})
            sink.on_crossings([{"type": "crossing", "camera": name, "made_s": time.time()}])
        stage.monitor.check()
    return time.time() - began_s


def run(folder, names, seconds):
    """Give the time that it took, and the time, topic and payload of each message that came."""
    cameras = [CameraSettings(id=name, url="rtsp://127.0.0.1:1/", lines=LINES) for name in names]
    site, port, heard = Site(folder), free_port(), folder / "heard"
    with ExitStack() as stack:
        stack.enter_context(mosquitto(folder, port))
        listen = "mosquitto_sub", "-h", "127.0.0.1", "-p", str(port), "-t", "#", "-F", "%U %t %p"
        subscriber = subprocess.Popen(listen, stdout=stack.enter_context(heard.open("w")))
        stack.callback(subscriber.terminate)
        stage = stack.enter_context(site.staged(Clock(), cameras=cameras, max_cameras=len(names)))
        tasks = stack.enter_context(closing(Supervisor()))
        settings = site.settings(mqtt_url=f"mqtt://127.0.0.1:{port}")
        sink = stack.enter_context(closing(Mqtt(settings, tasks.repeat)))
        stage.monitor = Monitor(stage.registry, [sink])
        eventually(lambda: stage.monitor.check() or "t/availability on" in heard.read_text(), 120)
        took_s = play(stage, sink, names, seconds)
        for _ in range(3):
            time.sleep(1)
            stage.monitor.check()
        return took_s, [line.split(" ", 2) for line in heard.read_text().splitlines()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cameras", type=int, default=1000)
    parser.add_argument("--seconds", type=int, default=20)
    given = parser.parse_args()
    names, seconds = [f"c{number}" for number in range(given.cameras)], given.seconds
    with TemporaryDirectory() as scratch:
        took_s, messages = run(Path(scratch), names, seconds)
    delays_s, counts = [], {name: [] for name in names}
    for arrived_s, topic, payload in messages:
        if topic.endswith("/crossing"):
            delays_s.append(float(arrived_s) - json.loads(payload)["made_s"])
        elif topic.endswith("/state") and (count := json.loads(payload)["count"]):
            counts[topic.split("/")[2]].append(count)
    current = sum(each[-1:] == [seconds] for each in counts.values())
    states = [len(each) for each in counts.values()]
    median_s, longest_s = np.median(delays_s), max(delays_s)
    print(f"{len(delays_s)} of {len(names) * seconds} crossings, made in {took_s:.1f} s, arrived")
    print(f"They took {median_s:.2f} s at the median, and {longest_s:.2f} s at most")
    print(f"{current} of {len(names)} cameras' last states arrived")
    print(f"Each camera's state came {min(states)} to {max(states)} times")
    if (len(delays_s), current) != (len(names) * seconds, len(names)):
        raise SystemExit("Some did not arrive")


if __name__ == "__main__":
    main()
