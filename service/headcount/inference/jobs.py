"""The models' share of a frame. It touches no source's state, so any thread may do it."""

from typing import NamedTuple

from headcount.analytics.crowd import Crowd
from headcount.detections import Detections
from headcount.inference.backend import Model
from headcount.inference.detecting import detect, detect_crowd
from headcount.ingest.frames import Frame
from headcount.settings.camera import AnalysisSettings


class Pending(NamedTuple):
    """An encoded frame that waits for its successor, with the features of the one before it."""

    frame: Frame
    before: object
    features: object


class Job(NamedTuple):
    """Encode `frame`, and find the people in `pending`. Either may be missing.

    Attributes:
        features: Those of `frame`, if it shows nothing new and so needs no encoding.
        was_dense: Whether density counted the frame before.
        adjoins: Whether `frame` belongs to the clip of `pending`.
    """

    settings: AnalysisSettings
    pending: Pending | None
    frame: Frame | None
    features: object
    was_dense: bool
    adjoins: bool = False


class Inferred(NamedTuple):
    """The features of a job's new frame, and what its waiting frame shows."""

    features: object
    found: Detections | None = None
    crowd: Crowd | None = None


def infer(model: Model, job: Job) -> Inferred:
    features, pending = job.features, job.pending
    if job.frame and features is None:
        features = model.backend.encode(job.frame.picture)
    if not pending:
        return Inferred(features)
    clip = pending.before, pending.features, features if job.adjoins else pending.features
    found = detect(model, job.settings, pending.frame, clip)
    crowd = detect_crowd(model, job.settings, pending.frame, found, was_dense=job.was_dense)
    return Inferred(features, found, crowd)
