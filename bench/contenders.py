"""Trackers that give a clip's heads their ids, each with its settings and the values to search.

All get the same heads, and are scored on those alone. ByteTrack also gets the weak peaks.
"""

import itertools
from dataclasses import asdict

import numpy as np

from headcount.tracking.appearance import BodyCrops
from headcount.tracking.carrying import Carrier
from headcount.tracking.config import TrackerConfig
from headcount.tracking.tracker import Tracker


class Headcount:
    settings = asdict(TrackerConfig())
    space = {
        "jitter": (0.18, 0.25, 0.35, 0.5, 0.65),
        "first_speed": (3.5, 5.0, 6.0, 7.5, 9.0),
        "swerve": (0.15, 0.3, 0.5),
        "moving_evidence": (1.0, 1.3, 1.6, 2.0),
        "travel": (1.0, 1.2, 1.5, 2.0),
        "best_score": (0.3, 0.4, 0.5, 0.6),
        "body_reach": (1.0, 1.5, 2.0),
        "backtrack_s": (0.0, 0.1, 0.2),
        "start_score": (0.12, 0.2, 0.3, 0.4),
        "new_lifetime_s": (0.3, 0.5, 0.7),
        "stray": (0.5, 1.0, 1.5),
        "resume_reach": (0.7, 1.0, 1.5),
        "drift": (0.7, 1.2, 1.8, 2.5, 3.5),
        "unmatched_cost": (3.3, 4.0, 4.5, 5.0, 6.0, 7.0),
        "evidence": (1.6, 2.1, 2.5, 3.0),
        "lifetime_s": (0.7, 1.1, 1.5, 2.1),
        "return_s": (4.0, 8.0, 15.0),
        "weak_score": (0.05, 0.1, 0.15, 0.3),
        "carry_similarity": (0.6, 0.7, 0.8, 0.9),
        "doubt": (0.5, 1.0, 2.0, 4.0),
        "even_similarity": (0.35, 0.45, 0.55, 0.65),
        "appearance_weight": (4.0, 8.0, 15.0, 25.0),
        "return_similarity": (0.3, 0.4, 0.5, 0.6),
    }

    def __init__(self, reid=None, acsiam=None):
        self.reid, self.acsiam = reid, acsiam

    def __call__(self, scenes, **settings):
        """Only the detector's own heads get ids, as those are what the others are given."""
        pairs = zip(scenes, self.tracked(scenes, **settings), strict=True)
        return [found.select(np.flatnonzero(scene.found.counted)).ids for scene, found in pairs]

    def tracked(self, scenes, **settings):
        tracker, reid = Tracker(itertools.count(1), TrackerConfig(**settings)), self.reid
        carrier = self.acsiam and Carrier(self.acsiam.embed, self.acsiam.config)
        for scene in scenes:
            budget = tracker.config.max_embeddings
            bodies = reid and BodyCrops(
                reid.embed, reid.config.size, scene.picture, scene.found, budget
            )
            yield tracker.update(*scene[:3], bodies, carrier, scene.low_score)


class Norfair:
    """On points, with distances in head sizes."""

    settings = {"reach": 2.0, "patience": 12, "delay": 2, "noise": 1.0, "drift": 0.3, "speed": 5.0}
    space = {
        "reach": (1.0, 1.5, 2.0, 2.5, 3.0, 4.0),
        "patience": (4, 6, 8, 12, 20),
        "delay": (0, 1, 2, 3),
        "noise": (0.5, 1.0, 4.0, 10.0),
        "drift": (0.03, 0.1, 0.3, 1.0),
        "speed": (1.0, 5.0, 20.0),
    }

    def __call__(self, scenes, reach, patience, delay, noise, drift, speed):
        from norfair import Detection, OptimizedKalmanFilterFactory, Tracker
        from norfair.distances import Distance

        class InHeadSizes(Distance):
            def get_distances(self, objects, candidates):
                found = np.array([each.points[0] for each in candidates])
                expected = np.reshape([each.estimate[0] for each in objects], (-1, 2))
                sizes = np.array([each.data for each in candidates])
                return np.linalg.norm(found[:, None] - expected, axis=2) / sizes[:, None]

        filters = OptimizedKalmanFilterFactory(R=noise, Q=drift, vel_variance=speed)
        tracker = Tracker("euclidean", reach, patience, delay, filter_factory=filters)
        tracker.distance_function, ids = InHeadSizes(), []
        for scene in scenes:
            heads = zip(scene.heads.xy, scene.heads.size, strict=True)
            found = [Detection(xy[None], data=size) for xy, size in heads]
            track_of = {id(each.last_detection): each.id for each in tracker.update(found)}
            ids.append([track_of.get(id(each)) for each in found])
        return ids


class ByteTrack:
    """On boxes around the heads, as heads at 5 FPS would not overlap from frame to frame."""

    settings = {"width": 4.0, "height": 3.0, "buffer": 90, "frames": 2, "iou": 0.1, "weak": 0.3}
    space = {
        "width": (2.0, 3.0, 4.0, 6.0, 8.0),
        "height": (1.5, 2.0, 3.0, 4.0, 7.0),
        "buffer": (15, 30, 60, 90),
        "frames": (1, 2, 3),
        "iou": (0.02, 0.1, 0.2, 0.3),
        "weak": (0.05, 0.15, 0.3, 1.0),
    }

    def __call__(self, scenes, width, height, buffer, frames, iou, weak):
        from supervision import Detections
        from trackers import ByteTrackTracker

        tracker, ids = ByteTrackTracker(buffer, 5, 0.7, frames, iou, 0.6), []
        for scene in scenes:
            heads, found = scene.heads, scene.found
            others = found.select(~found.counted & (found.score >= weak))
            xy, size = (
                np.concatenate([heads.xy, others.xy]),
                np.concatenate([heads.size, others.size]),
            )
            half, order = size[:, None] * (width, height) / 2, np.arange(len(xy))
            confidence = np.where(order < len(heads), 0.9, 0.3)
            boxes = Detections(
                np.hstack([xy - half, xy + half]), confidence=confidence, class_id=order
            )
            tracked = tracker.update(boxes)
            track_of = dict(zip(tracked.class_id, tracked.tracker_id, strict=True))
            ids.append(
                [track_of[n] if track_of.get(n, -1) >= 0 else None for n in range(len(heads))]
            )
        return ids
