"""Scores a model, with default settings, on the test sets.

python -m bench.accuracy DATA [--model PATH]
"""

import argparse
from pathlib import Path

import numpy as np

import headcount
from bench import tracks
from headcount_models.data.motchallenge import is_walking, read_rows
from headcount_models.data.still_sets import read_shanghaitech
from headcount_models.metrics.points import Score, head_in_box, within_radius

RADIUS_PX = 8
MIDDLE_LINES = Path(__file__).with_name("middle_lines.yaml")


def points(result):
    return np.reshape([(head["x"], head["y"]) for head in result["heads"]], (-1, 2))


def ids(result):
    return [head["track"] for head in result["heads"]]


def shanghaitech(root, model="default"):
    labels = {picture.path.name: picture.labels.xy for picture in read_shanghaitech(root, "test")}
    score = Score()
    for result in headcount.analyze(root / "test_data" / "images", still=True, model=model):
        score = score.add(within_radius(points(result), labels[result["camera"]], RADIUS_PX))
    return score


def mall(folder, model="default"):
    rows = np.loadtxt(folder / "heads.csv", delimiter=",", skiprows=1)
    score = Score()
    for result in headcount.analyze(folder / "mall.mp4", model=model):
        labelled = rows[rows[:, 0] == result["source_frame"], 1:]
        score = score.add(within_radius(points(result), labelled, RADIUS_PX))
    return score


def bodies(video, model="default"):
    """Score heads, tracks and crossings against body boxes. These are not MOTChallenge figures."""
    rows = read_rows(video.with_suffix(".txt"))
    results = list(headcount.analyze(video, model=model, config=MIDDLE_LINES))
    labels = [rows.get(result["source_frame"] + 1, tracks.NOBODY) for result in results]
    heads, score = list(map(points, results)), Score()
    for xy, boxes in zip(heads, labels, strict=True):
        score = score.add(head_in_box(xy, boxes[boxes[:, 6] != 0, 2:6]))
    identity = tracks.combined([tracks.score(heads, labels, list(map(ids, results)))])
    return score, identity, crossings(results, rows)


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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="has shanghaitech-b, mall, tracks and rooms")
    parser.add_argument("--model", default="default")
    options = parser.parse_args()
    data, model = options.data, options.model

    def report(name, score):
        precision, recall = score.precision, score.recall
        figures = f"MAE {score.mae:.2f}, F1 {score.f1:.3f} (P {precision:.3f}, R {recall:.3f})"
        print(f"{name}, {score.pictures} pictures: {figures}", flush=True)

    report("shanghaitech-b", shanghaitech(data / "shanghaitech-b", model))
    report("mall", mall(data / "mall", model))
    for video in sorted((data / "tracks").glob("*.mp4")):
        score, identity, crossed = bodies(video, model)
        report(video.stem, score)
        print("  IDF1 {IDF1:.3f}, MOTA {MOTA:.3f}, {IDSW} switches".format(**identity))
        print("  crossings, counted and labelled:", crossed)
    print(f"car park: mean count {mean_count(data / 'rooms' / 'car-detection.mp4', model):.3f}")
    one, none, visits = one_visitor(data / "rooms" / "one-by-one-person-detection.mp4", model)
    print(f"room: right in {one:.1%} of occupied frames and {none:.1%} of empty ones")
    print(f"  six people got {visits} tracks")


if __name__ == "__main__":
    main()
