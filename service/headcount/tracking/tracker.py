"""Gives heads ids that last from frame to frame: by motion first, and by appearance in doubt."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from headcount.tracking.assignment import NOBODY, Candidates, Indices
from headcount.tracking.carrying import Carrier, Missed
from headcount.tracking.kalman import Floats, Motion
from headcount.tracking.looks import Bodies, Looks, in_the_clear
from headcount.tracking.lost import Lost, Sighting, best_return
from headcount.tracking.tuning import Tuning
from headcount_models.gnanet.peaks import Heads
from headcount_models.patches import Picture

_LOOK_EVERY_S = 0.9
# A look that others have covered for this long is taken all the same.
_COVERED_S = 3.0
_CLEAR_TRIES = 16
_LONG_UNSEEN_S = 0.5
_MAX_STEP_S = 1.4
# An id of 0 stands for "not confirmed" here, and never leaves this module. A track is "seen" as a
# head, and "held" either so or by carrying.
_RECORD = np.dtype(
    [
        ("id", np.int64),
        ("proof", np.float64),
        ("born_s", np.float64),
        ("born_xy", np.float64, 2),
        ("seen_s", np.float64),
        ("held_s", np.float64),
        ("held_xy", np.float64, 2),
    ]
)


class Scene(NamedTuple):
    """A frame, with its heads and its peaks that are too weak to be heads, in its own pixels."""

    picture: Picture
    heads: Heads
    weak: Heads
    pts_s: float


class Tracked(NamedTuple):
    """Each head's id, None while it is unconfirmed, and where the carried tracks are.

    `born` has, for each track that got its id in this frame, where it was first seen.
    """

    ids: list[int | None]
    carried: dict[int, Floats]
    born: dict[int, Floats]


class Tracker:
    def __init__(self, ids: Iterator[int], tuning: Tuning | None = None) -> None:
        """`ids` gives the positive ids of new tracks."""
        self._ids, self.tuning = ids, tuning or Tuning()
        self._motion = Motion.start(np.empty((0, 2)), np.empty(0), self.tuning)
        self._records = np.empty(0, _RECORD)
        self._now_s = self._before_s = 0.0
        self._lost = Lost()
        self.looks = Looks()

    def update(
        self, scene: Scene, bodies: Bodies | None = None, carrier: Carrier | None = None
    ) -> Tracked:
        """Without `bodies` there is no re-identification, and without `carrier` no ACSiam."""
        self._advance(scene)
        heads, confirmed = scene.heads, self._records["id"] > 0
        # Confirmed tracks choose first, so that a stray peak cannot take a person from one.
        head_of = np.full(len(confirmed), NOBODY)
        head_of[confirmed] = self._match_confirmed(confirmed, heads, bodies)
        free = np.setdiff1d(np.arange(len(heads)), head_of, assume_unique=True)
        head_of[~confirmed] = self._match(~confirmed, heads, free)
        found = np.flatnonzero(head_of != NOBODY)
        self._hold(found, heads.xy[head_of[found]], heads.size[head_of[found]])

        new = np.setdiff1d(free, head_of, assume_unique=True)
        head_of = np.concatenate([head_of, new])
        self._start(heads.select(new))
        seen = head_of != NOBODY
        self._records["proof"][seen] += heads.score[head_of[seen]]
        self._records["seen_s"][seen] = scene.pts_s
        born = self._confirm(head_of, bodies)
        if bodies:
            self._learn(head_of, heads, bodies)
        carried = self._carry(scene, carrier)

        ids = np.zeros(len(heads), np.int64)
        ids[head_of[seen]] = self._records["id"][seen]
        self._keep(seen | (self._records["id"] > 0))
        return Tracked([track or None for track in ids.tolist()], carried, born)

    def _advance(self, scene: Scene) -> None:
        tuning, self._before_s, self._now_s = self.tuning, self._now_s, scene.pts_s
        self._motion = motion = self._motion.predict(self._now_s - self._before_s)
        # Whoever has walked out of the picture is on a new visit when they come back.
        margin = 2 * motion.size[:, None]
        outside = (motion.xy < -margin) | (motion.xy > margin + scene.picture.shape[1::-1])
        left = outside.any(1) & (self._records["held_s"] < self._before_s)
        # At a low frame rate, a track must still last from one frame to the next.
        step_s = min(self._now_s - self._before_s, _MAX_STEP_S)
        over = self._now_s - self._records["held_s"] > max(tuning.lifetime_s, 1.5 * step_s)
        lost = [each for each in self._sightings(over & ~left) if each.track in self.looks]
        self._lost.add(lost, self._now_s - tuning.return_s)
        self._keep(~over & ~left)
        self.looks.keep({*self._records["id"].tolist(), *(each.track for each in self._lost)})

    def _match(self, tracks: NDArray[np.bool_], heads: Heads, among: Indices) -> Indices:
        if not tracks.any() or not len(among):
            return np.full(np.count_nonzero(tracks), NOBODY)
        motion = self._motion.select(tracks)
        candidates = Candidates.by_motion(motion, heads.xy[among], heads.size[among])
        paired = candidates.assign(self.tuning.unmatched_cost)
        return np.where(paired == NOBODY, NOBODY, among[paired])

    def _match_confirmed(
        self, tracks: NDArray[np.bool_], heads: Heads, bodies: Bodies | None
    ) -> Indices:
        tuning, records = self.tuning, self._records[tracks]
        candidates = Candidates.by_motion(self._motion.select(tracks), heads.xy, heads.size)
        paired = candidates.assign(tuning.unmatched_cost)
        if not bodies or not self.looks:
            return paired
        back = paired[(paired != NOBODY) & (self._now_s - records["held_s"] > _LONG_UNSEEN_S)]
        bodies.take([*back.tolist(), *candidates.in_doubt(paired, tuning.doubt).tolist()], spare=1)
        for head, vector in bodies.vectors.items():
            for row, rank in np.argwhere((candidates.heads == head) & (candidates.cost < np.inf)):
                if look := self.looks.get(records["id"][row]):
                    against = tuning.even_likeness - look.vector @ vector
                    candidates.cost[row, rank] += tuning.look_weight * against
        return candidates.assign(tuning.unmatched_cost) if bodies.vectors else paired

    def _start(self, heads: Heads) -> None:
        born = np.zeros(len(heads), _RECORD)
        born["born_s"] = born["held_s"] = self._now_s
        born["born_xy"] = born["held_xy"] = heads.xy
        self._records = np.concatenate([self._records, born])
        self._motion = self._motion.join(Motion.start(heads.xy, heads.size, self.tuning))

    def _confirm(self, head_of: Indices, bodies: Bodies | None) -> dict[int, Floats]:
        """Give each track that has proved itself the id of an absent one like it, or a new id."""
        records, tuning = self._records, self.tuning
        ready = np.flatnonzero((records["id"] == 0) & (records["proof"] >= tuning.proof))
        if bodies:
            bodies.take(head_of[ready].tolist())
        for row in ready:
            known, vector = None, bodies.vectors.get(head_of[row]) if bodies else None
            if vector is not None:
                born = records[row]
                first = Sighting(0, born["born_xy"], self._motion.size[row], born["born_s"])
                absent = [*self._lost, *self._sightings((records["id"] > 0) & (head_of == NOBODY))]
                known = best_return(first, vector, absent, self.looks, tuning.return_likeness)
            if known:
                self._lost.discard(known)
                records["id"][records["id"] == known] = 0
            records["id"][row] = known or next(self._ids)
        return dict(zip(records["id"][ready].tolist(), records["born_xy"][ready], strict=True))

    def _learn(self, head_of: Indices, heads: Heads, bodies: Bodies) -> None:
        """Spend what is left of the budget on the tracks whose looks are oldest."""
        seen = (head_of != NOBODY) & (self._records["id"] > 0)
        track_of = dict(
            zip(head_of[seen].tolist(), self._records["id"][seen].tolist(), strict=True)
        )
        ages = {
            head: self._now_s - self.looks[track].taken_s if track in self.looks else np.inf
            for head, track in track_of.items()
        }

        def is_useful(head: int) -> bool:
            return ages[head] > _COVERED_S or in_the_clear(heads, head)

        stale = [head for head, age_s in ages.items() if age_s > _LOOK_EVERY_S]
        bodies.take(filter(is_useful, sorted(stale, key=lambda head: -ages[head])[:_CLEAR_TRIES]))
        for head, vector in bodies.vectors.items():
            if head in track_of and is_useful(head):
                self.looks.learn(track_of[head], vector, self._now_s)

    def _carry(self, scene: Scene, carrier: Carrier | None) -> dict[int, Floats]:
        """Hold the confirmed tracks that were just missed: by a weak peak, or else by ACSiam."""
        records, tuning, weak = self._records, self.tuning, scene.weak
        missed = (records["id"] > 0) & (records["seen_s"] < self._now_s)
        recent = missed & (self._now_s - records["seen_s"] <= tuning.carry_s)
        peaks = self._match(recent, weak, np.flatnonzero(weak.score >= tuning.weak_score))
        rows, peaks = np.flatnonzero(recent)[peaks != NOBODY], peaks[peaks != NOBODY]
        self._hold(rows, weak.xy[peaks], weak.size[peaks])

        rows = np.flatnonzero(recent & (records["held_s"] == self._before_s))
        rows = rows[np.argsort(-records["proof"][rows], kind="stable")[: tuning.carries]]
        if carrier and len(rows):
            motion = self._motion
            columns = records["id"], records["held_xy"], motion.xy, motion.size
            wanted = [Missed(*(column[row] for column in columns)) for row in rows]
            places, cosines = carrier.search(scene.picture, wanted)
            # A match on a head that was found is that head's.
            apart = np.linalg.norm(places[:, None] - scene.heads.xy, axis=2) > scene.heads.size / 2
            sure = (cosines >= tuning.carry_likeness) & apart.all(1)
            self._hold(rows[sure], places[sure], motion.size[rows[sure]])
        held = records[missed & (records["held_s"] == self._now_s)]
        carried = dict(zip(held["id"].tolist(), held["held_xy"], strict=True))
        if carrier:
            carrier.end_frame(scene.picture, carried)
        return carried

    def _hold(self, rows: Indices, xy: Floats, size: Floats) -> None:
        if len(rows):
            self._motion = self._motion.correct(rows, xy, size)
            self._records["held_s"][rows], self._records["held_xy"][rows] = self._now_s, xy

    def _keep(self, which: NDArray[np.bool_]) -> None:
        self._motion, self._records = self._motion.select(which), self._records[which]

    def _sightings(self, which: NDArray[np.bool_]) -> list[Sighting]:
        records = self._records[which]
        columns = records["id"].tolist(), records["held_xy"], self._motion.size[which]
        return list(map(Sighting, *columns, records["seen_s"].tolist()))
