"""Asks the models who is in a frame: its heads, and where wanted its crowd."""

from collections.abc import Sequence

import numpy as np

from headcount.analytics.crowd import Crowd, is_dense
from headcount.analytics.geometry import unmasked
from headcount.inference.backend import Model
from headcount.ingest.frames import Frame
from headcount.settings.camera import AnalysisSettings
from headcount.stages import timed
from headcount.tracking.tracker import Scene
from headcount_models.gnanet.counting import MIN_SCORE, likely_count
from headcount_models.gnanet.peaks import Heads
from headcount_models.macn.density import density_map


def find(model: Model, settings: AnalysisSettings, frame: Frame, clip: Sequence[object]) -> Scene:
    """Give the heads and weak peaks of an encoded clip, in the pixels that the model saw."""
    height, width = frame.picture.shape[:2]
    peaks = model.backend.locate(clip, (width, height), MIN_SCORE)
    if settings.masks:
        places = frame.displayed(peaks.xy) / frame.source.display.size
        peaks = peaks.select(unmasked(settings.masks, places))
    if settings.threshold:
        strong = peaks.score >= settings.threshold
    else:
        strong = np.arange(len(peaks)) < likely_count(peaks, model.threshold)
    return Scene(frame.picture, peaks.select(strong), peaks.select(~strong), frame.source.pts_s)


def find_crowd(
    model: Model, settings: AnalysisSettings, frame: Frame, heads: Heads, *, was_dense: bool = False
) -> Crowd | None:
    """Give the crowd in displayed pixels, if density is to count. `heads` are from `find`."""
    counter = settings.counter
    if counter == "points" or (counter == "auto" and not is_dense(heads, was_dense)):
        return None
    with timed("density"):
        density = density_map(model.macn.embed, frame.picture)
    rows, columns = density.nonzero()
    cells = frame.displayed((np.column_stack([columns, rows]) + 0.5) * model.macn.config.stride_px)
    kept = unmasked(settings.masks, cells / frame.source.display.size)
    return Crowd(cells[kept], density[rows, columns][kept].astype(float), displayed(frame, heads))


def displayed(frame: Frame, heads: Heads) -> Heads:
    return Heads(frame.displayed(heads.xy), heads.score, heads.size * (sum(frame.scale) / 2))
