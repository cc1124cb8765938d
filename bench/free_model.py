"""Measures how many cameras one process carries when decoding and the networks cost nothing.

python -m bench.free_model [--cameras N ...] [--seconds S]

That is the most that a GPU could give it. The service runs as it does there, on decoded frames of
the bundled clip at 640×480, with peaks that were found beforehand.
"""

import argparse
import itertools
import random
import time
from dataclasses import replace
from unittest.mock import patch

import av
import numpy as np

from headcount.bundled import SAMPLE_CLIP
from headcount.capacity import MAX_DROPPED, run_trial
from headcount.inference.loading import load_model
from headcount.ingest.camera_reader import CameraReader
from headcount.ingest.frames import Decoded, Display
from headcount.settings.camera import DEFAULT_FPS, CameraSettings
from headcount_models.gnanet.counting import MIN_SCORE

SIZE, FRAMES = (640, 480), 25


class Replaying:
    """A back end that knows each picture by a few of its pixels."""

    def __init__(self, backend, pictures):
        self._peaks = {
            self.encode(each): backend.locate([backend.encode(each)] * 3, SIZE, MIN_SCORE)
            for each in pictures
        }

    def encode(self, picture):
        return picture[::32, ::32].tobytes()

    def locate(self, clip, size, threshold):
        return self._peaks[clip[1]]


def free_model(frames):
    model = load_model(device="cpu")
    backend = Replaying(model.backend, [each.render() for each in frames])
    reid = replace(model.reid, embed=lambda crops: np.full((len(crops), 256), 1 / 16, np.float32))
    verifier = lambda patches: np.zeros(len(patches), np.float32)  # noqa: E731
    return replace(model, backend=backend, device="cuda", reid=reid, verifier=verifier)


def decoded_frames():
    with av.open(SAMPLE_CLIP) as video:
        kept = itertools.islice(video.decode(video=0), 0, 2 * FRAMES, 2)
        return [Decoded(each.reformat(*SIZE), Display(*SIZE), 0) for each in kept]


def playing(frames):
    """Give a reader's `_play` that shows the frames forwards and backwards, as NVDEC would."""

    def play(reader):
        time.sleep(random.random() / DEFAULT_FPS)
        looped = enumerate(itertools.cycle(frames + frames[-2:0:-1]))
        timed = (replace(frame, pts_s=number / DEFAULT_FPS) for number, frame in looped)
        reader._deliver(reader._paced(timed, None))

    return play


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cameras", type=int, nargs="+", default=[25, 50, 75, 100])
    parser.add_argument("--seconds", type=float, default=10)
    options, frames = parser.parse_args(), decoded_frames()
    model, camera = free_model(frames), CameraSettings(id="free", url=str(SAMPLE_CLIP))
    with patch.object(CameraReader, "_play", playing(frames)):
        for count in options.cameras:
            trial = run_trial(model, camera, None, options.seconds, count)
            frame_ms = 1000 * trial.cores / (trial.fps * count)
            print(
                f"{count} cameras: {trial.fps:.2f} FPS, {trial.dropped:.1%} dropped, "
                f"{trial.cores:.2f} cores, {frame_ms:.2f} ms of processor time a frame",
                flush=True,
            )
            if trial.dropped >= MAX_DROPPED:
                break


if __name__ == "__main__":
    main()
