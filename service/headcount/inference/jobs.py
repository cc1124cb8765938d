"""The networks' work on a frame. Any thread may do it, and may do it again after a failure."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from headcount.analytics.crowd import Crowd
from headcount.detections import Detections
from headcount.inference.backend import Model
from headcount.inference.detecting import detect, detect_crowd, detections_at
from headcount.inference.economy.plans import Plan, Window
from headcount.inference.economy.views import View
from headcount.ingest.frames import Frame
from headcount.settings.camera import AnalysisSettings
from headcount_models.gnanet.counting import MIN_SCORE


class Pending(NamedTuple):
    """An encoded frame that waits for its successor, with the features of the one before it.

    With economy it has a `view`.
    """

    frame: Frame
    before: Any
    features: Any
    view: View | None = None


class Job(NamedTuple):
    """Encode `frame`, and find the people in `pending`. Either may be missing.

    Attributes:
        was_dense: Whether density counted the frame before.
        adjoins: Whether `frame` belongs to the clip of `pending`.
        plan: With economy, what to encode in the place of the whole frame.
        window: The part of `pending` to search in full size too, as its view is reduced.
    """

    settings: AnalysisSettings
    pending: Pending | None
    frame: Frame | None
    was_dense: bool
    adjoins: bool = False
    plan: Plan | None = None
    window: Window | None = None


class Inferred(NamedTuple):
    """The features of a job's new frame, and what its waiting frame shows."""

    features: object
    found: Detections | None = None
    crowd: Crowd | None = None
    at_full_size: Detections | None = None


def infer(model: Model, job: Job) -> Inferred:
    backend: Any = model.backend
    features: Any = None
    pending, settings, plan = job.pending, job.settings, job.plan
    if plan:
        features = backend.encode_cells(plan.view.picture, plan.view.chosen, plan.features)
    elif job.frame:
        features = backend.encode(job.frame.picture)
    if not pending:
        return Inferred(features)
    frame, at_full_size = pending.frame, None
    clip = pending.before, pending.features, features if job.adjoins else pending.features
    if pending.view:
        peaks = backend.locate_cells(clip, pending.view.size, MIN_SCORE, pending.view.one_draw)
        scale = np.divide(frame.picture.shape[1::-1], pending.view.size)
        reduced = replace(frame, scale=tuple(scale * frame.scale))
        found = detections_at(model, settings, reduced, peaks).placed(0, scale)
    else:
        found = detect(model, settings, frame, clip)
    if job.window:
        corner = frame.to_display(np.array([each.start or 0 for each in job.window[::-1]]))
        part = replace(frame, picture=frame.picture[job.window], origin=tuple(corner))
        at_full_size = detect(model, settings, part, [backend.encode(part.picture)] * 3).heads
    crowd = detect_crowd(model, settings, frame, found, was_dense=job.was_dense)
    return Inferred(features, found, crowd, at_full_size)
