"""Measures `headcount serve` under real RTSP cameras: pace, latency, memory and fairness.

python -m bench.cameras DATA [--cameras N ...] [--size WIDTH HEIGHT] [--minutes M] [--model NAME]
    [--commit COMMIT]

The media server and this script share the machine with the service.
"""

import argparse
import itertools
import time
from collections import defaultdict
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np
from prometheus_client.parser import text_string_to_metric_families

from bench.speed import ROOT, importing_from, unpack
from tests.rig import media
from tests.rig.servers import MediaServer
from tests.rig.service import Service

LOADS = {(640, 480): (1, 12, 16, 20, 40), (1920, 1080): (1,)}
BITS_PER_PIXEL = 0.1
SETTLE_S = 5
SOURCE_FRAMES = 140
POLL_S = 0.25


def camera_clip(source, size, path):
    """Encode 25 FPS video as a camera does: no B-frames, and a key frame every two seconds."""
    with av.open(source) as video:
        pictures = [
            frame.to_ndarray(width=size[0], height=size[1], format="rgb24")
            for frame in itertools.islice(video.decode(video=0), SOURCE_FRAMES)
        ]
        # Frames are repeated, so that people keep their pace.
        steps = np.arange(0, len(pictures), float(video.streams.video[0].average_rate) / 25)
    pictures = [pictures[int(step)] for step in steps]
    rate = str(int(BITS_PER_PIXEL * 25 * size[0] * size[1]))
    options = {"g": "50", "maxrate": rate, "bufsize": rate}
    return media.write_video(path, pictures[: len(pictures) // 50 * 50], options=options)


def scrape(service):
    """Give each metric's values, in the order of their labels."""
    values = defaultdict(dict)
    for family in text_string_to_metric_families(service.http.get("/metrics").text):
        for sample in family.samples:
            values[sample.name][tuple(sample.labels.values())] = sample.value
    return values


def watch(service, cameras, seconds):
    """Poll as a client would. Give the results' ages, the replies' times, and memory by minute."""
    ages_s, replies_s, memory_mb = [], [], []
    started_s = time.monotonic()
    while (elapsed_s := time.monotonic() - started_s) < seconds:
        routes = "/healthz", f"/v1/cameras/cam{len(ages_s) * 7 % cameras}/heads"
        alive, heads = map(service.http.get, routes)
        replies_s += [reply.elapsed.total_seconds() for reply in (alive, heads)]
        taken = datetime.fromisoformat(heads.json()["time"]) if heads.is_success else None
        ages_s.append(time.time() - taken.timestamp() if taken else np.inf)
        if elapsed_s >= 60 * len(memory_mb):
            memory_mb.append(round(service.metric("process_resident_memory_bytes") / 1e6))
        time.sleep(POLL_S)
    return ages_s, replies_s, memory_mb


def measure(folder, url, cameras, seconds, model, root):
    with Service(folder, "--model", model, env=importing_from(root)) as service:
        for number in range(cameras):
            service.add(f"cam{number}", url)
        service.frames(f"cam{cameras - 1}", 2)
        time.sleep(SETTLE_S)
        before, started_s = scrape(service), time.monotonic()
        ages_s, replies_s, memory_mb = watch(service, cameras, seconds)
        after, seconds = scrape(service), time.monotonic() - started_s
        status = Path(f"/proc/{service.process.pid}/status").read_text()

    def gained(name):
        return np.array([value - before[name][key] for key, value in after[name].items()])

    frames, dropped = gained("headcount_frames_total"), gained("headcount_frames_dropped_total")
    within = gained("headcount_latency_seconds_bucket")
    bounds = [float(bound) for (bound,) in after["headcount_latency_seconds_bucket"]]
    peak_mb = int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
    return (
        f"{frames.min() / seconds:.2f} to {frames.max() / seconds:.2f} FPS, "
        f"{dropped.sum() / (dropped.sum() + frames.sum()):.1%} dropped, "
        f"p95 latency ≤ {1000 * bounds[np.argmax(within >= 0.95 * within[-1])]:.0f} ms, "
        f"oldest result {max(ages_s):.1f} s, slowest reply {1000 * max(replies_s):.0f} ms, "
        f"{gained('process_cpu_seconds_total')[0] / seconds:.2f} cores, "
        f"peak memory {peak_mb:.0f} MB, by minute {memory_mb}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="has tracks/pets09-s2l1.mp4")
    parser.add_argument("--cameras", type=int, nargs="+")
    parser.add_argument("--size", type=int, nargs=2, default=(640, 480), help="with --cameras")
    parser.add_argument("--minutes", type=float, default=0.33)
    parser.add_argument("--model", default="default")
    parser.add_argument("--commit", help="measure the service as it was then")
    options = parser.parse_args()
    source = options.data / "tracks" / "pets09-s2l1.mp4"

    chosen = {tuple(options.size): options.cameras} if options.cameras else LOADS
    for size, loads in chosen.items():
        with TemporaryDirectory() as scratch, MediaServer(Path(scratch)) as server:
            clip = camera_clip(source, size, Path(scratch, "clip.mp4"))
            root = unpack(options.commit, Path(scratch)) if options.commit else ROOT
            with server.publishing("clip", clip) as url:
                for cameras in loads:
                    with TemporaryDirectory() as folder:
                        figures = measure(
                            Path(folder), url, cameras, 60 * options.minutes, options.model, root
                        )
                    print("{} at {}×{}: {}".format(cameras, *size, figures), flush=True)


if __name__ == "__main__":
    main()
