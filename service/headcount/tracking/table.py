"""The tracks that motion follows, and the evidence that each is a person."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from headcount.detections import Detections
from headcount.records import joined
from headcount.tracking.assignment import NOBODY, Candidates, Indices
from headcount.tracking.config import STILL_SPEED, TrackerConfig
from headcount.tracking.kalman import Floats, Motion
from headcount.tracking.lost import SIGHTING, Sightings
from headcount_models.gnanet.counting import SURE_SCORE

Mask = NDArray[np.bool_]

# The way from head to feet jitters by much of a head, so a track's is smoothed.
_FOOT_SMOOTHING_S = 0.8
# Any two false heads make a straight line.
_MIN_HITS = 3
# A track that has been doubtful and still for longer is judged by its score alone.
_HYSTERESIS_S = 3.0
# How far a still head's peak may wander, in head sizes.
_WANDER = 0.5
# Among so many sure heads, the doubtful ones already add up in the count.
_CROWD = 20
# An id of 0 stands for "not confirmed". A track is "seen" as a head, and "held" either so or by
# carrying. `row` is its detection in this frame. `streak` sums the scores of its heads in a row,
# and `evidence` those of all its hits, of which `best_score` is the highest. `step_px` is the way
# between its last two hits, and `trusted_s` is when it last walked or was a sure head.
_TRACK = np.dtype(
    [
        ("id", np.int64),
        ("row", np.intp),
        ("streak", np.float64),
        ("evidence", np.float64),
        ("best_score", np.float64),
        ("hits_needed", np.int64),
        ("born_s", np.float64),
        ("born_xy", np.float64, 2),
        ("seen_s", np.float64),
        ("held_s", np.float64),
        ("held_xy", np.float64, 2),
        ("step_px", np.float64),
        ("trusted_s", np.float64),
        ("to_foot", np.float64, 2),
    ]
)


class TrackTable:
    """`rows` and `motion` are parallel."""

    def __init__(self, config: TrackerConfig) -> None:
        self._config = config
        self.rows = np.empty(0, _TRACK)
        self.motion = Motion.start(np.empty((0, 2)), np.empty(0), config)
        self.now_s = self.before_s = 0.0

    @property
    def confirmed(self) -> Mask:
        return np.asarray(self.rows["id"] > 0)

    @property
    def recent(self) -> Mask:
        """Those that were a head so lately that less may carry them."""
        return np.asarray(self.now_s - self.rows["seen_s"] <= self._config.carry_s)

    @property
    def still(self) -> Mask:
        return self.motion.speed < STILL_SPEED

    def with_hysteresis(self, found: Detections, low_score: float) -> Detections:
        """Count the doubtful peaks of tracks that have lately walked, or were sure heads.

        The threshold for a lone peak is high, as most doubtful ones are things. But things stay
        put, and a head's score dips when its owner turns or looks down.
        """
        tracks, which = self.rows, np.flatnonzero(self.rows["row"] != NOBODY)
        rows = tracks["row"][which]
        sure, likely = found.score > SURE_SCORE, found.score[rows] >= low_score
        walked = likely & (tracks["step_px"][which] > _WANDER * found.size[rows])
        tracks["trusted_s"][which[sure[rows] | walked]] = self.now_s
        if sure.sum() >= _CROWD:
            return found
        counted = found.counted.copy()
        counted[rows] |= likely & (self.now_s - tracks["trusted_s"][which] < _HYSTERESIS_S)
        return replace(found, counted=counted)

    def add_evidence(self, found: Detections) -> None:
        """Credit each track with its peak in this frame."""
        which = np.flatnonzero(self.rows["row"] != NOBODY)
        self._credit(which, found, self.rows["row"][which])

    def confirmable(self, found: Detections) -> Indices:
        """Give the new tracks that have earned an id.

        What a fixed camera mistakes for a head mostly stays put, so one that moves needs less,
        unless it may be a hand, a shoulder or a bag.
        """
        rows, config = self.rows, self._config
        new = (rows["id"] == 0) & (rows["row"] != NOBODY) & (rows["hits_needed"] <= 0)
        if not new.any():
            return np.flatnonzero(new)
        travel = np.hypot(*(rows["held_xy"] - rows["born_xy"]).T) / self.motion.size
        moving = (travel >= config.travel) & (rows["evidence"] >= config.moving_evidence)
        moving &= self.recent | (rows["best_score"] >= config.best_score)
        doubtful = np.flatnonzero(new & moving & (rows["streak"] < config.moving_evidence))
        moving[doubtful] = ~_on_a_body(found, rows["row"][doubtful], config.body_reach)
        return np.flatnonzero(new & (moving | (rows["streak"] >= config.evidence)))

    def advance(self, now_s: float) -> None:
        self.rows["streak"][self.rows["seen_s"] < self.now_s] = 0
        self.rows["row"] = NOBODY
        self.before_s, self.now_s = self.now_s, now_s
        self.motion = self.motion.predict(now_s - self.before_s)

    def pause(self, length_s: float, max_speed: float) -> None:
        """Let time pass for the tracks that are faster than `max_speed`, and for no others."""
        slow = self.motion.speed < max_speed
        for time in ("born_s", "seen_s", "held_s", "trusted_s"):
            self.rows[time][slow] += length_s
        self.now_s += length_s

    def warp(self, shift: Floats, scale: Floats) -> None:
        self.motion = self.motion.warped(shift, scale)
        for place in ("born_xy", "held_xy"):
            self.rows[place] = self.rows[place] * scale + shift
        self.rows["to_foot"] *= scale

    def unclaimed(self, among: Mask) -> Indices:
        """Give the marked detections that no track has in this frame."""
        free, claimed = among.copy(), self.rows["row"]
        free[claimed[claimed != NOBODY]] = False
        return np.flatnonzero(free)

    def start(self, found: Detections, new: Indices) -> None:
        if not len(new):
            return
        born, first = np.zeros(len(new), _TRACK), len(self.rows)
        born["born_s"], born["born_xy"] = self.now_s, found.xy[new]
        born["held_xy"] = found.xy[new]
        born["seen_s"] = born["held_s"] = born["trusted_s"] = -np.inf
        born["hits_needed"] = _MIN_HITS
        self.rows = joined(self.rows, born)
        self.motion = self.motion.join(Motion.start(found.xy[new], found.size[new], self._config))
        self._note(np.arange(first, len(self.rows)), found, new)

    def hold(self, which: Indices, found: Detections, rows: Indices) -> None:
        if len(which):
            self.motion = self.motion.correct(which, found.xy[rows], found.size[rows])
            self._note(which, found, rows)

    def leap(self, found: Detections, new: Indices) -> None:
        """Pair heads seen just once with new heads that only a runner could have reached.

        Two people are as likely, so the new head starts a track of its own too. The next frame
        decides between them, and the leap gets no id before that.
        """
        rows, step_s = self.rows, self.now_s - self.before_s
        single = (rows["born_s"] == self.before_s) & (rows["seen_s"] == self.before_s)
        which = np.flatnonzero(single & (rows["id"] == 0))
        if not len(which) or not len(new):
            return
        config, sizes = self._config, self.motion.size[which]
        running = replace(config, first_speed=config.top_speed)
        motion = Motion.start(rows["born_xy"][which], sizes, running).predict(step_s)
        reach = 1 + config.top_speed * step_s
        paired = Candidates.by_reach(motion, found.xy[new], found.size[new], reach).assign(1)
        leapt, heads = np.flatnonzero(paired != NOBODY), new[paired[paired != NOBODY]]
        motion = motion.correct(leapt, found.xy[heads], found.size[heads])
        first = len(rows)
        self.rows = joined(rows, rows[which[leapt]])
        self.motion = self.motion.join(motion.select(paired != NOBODY))
        self._note(np.arange(first, len(self.rows)), found, heads)
        self._credit(np.arange(first, len(self.rows)), found, heads)
        self.rows["hits_needed"][first:], self.rows["row"][first:] = 1, NOBODY

    def keep(self, which: Mask) -> None:
        if not which.all():
            self.motion, self.rows = self.motion.select(which), self.rows[which]

    def retire(self, which: Mask) -> None:
        """Take their ids. They go with the next frame."""
        self.rows["id"][which], self.rows["held_s"][which] = 0, -np.inf

    def first_signs(self, which: Indices) -> Sightings:
        return self._signs(which, "born_xy", "born_s")

    def last_signs(self, which: Mask) -> Sightings:
        return self._signs(np.flatnonzero(which), "held_xy", "held_s")

    def _signs(self, which: Indices, place: str, time: str) -> Sightings:
        signs, rows = np.empty(len(which), SIGHTING), self.rows[which]
        signs["id"], signs["xy"], signs["time_s"] = rows["id"], rows[place], rows[time]
        signs["velocity"], signs["size"] = self.motion.velocity[which], self.motion.size[which]
        return signs

    def _note(self, which: Indices, found: Detections, rows: Indices) -> None:
        tracks = self.rows
        share = -np.expm1((tracks["held_s"][which] - self.now_s) / _FOOT_SMOOTHING_S)
        to_foot = found.foot[rows] - found.xy[rows]
        tracks["to_foot"][which] += share[:, None] * (to_foot - tracks["to_foot"][which])
        tracks["step_px"][which] = np.hypot(*(found.xy[rows] - tracks["held_xy"][which]).T)
        tracks["row"][which], tracks["held_xy"][which] = rows, found.xy[rows]
        tracks["held_s"][which] = self.now_s

    def _credit(self, which: Indices, found: Detections, rows: Indices) -> None:
        tracks, score, counted = self.rows, found.score[rows], found.counted[rows]
        tracks["seen_s"][which[counted]] = self.now_s
        tracks["streak"][which] += score * counted
        tracks["evidence"][which] += score
        tracks["best_score"][which] = np.maximum(tracks["best_score"][which], score)
        tracks["hits_needed"][which] -= 1


def _on_a_body(found: Detections, rows: Indices, reach: float) -> Mask:
    """Mark the peaks that lie near the line from a clearer head to its feet."""
    body, offsets = found.foot - found.xy, found.xy[rows, None] - found.xy
    along = ((offsets * body).sum(2) / ((body**2).sum(1) + 1)).clip(0, 1)
    near = np.linalg.norm(offsets - along[..., None] * body, axis=2) < reach * found.size
    return np.asarray((near & (found.score > found.score[rows, None])).any(1))
