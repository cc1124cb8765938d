"""Scores a model, with default settings, on the test sets.

python -m bench.accuracy DATA [--sets SETS] [--model PATH] [--only NAME ...]
"""

import argparse
import sys
from functools import partial
from pathlib import Path

import numpy as np

import headcount
from bench import doors, hard_views, tracks
from bench.hard_views import RADIUS_PX, points
from headcount.inference.loading import load_model
from headcount_models.data.motchallenge import is_walking, read_rows
from headcount_models.data.still_sets import read_shanghaitech
from headcount_models.gnanet.config import USUAL_FOOT
from headcount_models.metrics.points import Score, head_in_box, match, within_radius

MIDDLE_LINES = [
    {"id": "vertical", "anchor": "foot", "points": [[0.5, 0], [0.5, 1]]},
    {"id": "horizontal", "anchor": "foot", "points": [[0, 0.5], [1, 0.5]]},
]


def ids(result):
    return [head["track"] for head in result["heads"]]


def shanghaitech(root, model="default"):
    labels = {picture.path.name: picture.labels.xy for picture in read_shanghaitech(root, "test")}
    score = Score()
    for result in headcount.analyze(root / "test_data" / "images", still=True, model=model):
        score = score.add(within_radius(points(result), labels[result["camera"]], RADIUS_PX))
    return score


def mall(folder, model="default", **settings):
    rows = np.loadtxt(folder / "heads.csv", delimiter=",", skiprows=1)
    score = Score()
    for result in headcount.analyze(folder / "mall.mp4", model=model, config=settings):
        labelled = rows[rows[:, 0] == result["source_frame"], 1:]
        score = score.add(within_radius(points(result), labelled, RADIUS_PX))
    return score


def bodies(video, model="default", **settings):
    """Score heads, tracks and crossings against body boxes. These are not MOTChallenge figures."""
    rows = read_rows(video.with_suffix(".txt"))
    results = list(
        headcount.analyze(video, model=model, config={"lines": MIDDLE_LINES, **settings})
    )
    labels = [rows.get(result["source_frame"] + 1, tracks.NOBODY) for result in results]
    heads, score = list(map(points, results)), Score()
    for xy, boxes in zip(heads, labels, strict=True):
        score = score.add(head_in_box(xy, boxes[boxes[:, 6] != 0, 2:6]))
    identity = tracks.combined([tracks.score(heads, labels, list(map(ids, results)))])
    return score, identity, crossings(results, rows)


def foot_errors(video, model="default"):
    """Give how far the feet are from the box's bottom middle, in body heights.

    The first column is for the model's feet, and the second for a point straight below the head.
    """
    clip, errors = tracks.of_video(video, load_model(model)), []
    for scene, rows in zip(clip.scenes[::5], clip.labels[::5], strict=True):
        heads, paired = scene.heads, match(head_in_box(scene.heads.xy, rows[:, 2:6]))
        heads, boxes = heads.select(paired >= 0), rows[paired[paired >= 0], 2:6]
        guesses = np.stack([heads.foot, heads.xy + heads.size[:, None] * USUAL_FOOT], 1)
        true = boxes[:, :2] + boxes[:, 2:] * (0.5, 1)
        errors.append(np.linalg.norm(guesses - true[:, None], axis=2) / boxes[:, 3:])
    return np.concatenate(errors)


def labelled_crossings(labels, axis, middle):
    """Count how often a body box's foot point changes sides of a line across the picture."""
    sides, crossings = {}, 0
    for rows in labels:
        feet = rows[:, 2:4] + rows[:, 4:6] * (0.5, 1)
        for person, side in zip(rows[:, 1], feet[:, axis] > middle, strict=True):
            crossings += sides.get(person, side) != side
            sides[person] = side
    return int(crossings)


def crossings(results, rows):
    """Give each middle line's crossings as (counted, labelled)."""
    last, walkers = results[-1], [each[is_walking(each)] for each in rows.values()]
    return {
        name: (
            last["lines"][name]["in"] + last["lines"][name]["out"],
            labelled_crossings(walkers, axis, last[side] / 2),
        )
        for axis, (name, side) in enumerate((("vertical", "width"), ("horizontal", "height")))
    }


def mean_count(video, model="default", fps=None):
    return np.mean([result["count"] for result in headcount.analyze(video, model=model, fps=fps)])


def one_visitor(video, model="default", fps=None):
    """Give the shares of occupied frames that count 1 and of empty ones with 0, and the tracks."""
    occupied = [(7, 19), (23, 44), (51, 69), (75, 86), (93, 119), (124, 135)]
    empty = [(0, 5), (21, 22), (46, 50), (71, 74), (88, 92), (121, 123), (137, 139)]
    results = list(headcount.analyze(video, model=model, fps=fps))
    counts = [(result["pts"], result["count"]) for result in results]
    one, none = (
        np.mean([count == people for pts, count in counts if any(a <= pts <= b for a, b in spans)])
        for people, spans in ((1, occupied), (0, empty))
    )
    return one, none, len({track for result in results for track in ids(result)} - {None})


def report(name, score):
    precision, recall = score.precision, score.recall
    figures = f"MAE {score.mae:.2f}, F1 {score.f1:.3f} (P {precision:.3f}, R {recall:.3f})"
    print(f"{name}, {score.pictures} pictures: {figures}")


def show_crowds(data, _, model):
    report("shanghaitech-b", shanghaitech(data / "shanghaitech-b", model))
    report("mall", mall(data / "mall", model))


def show_tracks(data, _, model):
    for video in sorted((data / "tracks").glob("*.mp4")):
        score, identity, crossed = bodies(video, model)
        report(video.stem, score)
        print("  IDF1 {IDF1:.3f}, MOTA {MOTA:.3f}, {IDSW} switches".format(**identity))
        print("  crossings, counted and labelled:", crossed)


def show_feet(data, _, model):
    for video in sorted((data / "tracks").glob("*.mp4")):
        own, fixed = np.median(foot_errors(video, model), 0)
        print(f"{video.stem}: feet off by {own:.1%} of a body, and by {fixed:.1%} at a fixed step")


def show_rooms(data, _, model):
    print(f"car park: mean count {mean_count(data / 'rooms' / 'car-detection.mp4', model):.3f}")
    one, none, visits = one_visitor(data / "rooms" / "one-by-one-person-detection.mp4", model)
    print(f"room: right in {one:.1%} of occupied frames and {none:.1%} of empty ones")
    print(f"  six people got {visits} tracks")


def show_night(data, _, model):
    report("mall at night", hard_views.mall_at_night(data / "mall", model))


def show_haste(data, _, model):
    went_in, out = hard_views.pets_in_haste(data / "tracks" / "pets09-s2l1.mp4", model)
    print(f"PETS in haste: {went_in} in and {out} out, of 11 and 6")


def show_doors(data, sets, model, name="doors"):
    loaded, listed = load_model(model), list(doors.listed(data, sets, name))
    scores = [[door.score(loaded, start_s) for door in listed] for start_s in doors.STARTS_S]
    for door, of_starts in zip(listed, zip(*scores, strict=True), strict=True):
        print(f"{door.name}, four starts: {doors.described(doors.together(of_starts))}")
    each = [doors.together(of_doors).f1 for of_doors in scores]
    print(f"{name}: mean F1 {np.mean(each):.3f}, and {min(each):.3f} at the worst start")


def show_cameras(data, sets, model):
    score = hard_views.unseen_cameras(data, sets, model)
    print(f"27 unseen cameras: F1 {score.f1:.3f} (P {score.precision:.3f}, R {score.recall:.3f})")


def show_without_economy(data, sets, model):
    report("mall, without economy", mall(data / "mall", model, economy=False))
    for video in sorted((data / "tracks").glob("*.mp4")):
        report(f"{video.stem}, without economy", bodies(video, model, economy=False)[0])
    scores = [door.score(load_model(model), economy=False) for door in doors.listed(data, sets)]
    print(f"all doors, without economy: {doors.described(doors.together(scores))}")


def show_cctv(_, sets, model):
    report("CCTV stills", hard_views.cctv(sets, model))


def show_empty(_, sets, model):
    for kind, right in hard_views.empties(sets, model).items():
        print(f"nobody, {kind}: {np.mean(right):.1%} of {len(right)} count 0")


def show_station(_, sets, model):
    share = hard_views.bus_station(sets / "Beijing-BRT-dataset", model)
    print(f"Beijing-BRT: MAE {share:.1%} of the mean count")


OF_DATA = {
    "crowds": show_crowds,
    "tracks": show_tracks,
    "feet": show_feet,
    "rooms": show_rooms,
    "night": show_night,
    "haste": show_haste,
}
OF_SETS = {
    "cameras": show_cameras,
    "doors": show_doors,
    "crowded": partial(show_doors, name="doors-crowded"),
    "tuning": partial(show_doors, name="doors-tuning"),
    "cctv": show_cctv,
    "empty": show_empty,
    "station": show_station,
    "economy": show_without_economy,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="has shanghaitech-b, mall, tracks and rooms")
    parser.add_argument("--sets", type=Path, help="has the public copies, by repository name")
    parser.add_argument("--model", default="default")
    parser.add_argument("--only", nargs="+", choices=OF_DATA | OF_SETS)
    options = parser.parse_args()
    known = OF_DATA | OF_SETS if options.sets else OF_DATA
    if missing := set(options.only or ()) - known.keys():
        parser.error(f"--sets is needed for {', '.join(missing)}")
    sys.stdout.reconfigure(line_buffering=True)
    for name in options.only or known:
        known[name](options.data, options.sets, options.model)


if __name__ == "__main__":
    main()
