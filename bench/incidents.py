"""Measures the memory and the time that keeping pictures for incidents adds to a 1080p camera.

python -m bench.incidents

Each kind of picture has a process of its own, in which 8 cameras buffer 20 s at 5 FPS and store
an incident. Nothing is analysed, so that the whole growth of the process is the incidents'.
"""

import argparse
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import av
import cv2
import numpy as np
import psutil

from headcount.events import AlertKey
from headcount.incidents.buffer import FrameBuffer
from headcount.incidents.incident import IncidentWriter
from headcount.ingest.frames import Decoded, Display
from headcount.settings.camera import AnalysisSettings
from headcount.store.pictures import PictureStore
from tests.rig import media

CAMERAS, FPS, SECONDS, SIZE = 8, 5, 20, (1920, 1080)
# The standard deviation of grain that is coarse enough to outlast the scaling.
GRAIN = {"The sample clip": 0, "With a night's grain": 12, "Static": 200}


def measure(grain):
    noise = np.random.default_rng(0).normal(0, grain, (540, 960, 3))
    picture = (cv2.resize(media.sample_frames(1)[0], (960, 540)) + noise).clip(0, 255)
    stored = av.VideoFrame.from_ndarray(cv2.resize(picture.astype(np.uint8), SIZE), "rgb24")
    source, settings = (
        Decoded(stored.reformat(format="yuv420p"), Display(*SIZE), 0),
        AnalysisSettings(),
    )
    process, key = psutil.Process(), AlertKey("camera", None, "rule")
    before, began_s = process.memory_info().rss, time.process_time()
    buffers, peak = [FrameBuffer() for _ in range(CAMERAS)], before
    for frame in range(FPS * SECONDS):
        analysed = SimpleNamespace(source=source, settings=settings, result={"frame": frame})
        for buffer in buffers:
            buffer.expire(now_s := frame / FPS)
            if buffer.wants(analysed, now_s):
                buffer.add(analysed, settings, now_s, {key: 1})
        peak = max(peak, process.memory_info().rss)
    cores = (time.process_time() - began_s) / SECONDS / CAMERAS
    with TemporaryDirectory() as folder:
        pictures = PictureStore(Path(folder), 1, 1 << 30)
        for number, buffer in enumerate(buffers):
            IncidentWriter(pictures, str(number), key, 1, SECONDS - 10).write(buffer.frames)
        added_mb = (max(peak, process.memory_info().rss) - before) / CAMERAS / 1e6
    frames = buffers[0].frames
    span_s = frames[-1].time_s - frames[0].time_s
    incident_mb = 20 * sum(len(each.jpeg) for each in frames[1:]) / span_s / 1e6
    return (
        f"{added_mb:.1f} MB and {cores:.3f} cores a camera; "
        f"{(len(frames) - 1) / span_s:.1f} pictures a second, so {incident_mb:.1f} MB an incident"
    )


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    for name, grain in GRAIN.items():
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            print(f"{name}: {pool.submit(measure, grain).result()}", flush=True)


if __name__ == "__main__":
    main()
