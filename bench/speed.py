"""Measures `analyze`'s speed, and `serve`'s memory, load and latency with real RTSP cameras.

python -m bench.speed
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.rig import media
from tests.rig.servers import MediaServer
from tests.rig.service import Service, headcount

SERVE_S = 30


def analyze(clip):
    started_s = time.perf_counter()
    run = headcount("analyze", clip)
    elapsed_s = time.perf_counter() - started_s
    run.check_returncode()
    return len(run.stdout.splitlines()) / elapsed_s


def serve(folder, url, cameras):
    with Service(folder) as service:
        for number in range(cameras):
            service.add(f"cam{number}", url)
        service.frames(f"cam{cameras - 1}", 10)

        def totals():
            names = "latency_seconds_count", "latency_seconds_sum"
            counts = [service.metric(f"headcount_{name}") for name in names]
            return *counts, service.metric("process_cpu_seconds_total"), time.perf_counter()

        before = totals()
        time.sleep(SERVE_S)
        frames, latency_s, cpu_s, elapsed_s = (b - a for a, b in zip(before, totals(), strict=True))
        status = Path(f"/proc/{service.process.pid}/status").read_text()
    peak_mb = int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
    return (
        f"{frames / elapsed_s / cameras:.1f} FPS each, "
        f"mean latency {1000 * latency_s / frames:.0f} ms, "
        f"{cpu_s / elapsed_s:.2f} cores, peak memory {peak_mb:.0f} MB"
    )


def main():
    for size, seconds, loads in [((640, 480), 20, (1, 4)), ((1920, 1080), 8, (1,))]:
        with TemporaryDirectory() as scratch:
            folder, name = Path(scratch), "{}×{}".format(*size)
            pictures = media.sample_at_25_fps(seconds, size)
            clip = media.write_video(
                folder / "clip.mp4", pictures, options={"crf": "23", "g": "50"}
            )
            long = media.write_video(
                folder / "long.mp4", pictures * 3, options={"crf": "23", "g": "50"}
            )
            print(f"analyze, {name}: {analyze(long):.1f} kept frames a second", flush=True)
            with MediaServer(folder) as server, server.publishing("clip", clip) as url:
                for cameras in loads:
                    (folder / str(cameras)).mkdir()
                    print(
                        f"serve, {cameras} at {name}: {serve(folder / str(cameras), url, cameras)}",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
