"""Runs the placement check on PETS as it is, on faulty scenes made from it, and on the door clips.

python -m bench.placement ../shared/data [--sets SETS] [--model PATH] [--only SCENE ...]
"""

import argparse
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import av
import cv2
import numpy as np

from bench import doors
from headcount import offline
from headcount.inference.loading import load_model
from headcount.placement.findings import findings
from headcount.placement.watch import Watch
from headcount.settings.turning import turned

PETS_FPS = 7


def upright_line(x):
    return {"lines": [{"id": "door", "points": [[x, 0], [x, 1]]}]}


def as_it_is(picture):
    return picture


def at_night(picture, rng=np.random.default_rng(0)):  # noqa: B008 - One for all frames.
    return (0.15 * picture + rng.integers(0, 6, picture.shape)).astype(np.uint8)


def out_of_focus(picture):
    return cv2.GaussianBlur(picture, (0, 0), 2.5)


def behind_a_wall(picture):
    picture[:, : round(0.4 * picture.shape[1])] = 110
    return picture


# By the finding that it is made for: a change of each picture, the settings, and the seconds.
SCENES = {
    "well_placed": (as_it_is, upright_line(0.7), 114),
    "dark": (at_night, {}, 10),
    "sideways": (np.rot90, {}, 20),
    "small_heads": (as_it_is, {"max_side": 384}, 20),
    "unsure": (out_of_focus, {}, 20),
    "few_frames": (as_it_is, {"fps": 1}, 114),
    "broken_tracks": (behind_a_wall, upright_line(0.4), 114),
}


def watched(results):
    watch = Watch()
    for analysed in results:
        watch.note(analysed)
    return watch


def analysed_scene(name, data, model, seconds=None):
    change, config, own_seconds = SCENES[name]
    settings = offline.read_settings(config)
    with av.open(data / "tracks" / "pets09-s2l1.mp4") as video:
        frames = islice(video.decode(video=0), (seconds or own_seconds) * PETS_FPS)
        pictures = (change(frame.to_ndarray(format="rgb24")) for frame in frames)
        timing = offline.read_timing(source_fps=PETS_FPS)
        with offline.open_source(pictures, settings, timing) as recording:
            yield from offline.run(recording, model, settings)


def with_a_poster(data, model):
    """A person of the first frame hangs beside the road. Ten seconds repeat for over two hours."""
    with av.open(data / "tracks" / "pets09-s2l1.mp4") as video:
        frames = islice(video.decode(video=0), 10 * PETS_FPS)
        pictures = [frame.to_ndarray(format="rgb24") for frame in frames]
    scenes = [each[120:340, 300:700].copy() for each in pictures]
    for scene in scenes:
        scene[:120, :80] = pictures[0][200:320, 230:310]
    settings, timing = offline.read_settings(None), offline.read_timing(source_fps=PETS_FPS)
    with offline.open_source(scenes, settings, timing) as recording:
        results = list(offline.run(recording, model, settings))
    # Steps of 10 seconds get through the hours quickly, and the last ten minutes run as they were.
    times_s = [*range(0, 7000, 10), *np.arange(7000, 7620, 0.2)]
    for pts_s, analysed in zip(times_s, cycle(results[1:])):
        yield replace(analysed, source=replace(analysed.source, pts_s=pts_s))


def report(name, watch, config, model):
    settings = offline.read_settings(config)
    found = findings(seen := watch.seen(settings), settings, model)
    print(f"{name}, {len(seen.walks)} people: {'' if found else 'nothing'}", flush=True)
    for finding in found:
        print(f"    {finding.kind}: {finding.problem} {finding.advice}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", type=Path, help="has the repositories of the door clips")
    parser.add_argument("--doors", default="doors", help="or doors-tuning")
    parser.add_argument("--rotate", type=int, default=0, help="lays the door clips on their side")
    parser.add_argument("--model", default="default")
    parser.add_argument("--only", nargs="*", default=["still_head", *SCENES])
    options = parser.parse_args()
    model = load_model(options.model)
    for name in options.only:
        if name == "still_head":
            report(name, watched(with_a_poster(options.data, model)), {}, model)
            continue
        watch = watched(analysed_scene(name, options.data, model))
        report(name, watch, SCENES[name][1], model)
        if name == "well_placed":
            report("line_at_edge", watch, upright_line(0.99), model)
    for door in doors.listed(options.data, options.sets, options.doors) if options.sets else ():
        settings = turned(offline.read_settings(door.config), options.rotate)
        with offline.open_source(door.video, settings) as recording:
            watch = watched(offline.run(recording, model, settings))
        report(door.name, watch, settings.model_dump(), model)


if __name__ == "__main__":
    main()
