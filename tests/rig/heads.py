"""Compares the heads that back ends find in the bundled sample."""

from headcount_models.gnanet.counting import MIN_SCORE, likely_heads
from headcount_models.metrics.points import Score, within_radius
from tests.rig import media


def sample_clips(crop=(slice(None), slice(None))):
    frames = media.sample_frames(185)
    return [[frames[at + step][crop] for step in (-2, 0, 2)] for at in (60, 120, 180)]


def peaks(backend, clip):
    height, width = clip[1].shape[:2]
    return backend.locate([backend.encode(each) for each in clip], (width, height), MIN_SCORE)


def agreement(backend, reference, clips, threshold):
    """Score one back end's heads against another's, within 2 px."""
    score = Score()
    for clip in clips:
        found, wanted = (
            likely_heads(peaks(each, clip), threshold) for each in (backend, reference)
        )
        score = score.add(within_radius(found.xy, wanted.xy, 2))
    assert score.labelled >= 10
    return score.f1
