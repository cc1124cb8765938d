"""Scores the crossings of the door clips, with the scorer of `headcount audit`."""

import itertools
import json
from typing import NamedTuple

import headcount
from headcount.evaluation.crossings import (
    Crossing,
    CrossingScore,
    counted_crossings,
    score_crossings,
)


class Door(NamedTuple):
    name: str
    video: object
    config: dict
    until_s: float
    true: list
    doubtful: list

    def score(self, model="default", **settings):
        results = headcount.analyze(self.video, model=model, config=self.config | settings)
        kept = itertools.takewhile(lambda result: result["pts"] <= self.until_s, results)
        return score_crossings(counted_crossings(kept), self.true, self.doubtful)


def listed(data, sets):
    for door in json.loads((data / "doors.json").read_text()):
        true, doubtful = (
            [
                Crossing(each["t"], "door", each["way"])
                for each in door["crossings"]
                if each.get("doubtful", False) == kind
            ]
            for kind in (False, True)
        )
        video = sets / door["repo"].partition("/")[2] / door["path"]
        config = {"lines": [{"id": "door", "points": door["line"]}]}
        yield Door(door["name"], video, config, door["until_s"] or float("inf"), true, doubtful)


def together(scores):
    parts = zip(*((each.right, each.false, each.missed) for each in scores), strict=True)
    return CrossingScore(*([*itertools.chain(*part)] for part in parts))


def described(score):
    counts = f"{len(score.right)} right, {len(score.false)} false, {len(score.missed)} missed"
    return f"F1 {score.f1:.3f} ({counts})"
