"""Gives heads ids that last from frame to frame: by motion first, and by appearance in doubt."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from headcount.detections import Detections
from headcount.records import joined
from headcount.tracking.appearance import Appearances, BodyCrops, in_the_clear
from headcount.tracking.assignment import NOBODY, Candidates, Indices
from headcount.tracking.carrying import Carrier, Missed
from headcount.tracking.config import TrackerConfig
from headcount.tracking.lost import SIGHTING, find_returns, remembered
from headcount.tracking.table import Mask, TrackTable
from headcount_models.gnanet.peaks import Heads
from headcount_models.patches import Picture

# Each embedding of a track adds less, so the next waits this much longer, up to a limit.
_EMBED_EVERY_S, _LONGEST_WAIT_S = 0.9, 4.0
# A body that others have covered for this long is embedded all the same.
_COVERED_S = 3.0
_CLEAR_TRIES = 16
_LONG_UNSEEN_S = 0.5
_MAX_STEP_S = 1.4
# A smart codec sends few frames while little moves. For whoever is slower than this, in head sizes
# a second, a step too long for any track is taken as a short one.
_PAUSE_SPEED, _PAUSE_AS_S = 3.0, 0.5


class Tracker:
    def __init__(self, ids: Iterator[int], config: TrackerConfig | None = None) -> None:
        """`ids` gives the positive ids of new tracks."""
        self._ids, self.config = ids, config or TrackerConfig()
        self._tracks = TrackTable(self.config)
        self._lost = np.empty(0, SIGHTING)
        self.appearances = Appearances()

    def update(
        self,
        found: Detections,
        picture: Picture,
        pts_s: float,
        bodies: BodyCrops | None = None,
        carrier: Carrier | None = None,
        low_score: float | None = None,
    ) -> Detections:
        """Give `found` with its tracks, and a row more for each track that ACSiam carries.

        Without `bodies` there is no re-identification, and without `carrier` no ACSiam. A peak
        that reaches `low_score` is counted too, if its track has walked or was a sure head.
        """
        tracks = self._tracks
        self._advance(pts_s, picture)
        self._associate(found, bodies)
        if low_score is not None:
            found = tracks.with_hysteresis(found, low_score)
        tracks.add_evidence(found)
        origins = self._confirm(found, bodies)
        if bodies:
            self._learn(found, bodies)
        if carrier:
            found = self._carry(found, picture, carrier)

        shown = tracks.confirmed & (tracks.rows["row"] != NOBODY)
        rows = tracks.rows["row"][shown]
        track, still = found.track.copy(), found.still.copy()
        foot, origin = found.foot.copy(), found.origin.copy()
        track[rows], still[rows] = tracks.rows["id"][shown], tracks.still[shown]
        foot[rows], origin[rows] = found.xy[rows] + tracks.rows["to_foot"][shown], origins[shown]
        return replace(found, track=track, foot=foot, origin=origin, still=still)

    def warp(self, shift: NDArray[np.float64], scale: NDArray[np.float64]) -> None:
        """Move every track from p to `shift + p * scale`: the camera has turned, or resized."""
        self._tracks.warp(shift, scale)
        self._lost["xy"] = self._lost["xy"] * scale + shift
        self._lost["velocity"] *= scale
        self._lost["size"] *= scale.mean()

    def _advance(self, pts_s: float, picture: Picture) -> None:
        tracks, config = self._tracks, self.config
        if 1.5 * _MAX_STEP_S < pts_s - tracks.now_s <= config.resume_s:
            tracks.pause(pts_s - tracks.now_s - _PAUSE_AS_S, _PAUSE_SPEED)
        # At a low frame rate, a track must still last from one frame to the next.
        step_s = min(pts_s - tracks.now_s, _MAX_STEP_S)
        missed = tracks.rows["row"] == NOBODY
        tracks.advance(pts_s)
        # Whoever has walked out of the picture is on a new visit when they come back.
        xy, margin = tracks.motion.xy, config.exit_margin * tracks.motion.size[:, None]
        left = missed & ((xy < -margin) | (xy > margin + picture.shape[1::-1])).any(1)
        lifetime_s = np.where(tracks.confirmed, config.lifetime_s, config.new_lifetime_s)
        over = pts_s - tracks.rows["held_s"] > np.maximum(lifetime_s, 1.5 * step_s)
        if (lost := over & ~left & tracks.confirmed).any():
            self._lost = joined(self._lost, tracks.last_signs(lost))
        self._lost = remembered(self._lost, pts_s, config)
        tracks.keep(~over & ~left)
        self.appearances.keep({*tracks.rows["id"].tolist(), *self._lost["id"].tolist()})

    def _associate(self, found: Detections, bodies: BodyCrops | None) -> None:
        """Confirmed tracks choose first, so that a stray peak cannot take a person from one."""
        tracks, config = self._tracks, self.config
        confirmed, weak = tracks.confirmed, ~found.counted & (found.score >= config.weak_score)
        self._match(confirmed, found, found.counted, bodies)
        self._match(~confirmed, found, found.counted)
        self._match(confirmed & tracks.recent, found, weak)
        self._match(~confirmed, found, weak)
        new = tracks.unclaimed(found.counted | (weak & (found.score >= config.start_score)))
        tracks.leap(found, new[found.counted[new]])
        tracks.start(found, new)

    def _match(
        self, which: Mask, found: Detections, among: Mask, bodies: BodyCrops | None = None
    ) -> None:
        tracks = self._tracks
        which = which & (tracks.rows["row"] == NOBODY)
        if not which.any() or not len(free := tracks.unclaimed(among)):
            return
        motion = tracks.motion.select(which)
        candidates = Candidates.by_motion(motion, found.xy[free], found.size[free])
        candidates = Candidates(free[candidates.heads], candidates.cost)
        paired = candidates.assign(self.config.unmatched_cost)
        if bodies and self.appearances:
            paired = self._rematch(which, candidates, paired, bodies)
        tracks.hold(np.flatnonzero(which)[paired != NOBODY], found, paired[paired != NOBODY])

    def _rematch(
        self, which: Mask, candidates: Candidates, paired: Indices, bodies: BodyCrops
    ) -> Indices:
        """Weigh appearance too, where motion leaves doubt."""
        config, rows = self.config, self._tracks.rows[which]
        back = paired[(paired != NOBODY) & (self._tracks.now_s - rows["held_s"] > _LONG_UNSEEN_S)]
        bodies.take([*back.tolist(), *candidates.in_doubt(paired, config.doubt).tolist()], spare=1)
        for head, vector in bodies.vectors.items():
            for row, rank in np.argwhere((candidates.heads == head) & (candidates.cost < np.inf)):
                if known := self.appearances.get(rows["id"][row]):
                    against = config.even_similarity - known.vector @ vector
                    candidates.cost[row, rank] += config.appearance_weight * against
        return candidates.assign(config.unmatched_cost) if bodies.vectors else paired

    def _confirm(self, found: Detections, bodies: BodyCrops | None) -> NDArray[np.float64]:
        """Give each proven track the id of an absent one, or a new id. Return their origins."""
        tracks, rows = self._tracks, self._tracks.rows
        ready, origins = tracks.confirmable(found), np.full((len(rows), 2), np.nan)
        if not len(ready):
            return origins
        missed = tracks.confirmed & (rows["row"] == NOBODY)
        absent = joined(self._lost, tracks.last_signs(missed))
        similarity = np.full((len(ready), len(absent)), np.nan)
        if bodies:
            bodies.take(rows["row"][ready].tolist())
            for index, head in enumerate(rows["row"][ready].tolist()):
                if head in bodies.vectors:
                    similarity[index] = self.appearances.similarity(
                        absent["id"], bodies.vectors[head]
                    )
        returns = find_returns(tracks.first_signs(ready), absent, similarity, self.config)
        known = absent["id"][returns.absent]
        self._lost = self._lost[~np.isin(self._lost["id"], known)]
        tracks.retire(np.isin(rows["id"], known))
        rows["id"][ready[returns.new]] = known
        for index in ready[rows["id"][ready] == 0]:
            rows["id"][index] = next(self._ids)
        unseen = tracks.motion.velocity[ready] * self.config.backtrack_s
        origins[ready] = rows["born_xy"][ready] - unseen
        origins[ready[returns.new[returns.unbroken]]] = np.nan
        return origins

    def _learn(self, found: Detections, bodies: BodyCrops) -> None:
        """Spend what is left of the budget on the tracks that were embedded longest ago."""
        tracks, known, now_s = self._tracks, self.appearances, self._tracks.now_s
        seen = tracks.rows[tracks.confirmed & (tracks.rows["seen_s"] == now_s)]
        track_of = dict(zip(seen["row"].tolist(), seen["id"].tolist(), strict=True))
        ages = {
            head: now_s - known[track].taken_s if track in known else np.inf
            for head, track in track_of.items()
        }

        def is_useful(head: int) -> bool:
            return ages[head] > _COVERED_S or in_the_clear(found, head)

        def is_stale(head: int) -> bool:
            samples = known[track_of[head]].samples if track_of[head] in known else 0
            return ages[head] > min(_EMBED_EVERY_S * samples, _LONGEST_WAIT_S)

        stale = filter(is_stale, ages)
        bodies.take(filter(is_useful, sorted(stale, key=lambda head: -ages[head])[:_CLEAR_TRIES]))
        for head, vector in bodies.vectors.items():
            if head in track_of and is_useful(head):
                known.learn(track_of[head], vector, now_s)

    def _carry(self, found: Detections, picture: Picture, carrier: Carrier) -> Detections:
        """Let ACSiam look for the confirmed tracks that were held until this frame."""
        tracks, rows, config = self._tracks, self._tracks.rows, self.config
        just_missed = tracks.confirmed & tracks.recent & (rows["held_s"] == tracks.before_s)
        wanted = np.flatnonzero(just_missed)
        wanted = wanted[np.argsort(-rows["evidence"][wanted], kind="stable")[: config.max_searches]]
        if len(wanted):
            heads, sizes = found.heads, tracks.motion.size
            columns = rows["id"], rows["held_xy"], tracks.motion.xy, sizes
            missed = [Missed(*(column[index] for column in columns)) for index in wanted]
            places, cosines = carrier.search(picture, missed)
            # A match on a head that was found is that head's.
            apart = np.linalg.norm(places[:, None] - heads.xy, axis=2) > heads.size / 2
            sure = (cosines >= config.carry_similarity) & apart.all(1)
            wanted, places, first = wanted[sure], places[sure], len(found)
            carried = Heads(places, np.zeros(len(wanted)), sizes[wanted])
            found = found.join(Detections.of(carried, False, places + rows["to_foot"][wanted]))
            tracks.hold(wanted, found, np.arange(first, len(found)))
        unseen = (rows["held_s"] == tracks.now_s) & (rows["seen_s"] < tracks.now_s)
        carrier.end_frame(picture, set(rows["id"][unseen].tolist()))
        return found
