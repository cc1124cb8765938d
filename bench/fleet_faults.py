"""Puts two API processes and three workers through faults, and measures what a frame costs Redis.

python -m bench.fleet_faults [--kills 50] [--outage 30] [--deaf 90] [--hand-overs]
"""

import argparse
import random
import signal
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import redis

from tests.rig import fleet_faults as faults
from tests.rig import media
from tests.rig.fleet import Fleet
from tests.rig.servers import MediaServer
from tests.rig.service import Service
from tests.rig.waiting import eventually

CAMERAS = "abc"
MEASURED_S = 20


def traffic(fleet):
    """Redis counts a script and each command in it."""
    with redis.Redis.from_url(fleet.redis_url) as client:

        def totals():
            info = client.info()
            frames = sum(int(client.hget(f"headcount:fleet:numbers:{c}", "frame")) for c in CAMERAS)
            names = "total_commands_processed", "total_net_input_bytes", "total_net_output_bytes"
            return np.array([frames, *map(info.get, names), info["aof_current_size"]])

        before = totals()
        time.sleep(MEASURED_S)
        frames, *spent = totals() - before
        figures = "{:.1f} commands, {:.0f} bytes in, {:.0f} out, {:.0f} to disk"
        print(f"Redis, each of {frames} frames:", figures.format(*np.divide(spent, frames)))
        key = "headcount:camera:a:frames"
        print(f"  a kept result takes {client.memory_usage(key, 0) / client.xlen(key):.0f} bytes")
    heads = np.mean([len(result["heads"]) for result in fleet.published("a")])
    print(f"  with {heads:.1f} heads and {len(faults.LINES)} lines", flush=True)


def deaf(name, service, url, seconds):
    # Many shapes make each result large, so that the socket's buffers are soon full.
    zones = [{"id": f"{n:a>60}", "points": [[0, 0], [1, 0], [1, 1]]} for n in range(64)]
    service.add("loud", url, zones=zones, fps=12)
    service.frames("loud", 300)
    with faults.deaf_client(service, "loud"):
        memory_mb = []
        for _ in range(3):
            begun_s = time.monotonic()
            heard = faults.streamed(service, "loud", 4 * seconds)
            assert heard == [*range(heard[0], heard[-1] + 1)]
            fps = len(heard) / (time.monotonic() - begun_s)
            memory_mb.append(round(faults.memory_mb(service)))
    print(f"{name}, a client that never reads: {memory_mb} MB; another got all, {fps:.1f} a second")
    service.http.delete("/v1/cameras/loud")


def of_fleet(folder, url, options):
    with Fleet(folder) as fleet:
        fleet.start(apis=2, workers=3)
        for camera in CAMERAS:
            fleet.api.add(camera, url, lines=faults.LINES)
        for camera in CAMERAS:
            fleet.api.frames(camera)
        if not options.hand_overs:
            traffic(fleet)
        for sent in (signal.SIGKILL, signal.SIGSTOP, signal.SIGTERM):
            eventually(lambda: fleet.held() == [1, 1, 1])
            print(f"{sent.name}: a gap of {faults.hand_over(fleet, 'a', sent):.1f} s", flush=True)
            if sent != signal.SIGSTOP:
                fleet.start(workers=1)
        if options.hand_overs:
            return
        eventually(lambda: fleet.held() == [1, 1, 1])
        alive = [each for each in fleet.apis + fleet.workers if each.process.poll() is None]
        wait_s = faults.redis_outage(fleet, options.outage)
        assert all(each.process.poll() is None for each in alive)
        print(f"Redis down for {options.outage} s: all publish {wait_s:.1f} s after", flush=True)
        for camera in CAMERAS:
            fleet.api.http.delete(f"/v1/cameras/{camera}")
        deaf("API", fleet.api, url, options.deaf)
        assert "Traceback" not in fleet.logs(), fleet.logs()


def of_registrations(folder, kills):
    with Fleet(folder) as fleet:

        @contextmanager
        def api():
            yield fleet.start(apis=1)

        for name, start in (("API", api), ("single process", lambda: Service(folder))):
            count = faults.kills_during_registrations(start, kills, random.Random(0))
            print(f"{name}, {kills} kills: all {count} acknowledged cameras are there", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--outage", type=int, default=30, metavar="SECONDS")
    parser.add_argument("--deaf", type=int, default=90, metavar="SECONDS")
    parser.add_argument("--hand-overs", action="store_true", help="time only those")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(number)) for number in range(5)]
        for folder in folders:
            folder.mkdir()
        clip = media.write_video(folders[0] / "clip.mp4", media.sample_at_25_fps(4, (256, 192)))
        with MediaServer(folders[0]) as server, server.publishing("clip", clip) as url:
            of_fleet(folders[1], url, options)
            if options.hand_overs:
                return
            with Service(folders[2]) as service:
                deaf("single process", service, url, options.deaf)
            faults.full_disk(folders[3], url)
            print("a full disk: reported, and counting went on", flush=True)
        of_registrations(folders[4], options.kills)


if __name__ == "__main__":
    main()
