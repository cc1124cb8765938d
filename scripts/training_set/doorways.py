"""Drawn clips of people from above, since hardly any such pictures with labels are public."""

import cv2
import numpy as np

from headcount_models.gnanet.config import CLIP_INTERVAL_S
from scripts.training_set import cutouts, empty_scenes, staging
from scripts.training_set.mannequin import TEXTURE_PX, Camera, Canvas, Mannequin, grain
from scripts.training_set.staging import SIDE_PX, Figure

SCENES = 1800
MOVING_SHARE = 0.45
MIN_GAP_M = 0.45


def drawn(job):
    scenes, rng = empty_scenes.for_training(job.sources), job.rng
    scenes += 6 * empty_scenes.cctv(job.sources, "train")
    cloths, clips = real_cloths(job.sources), []
    for name in range(SCENES):
        camera = random_camera(rng)
        times = (0, -1, 1) if rng.random() < MOVING_SHARE else (0,)
        things = [_thing(camera, cloths, rng) for _ in range(rng.integers(3))]
        walks = _walks(camera, cloths, times, rng)
        frames = [things + [walk[index] for walk in walks] for index in range(len(times))]
        clips.append(staging.clip(job.folder, name, random_floor(scenes, rng), frames))
    return clips


def real_cloths(sources):
    return [cloth for cloth in map(_cloth, cutouts.people(sources)) if cloth is not None]


def _cloth(person):
    middle = person.shape[1] // 2
    chest = person[80:140, max(0, middle - 20) : middle + 20]
    return cv2.resize(chest[..., :3], (TEXTURE_PX,) * 2) if chest[..., 3].min() else None


def random_camera(rng):
    tilt = rng.uniform(0, 0.25) if rng.random() < 0.55 else rng.uniform(0.25, 0.9)
    cos, sin = np.cos(tilt), np.sin(tilt)
    axes = np.array([[1, 0, 0], [0, -cos, -sin], [0, sin, -cos]])
    height_m = 1.9 + np.exp(rng.uniform(np.log(0.55), np.log(3.5)))
    light = np.append(rng.normal(0, 0.18, 2), -rng.uniform(0.1, 0.4))
    return Camera(height_m, axes, rng.uniform(190, 380), light.astype(np.float32))


def random_floor(scenes, rng):
    """A photo, or tiles with mats and rails that have a photo's stains."""
    photo = staging.patch_of(rng.choice(scenes), rng, 0.25)
    if rng.random() < 0.55:
        return photo
    floor = np.full_like(photo, rng.uniform(3.5, 14.5) ** 2) * np.float32(rng.uniform(0.8, 1.2, 3))
    tile_px, joint = rng.integers(12, 110, 2), rng.uniform(0.5, 1.3)
    floor[:: tile_px[0]] *= joint
    floor[:, :: tile_px[1]] *= joint
    for _ in range(rng.integers(5)):
        corner, extent = rng.integers(-60, SIDE_PX, 2), np.exp(rng.uniform(1, 5.8, 2)).astype(int)
        colour = rng.uniform(10, 220) * rng.uniform(0.7, 1.2, 3)
        cv2.rectangle(floor, corner, corner + extent, colour.tolist(), -1)
    turn = cv2.getRotationMatrix2D((SIDE_PX / 2,) * 2, rng.normal(0, 15), 1)
    floor = cv2.warpAffine(floor, turn, (SIDE_PX,) * 2, borderMode=cv2.BORDER_REFLECT)
    return floor + rng.uniform(0.1, 0.5) * (photo - photo.mean())


def _thing(camera, cloths, rng):
    """A bag, a bin or a ball: as round as a head, with no body under it."""
    canvas, place = Canvas(camera), camera.ground(rng.uniform(0, SIDE_PX, 2), 0.3)
    start, end = (
        np.append(place, 0.1),
        np.append(place + rng.normal(0, 0.12, 2), rng.uniform(0.1, 0.8)),
    )
    texture = cloths[rng.integers(len(cloths))].astype(np.float32)
    canvas.limb(start, end, rng.uniform(0.08, 0.22), texture, 0.06 * grain(rng, (5, 5))[..., 0])
    return Figure(canvas.layer, None)


def _walks(camera, cloths, times, rng):
    """Give each person's figure at each time, the furthest person first."""
    walks, places = [], []
    flow, exposure = rng.uniform(0, 2 * np.pi), rng.choice([0, 0, 0.08, 0.2])
    shadow = rng.normal(0, 14, 2), rng.uniform(2, 12), rng.uniform(0, 0.55)
    for _ in range(rng.integers(1, 2 + int(1.5 * camera.height_m))):
        person = Mannequin(cloths, rng)
        place = camera.ground(rng.uniform(0, SIDE_PX, 2), person.height_m)
        if any(np.linalg.norm(place - other) < MIN_GAP_M for other in places):
            continue
        places.append(place)
        heading = flow + np.pi * rng.integers(2) + rng.normal(0, 0.6)
        speed = rng.uniform(0.3, 2) * (rng.random() < 0.8)
        step = speed * CLIP_INTERVAL_S * np.array([np.cos(heading), np.sin(heading)])
        here, there = (camera.project(np.append(at, 1.5))[0] for at in (place, place + step))
        figures = (
            person.draw(camera, place + time * step, heading, min(0.35, speed / 4), time)
            for time in times
        )
        walks.append([_softened(each, exposure * (there - here), *shadow) for each in figures])
    order = np.argsort([-np.linalg.norm(place) for place in places])
    return [walks[index] for index in order]


def _softened(figure, smear, offset, softness, darkness):
    """Blur a figure along its motion, and put its shadow under it."""
    layer = cv2.GaussianBlur(figure.layer, (0, 0), 0.7)
    if np.abs(smear).max() > 2:
        copies = [_moved(layer, share * smear.clip(-16, 16)) for share in (-0.5, -0.17, 0.17, 0.5)]
        layer = cv2.blur(sum(copies) / len(copies), (3, 3))
    shadow = darkness * cv2.blur(_moved(layer[..., 3].copy(), offset), (int(2 * softness),) * 2)
    layer[..., 3] += (1 - layer[..., 3]) * shadow
    return Figure(layer, figure.head)


def _moved(layer, by):
    return cv2.warpAffine(layer, np.column_stack([np.eye(2), by]), (SIDE_PX,) * 2)
