"""Compares the flows between the halves of a labelled video with those of its labels."""

import argparse
from collections import Counter
from pathlib import Path

from headcount import offline
from headcount.inference.loading import load_model
from headcount_models.data.motchallenge import is_walking, read_rows

HALVES = [
    {"id": "left", "points": [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]},
    {"id": "right", "points": [[0.5, 0], [1, 0], [1, 1], [0.5, 1]]},
]


def labelled(labels, width):
    """Count each time that a body which was wholly in one half comes to be wholly in the other."""
    flows, halves = Counter(), {}
    for _, rows in sorted(read_rows(labels).items()):
        for _, person, left, _, wide, *_ in rows[is_walking(rows)]:
            if left + wide < width / 2 or left > width / 2:
                half = "right" if left > width / 2 else "left"
                if halves.get(person, half) != half:
                    flows[halves[person], half] += 1
                halves[person] = half
    return flows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path, help="with its MOTChallenge labels beside it, as .txt")
    parser.add_argument("--model", default="default")
    given = parser.parse_args()
    settings, counted = offline.read_settings({"zones": HALVES}), Counter()
    model = load_model(given.model, "auto", "auto")
    with offline.open_source(str(given.video), settings) as recording:
        for analysed in offline.run(recording, model, settings):
            counted.update(trip[:2] for trip in analysed.figures.trips)
    for pair, true in labelled(given.video.with_suffix(".txt"), analysed.result["width"]).items():
        error = counted[pair] / true - 1
        print(f"{' to '.join(pair)}: {counted[pair]} counted, {true} labelled, {error:+.0%}")


if __name__ == "__main__":
    main()
