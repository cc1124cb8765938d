"""Clips with known crossings, on which the tracker is tuned for doors. None is test data.

Some are drawn from above. The others are narrow crops of the training sequences, sped up.
"""

from typing import NamedTuple

import cv2
import numpy as np

from bench.tracks import scenes_of
from headcount import offline
from headcount.analytics.lines import LineCounter
from headcount.evaluation.crossings import Crossing, score_crossings
from headcount.settings.shapes import Line
from headcount_models.data.harsh_effects import HarshEffects
from headcount_models.data.labels import read_rgb
from headcount_models.data.motchallenge import is_walking, read_rows, read_tracks
from scripts.training_set import doorways, empty_scenes, staging
from scripts.training_set.mannequin import Mannequin
from scripts.training_set.staging import SIDE_PX

ACROSS = Line(id="door", points=((0, 0.5), (1, 0.5)))
DOWN = Line(id="door", points=((0.5, 1), (0.5, 0)))
FRAMES = 60
CROP_PX = 288


class DoorClip(NamedTuple):
    scenes: list
    line: Line
    true: list
    doubtful: tuple = ()

    def score(self, tracked):
        """`tracked` has each scene's detections with their tracks."""
        watch, size, counted = LineCounter(self.line), self.scenes[0].picture.shape[1::-1], []
        for scene, found in zip(self.scenes, tracked, strict=True):
            ways = watch.update(found.people, size, scene.pts_s)
            counted += [Crossing(scene.pts_s, "door", way) for way, _ in ways]
        return score_crossings(counted, self.true, self.doubtful)


def detected(pictures, model):
    settings = offline.read_settings(None)
    with offline.open_source(pictures, settings, offline.read_timing(source_fps=5)) as recording:
        return scenes_of(recording.frames, model, settings)


def crossings_of(places, middle):
    """`places` has, for each frame, how far each person's head is along the line's `in`."""
    sides, found = {}, []
    for index, people in enumerate(places):
        for person, place in people.items():
            if abs(place - middle) > 6:
                if sides.get(person, place > middle) != (place > middle):
                    found.append(Crossing(index / 5, "door", "in" if place > middle else "out"))
                sides[person] = place > middle
    return found


def drawn(sets, cloths, rng):
    """Give the pictures of one doorway, its line and its crossings."""
    camera = doorways.random_camera(rng)
    floor = doorways.random_floor(empty_scenes.cctv(sets, "validation"), rng)
    figures, places = [[] for _ in range(FRAMES)], [{} for _ in range(FRAMES)]
    for number in range(rng.integers(3, 9)):
        person, crossing = Mannequin(cloths, rng), rng.uniform(8, FRAMES - 8)
        place = camera.ground(np.array([rng.uniform(25, SIDE_PX - 25), SIDE_PX / 2]), 1.6)
        heading, speed = (
            rng.choice([-1, 1]) * np.pi / 2 + rng.normal(0, 0.25),
            rng.uniform(0.6, 2.2),
        )
        for index in range(FRAMES):
            way = speed * (index - crossing) / 5
            if abs(way) < 0.5 + 0.8 * (camera.height_m - 1.6):
                here = place + way * np.array([np.cos(heading), np.sin(heading)])
                figure = person.draw(camera, here, heading, min(0.35, speed / 4), index)
                figures[index].append((np.linalg.norm(here), figure))
                places[index][number] = figure.head[1]
    effects, pictures = HarshEffects.random(40, rng), []
    for shown in figures:
        in_order = [figure for _, figure in sorted(shown, key=lambda each: -each[0])]
        pictures.append(effects.apply(staging.composed(floor, in_order), rng))
    return pictures, ACROSS, crossings_of(places, SIDE_PX / 2)


def hastened(root, numbers, rng):
    """Give a narrow crop of a sequence at two or three times its pace, in a poor camera."""
    rows, pace = read_rows(root / "gt" / "gt.txt"), rng.integers(2, 4)
    paths = [path for path, _ in read_tracks(root) if int(path.stem) in numbers]
    paths, pictures, places = paths[rng.integers(pace) :: pace], [], []
    height, width = read_rgb(paths[0]).shape[:2]
    scale = min(1, rng.uniform(300, 540) / height)
    left, effects = int(rng.uniform(0, scale * width - CROP_PX)), HarshEffects.random(14, rng)
    for path in paths:
        picture = cv2.resize(read_rgb(path), None, None, scale, scale, cv2.INTER_AREA)
        pictures.append(effects.apply(np.ascontiguousarray(picture[:, left : left + CROP_PX]), rng))
        people = rows[int(path.stem)][is_walking(rows[int(path.stem)])]
        places.append({row[1]: scale * (row[2] + row[4] / 2) - left for row in people})
    return pictures, DOWN, crossings_of(places, CROP_PX / 2)
