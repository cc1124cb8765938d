"""Scores the views that are hard for the detector: CCTV, empty scenes, night, haste and above."""

import json

import av
import cv2
import numpy as np
from scipy.io import loadmat

import headcount
from headcount import offline
from headcount.inference.loading import load_model
from headcount_models.data.labels import read_rgb
from headcount_models.metrics.points import Score, match, point_in_box, within_radius
from scripts.training_set import body_sets, empty_scenes

RADIUS_PX = 8


def points(result):
    return np.reshape([(head["x"], head["y"]) for head in result["heads"]], (-1, 2))


def stills(paths, model):
    return headcount.analyze(map(read_rgb, paths), source_fps=5, still=True, model=model)


def frames_of(video):
    with av.open(video) as container:
        for frame in container.decode(video=0):
            yield frame.to_ndarray(format="rgb24")


def rate_of(video):
    with av.open(video) as container:
        return float(container.streams.video[0].average_rate)


def unseen_cameras(data, sets, model="default"):
    """Score one frame of each clip in cameras.json. A doubtful place may be paired, or not."""
    loaded, settings, score = load_model(model), offline.read_settings(None), Score()
    for camera in json.loads((data / "cameras.json").read_text()):
        video = sets / "fight-detection-surv-dataset" / "noFight" / f"{camera['name']}.mp4"
        with offline.open_source(str(video), settings) as recording:
            results = (each.result for each in offline.run(recording, loaded, settings))
            found = points(next(each for each in results if each["pts"] >= camera["t"] - 0.1))
        heads, doubtful = (np.reshape(camera[kind], (-1, 3)) for kind in ("heads", "doubtful"))
        spare = match(within_radius(found, heads[:, :2], heads[:, 2])) < 0
        spare[spare] = match(within_radius(found[spare], doubtful[:, :2], doubtful[:, 2])) >= 0
        score = score.add(within_radius(found[~spare], heads[:, :2], heads[:, 2]))
    return score


def cctv(sets, model="default"):
    tests = [each[1:] for each in body_sets.cctv_stills(sets) if body_sets.is_cctv_test(each[0])]
    score = Score()
    for (_, boxes), result in zip(tests, stills([path for path, _ in tests], model), strict=True):
        bodies = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])
        score = score.add(point_in_box(points(result), bodies))
    return score


def empties(sets, model="default"):
    """Give, for each kind of picture with nobody in it, whether each test picture counts 0."""
    kinds = (empty_scenes.cctv, empty_scenes.rooms, empty_scenes.things_and_animals)
    return {
        kind.__name__: [result["count"] == 0 for result in stills(kind(sets, "test"), model)]
        for kind in kinds
    }


def darkened(picture, rng):
    grey = cv2.GaussianBlur(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), (0, 0), 0.8)
    dark = (0.35 * grey + rng.normal(0, 4, grey.shape)).round().clip(0, 255).astype(np.uint8)
    return cv2.cvtColor(dark, cv2.COLOR_GRAY2RGB)


def mall_at_night(folder, model="default"):
    rows, video = np.loadtxt(folder / "heads.csv", delimiter=",", skiprows=1), folder / "mall.mp4"
    rng, score = np.random.default_rng(0), Score()
    frames = (darkened(frame, rng) for frame in frames_of(video))
    for result in headcount.analyze(frames, source_fps=rate_of(video), model=model):
        labelled = rows[rows[:, 0] == result["source_frame"], 1:]
        score = score.add(within_radius(points(result), labelled, RADIUS_PX))
    return score


def pets_in_haste(video, model="default"):
    """Give the totals of the middle line in a small crop, at three times the pace."""
    crops = (
        frame[110:398, 448:768] for frame, _ in zip(frames_of(video), range(300), strict=False)
    )
    config = {"lines": [{"id": "middle", "points": [[0.5, 0], [0.5, 1]]}]}
    *_, last = headcount.analyze(crops, source_fps=3 * rate_of(video), config=config, model=model)
    return last["lines"]["middle"]["in"], last["lines"]["middle"]["out"]


def bus_station(root, model="default"):
    """Give the mean error of Beijing-BRT's test pictures over their mean count."""
    paths = sorted(root.glob("test/frame/*.jpg"))
    true = [len(loadmat(root / "test" / "ground_truth" / f"{p.stem}.mat")["loc"]) for p in paths]
    counts = [result["count"] for result in stills(paths, model)]
    return abs(np.subtract(counts, true)).mean() / np.mean(true)
