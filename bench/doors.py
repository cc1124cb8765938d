"""Scores the crossings of the door clips, with the scorer of `headcount audit`."""

import itertools
import json
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from headcount import offline
from headcount.evaluation.crossings import (
    Crossing,
    CrossingScore,
    counted_crossings,
    score_crossings,
)

# Which frames are kept depends on when a camera is started, and so may the count.
STARTS_S = (0.0, 0.05, 0.1, 0.15)


class Door(NamedTuple):
    name: str
    video: object
    config: dict
    until_s: float
    true: list
    doubtful: list

    @contextmanager
    def recording(self, start_s):
        with offline.open_source(str(self.video), offline.read_settings(self.config)) as whole:
            later = (frame for frame in whole.frames if frame.pts_s >= start_s)
            frames = itertools.takewhile(lambda frame: frame.pts_s <= self.until_s, later)
            yield replace(whole, frames=frames)

    def score(self, model, start_s=0.0, **settings):
        """`model` is a loaded one."""
        with self.recording(start_s) as recording:
            run = offline.run(recording, model, offline.read_settings(self.config | settings))
            counted = counted_crossings(each.result for each in run)
        return score_crossings(counted, self.true, self.doubtful)


def listed(data, sets, name="doors"):
    for door in json.loads((data / f"{name}.json").read_text()):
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
