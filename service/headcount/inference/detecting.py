"""Asks the models who is in a frame: its heads, and where wanted its crowd."""

import numpy as np

from headcount.analytics.crowd import Crowd, is_dense
from headcount.analytics.geometry import unmasked
from headcount.detections import Detections
from headcount.inference.backend import Model
from headcount.ingest.frames import Frame
from headcount.settings.camera import AnalysisSettings
from headcount.stages import timed
from headcount_models.gnanet.counting import MIN_SCORE, likely_count
from headcount_models.gnanet.peaks import Peaks
from headcount_models.macn.density import density_map


def heads_in_still(model: Model, settings: AnalysisSettings, frame: Frame) -> Detections:
    """Give the heads that GNANet alone finds in one frame."""
    clip, (height, width, _) = [model.backend.encode(frame.picture)] * 3, frame.picture.shape
    peaks = model.backend.locate(clip, (width, height), MIN_SCORE)
    return detections_at(model, settings, outside_masks(settings, frame, peaks)).heads


def outside_masks(settings: AnalysisSettings, frame: Frame, peaks: Peaks) -> Peaks:
    if not settings.masks:
        return peaks
    places = frame.to_display(peaks.xy) / frame.source.display.size
    return peaks.select(unmasked(settings.masks, places))


def detections_at(model: Model, settings: AnalysisSettings, peaks: Peaks) -> Detections:
    """Decide which of the peaks count."""
    if settings.threshold:
        counted = peaks.score >= settings.threshold
    else:
        counted = np.arange(len(peaks)) < likely_count(peaks, model.threshold, model.easing)
    return Detections.of(peaks, counted, peaks.foot)


def detect_crowd(
    model: Model,
    settings: AnalysisSettings,
    frame: Frame,
    found: Detections,
    *,
    was_dense: bool = False,
) -> Crowd | None:
    """Give the crowd in displayed pixels, if density is to count."""
    counter, heads = settings.counter, found.heads
    if counter == "points" or (counter == "auto" and not is_dense(heads, was_dense)):
        return None
    with timed("density"):
        density = density_map(model.macn.embed, frame.picture)
    rows, columns = density.nonzero()
    cells = frame.to_display((np.column_stack([columns, rows]) + 0.5) * model.macn.config.stride_px)
    kept = unmasked(settings.masks, cells / frame.source.display.size)
    people = density[rows, columns][kept].astype(float)
    return Crowd(cells[kept], people, heads.placed(frame.origin, frame.scale))
