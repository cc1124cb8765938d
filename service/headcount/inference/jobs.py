"""The networks' work on a frame. Any thread may do it, and may do it again after a failure."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from headcount.analytics.crowd import Crowd
from headcount.detections import Detections
from headcount.inference.backend import Model
from headcount.inference.detecting import detect_crowd, detections_at, heads_in_still, outside_masks
from headcount.inference.economy.plans import Plan, Window
from headcount.inference.economy.views import View
from headcount.inference.verifying import Verdicts, verified
from headcount.ingest.frames import Frame
from headcount.settings.camera import AnalysisSettings
from headcount_models.gnanet.counting import MIN_SCORE
from headcount_models.gnanet.peaks import Peaks


class Pending(NamedTuple):
    """An encoded frame that waits for its successor, with the features of the one before it.

    With economy it has a `view`.
    """

    frame: Frame
    before: Any
    features: Any
    view: View | None = None


class Inferred(NamedTuple):
    """The features of a job's new frame, and what its waiting frame shows."""

    features: object
    found: Detections | None = None
    crowd: Crowd | None = None
    at_full_size: Detections | None = None
    verdicts: Verdicts = Verdicts()
    peaks: Peaks | None = None


class Job(NamedTuple):
    """Encode `frame`, and find the people in `pending`. Either may be missing.

    Attributes:
        last: What the frame before `pending` showed.
        adjoins: Whether `frame` belongs to the clip of `pending`.
        plan: With economy, what to encode in the place of the whole frame.
        window: The part of `pending` to search in full size too, as its view is reduced.
    """

    settings: AnalysisSettings
    pending: Pending | None
    frame: Frame | None
    last: Inferred
    adjoins: bool = False
    plan: Plan | None = None
    window: Window | None = None

    def clip(self, features: object) -> tuple[object, ...]:
        """Give the clip of `pending`, from the `features` of `frame`."""
        assert self.pending
        _, before, centre, _ = self.pending
        return before, centre, features if self.adjoins else centre


def infer(model: Model, job: Job) -> Inferred:
    backend: Any = model.backend
    features: Any = None
    pending, plan = job.pending, job.plan
    if plan:
        features = backend.encode_cells(plan.view.picture, plan.view.chosen, plan.features)
    elif job.frame:
        features = backend.encode(job.frame.picture)
    if not pending:
        return Inferred(features)
    size, view = pending.frame.picture.shape[1::-1], pending.view
    if view and job.last.peaks is not None and not view.chosen.any():
        peaks = job.last.peaks
    elif view:
        peaks = backend.locate_cells(job.clip(features), view.size, MIN_SCORE, view.one_draw)
        peaks = peaks.scaled(np.divide(size, view.size))
    else:
        peaks = backend.locate(job.clip(features), size, MIN_SCORE)
    return concluded(model, job, features, peaks)


def concluded(model: Model, job: Job, features: object, located: Peaks) -> Inferred:
    """Finish a job from the peaks of its waiting frame."""
    assert job.pending
    frame, settings, verdicts = job.pending.frame, job.settings, job.last.verdicts
    peaks = outside_masks(settings, frame, located)
    if model.verifier:
        peaks, verdicts = verified(
            model.verifier, peaks, frame.picture, verdicts, frame.source.pts_s
        )
    found, at_full_size = detections_at(model, settings, peaks), None
    if job.window:
        corner = frame.to_display(np.array([each.start or 0 for each in job.window[::-1]]))
        part = replace(frame, picture=frame.picture[job.window], origin=tuple(corner))
        at_full_size = heads_in_still(model, settings, part)
    crowd = detect_crowd(model, settings, frame, found, was_dense=job.last.crowd is not None)
    return Inferred(features, found, crowd, at_full_size, verdicts, located)
