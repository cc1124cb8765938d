"""The models' share of a frame. It touches no source's state, so any thread may do it."""

from typing import Any, NamedTuple

import numpy as np

from headcount.analytics.crowd import Crowd
from headcount.detections import Detections
from headcount.inference.backend import HostBackend, Model
from headcount.inference.detecting import detect, detect_crowd, detections_at
from headcount.inference.economy.parts import encode_view, locate_in_view, moved
from headcount.inference.economy.views import View
from headcount.ingest.frames import Frame
from headcount.settings.camera import AnalysisSettings
from headcount_models.gnanet.peaks import Peaks


class Pending(NamedTuple):
    """An encoded frame that waits for its successor, with the features of the one before it.

    With economy it has a `view`, and the `peaks` that were found in the view before.
    """

    frame: Frame
    before: Any
    features: Any
    view: View | None = None
    peaks: Peaks | None = None


class Job(NamedTuple):
    """Encode `frame`, and find the people in `pending`. Either may be missing.

    Attributes:
        was_dense: Whether density counted the frame before.
        adjoins: Whether `frame` belongs to the clip of `pending`.
        view: With economy, what to encode in the place of the whole frame.
        full_size: Whether to look at `pending` at full size too, as its view is reduced.
    """

    settings: AnalysisSettings
    pending: Pending | None
    frame: Frame | None
    was_dense: bool
    adjoins: bool = False
    view: View | None = None
    full_size: bool = False


class Inferred(NamedTuple):
    """The features of a job's new frame, and what its waiting frame shows."""

    features: object
    found: Detections | None = None
    crowd: Crowd | None = None
    peaks: Peaks | None = None
    at_full_size: Detections | None = None


def can_economise(model: Model) -> bool:
    """A GPU gains more from whole pictures in batches."""
    return model.device == "cpu" and isinstance(model.backend, HostBackend)


def infer(model: Model, job: Job) -> Inferred:
    backend: Any = model.backend
    features: Any = None
    pending, settings = job.pending, job.settings
    if job.view:
        features = encode_view(backend, job.view, pending.features if pending else None)
    elif job.frame:
        features = backend.encode(job.frame.picture)
    if not pending:
        return Inferred(features)
    frame, peaks, at_full_size = pending.frame, None, None
    clip = pending.before, pending.features, features if job.adjoins else pending.features
    if pending.view:
        peaks = locate_in_view(backend, pending.view, clip, pending.peaks)
        scale = np.divide(frame.picture.shape[1::-1], pending.view.size)
        found = detections_at(model, settings, frame, moved(peaks, 0.0, scale))
    else:
        found = detect(model, settings, frame, clip)
    if job.full_size:
        at_full_size = detect(model, settings, frame, [backend.encode(frame.picture)] * 3)
    crowd = detect_crowd(model, settings, frame, found, was_dense=job.was_dense)
    return Inferred(features, found, crowd, peaks, at_full_size)
