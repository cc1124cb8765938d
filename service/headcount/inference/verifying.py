"""Asks the verifier about GNANet's doubtful peaks, and remembers its verdicts from frame to frame.

The verifier sees a peak with the body below it, through far stronger features than GNANet has. A
look costs as much as a tenth of a picture, so a source may only ask now and then.
"""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from scipy.special import expit, logit

from headcount.bundled import VERIFIER
from headcount.records import joined
from headcount.stages import timed
from headcount_export.onnx_runner import OnnxEmbedder
from headcount_models.folder import Manifest
from headcount_models.gnanet.counting import SURE_SCORE
from headcount_models.gnanet.peaks import Peaks
from headcount_models.patches import Embed, Picture
from headcount_models.verifier import patches_of

# So many looks can be saved up, and so many are added each second.
_MOST_LOOKS, _LOOKS_PER_S = 24.0, 1.0
# A look most often decides at these log-odds, in which an earlier verdict weighs so much.
_DOUBT, _EARLIER_WEIGHT = 0.7, 0.4
# A peak gets a look if it lies this near to them, and each saved look reaches further.
_REACH, _REACH_PER_LOOK = 1.0, 0.25
# Among more sure heads than the first, verdicts count ever less, as mistakes there cancel out.
_CROWD = 12, 20
# The same holds for a head over this share of the picture's shorter side, as under a low camera.
# The patch then shows little of the body, and less of the head than GNANet has seen.
_LARGE = 0.1, 0.2
# In head sizes: how far a peak goes in a frame, how far a still one wanders, and how near to a
# stronger peak the verifier would take that one's head for its own.
_STEP, _WANDER, _BESIDE = 2.0, 0.4, 0.9
# A peak whose log-odds have changed by this much may be something else now.
_CHANGE = 1.5
# How long a verdict stands before the next look: on a peak that has changed, and on any other.
_CHANGED_S, _STILL_S = 0.5, 30.0
# A verdict is dropped if its peak is gone, or has changed with no new look, for this long.
_FORGOTTEN_S = 2.0
_MOST_PEAKS = 64

# Places and sizes are shares of the picture's width. `shift` is added to the peak's log-odds, and
# `held_s` is when the peak was last as the verifier saw it.
_VERDICT = np.dtype(
    [
        ("xy", float, 2),
        ("size", float),
        ("shift", float),
        ("asked_xy", float, 2),
        ("asked_odds", float),
        ("asked_s", float),
        ("held_s", float),
    ]
)


class Verdicts(NamedTuple):
    """A source's verdicts at a time, and the looks that it has saved up."""

    rows: NDArray[np.void] = np.empty(0, _VERDICT)
    looks: float = _MOST_LOOKS
    at_s: float = 0.0


def verifier_of(manifest: Manifest) -> Embed | None:
    return _loaded() if manifest.verified else None


@cache
def _loaded() -> Embed:
    """It runs on the CPU with every back end, as its patches are few and small."""
    return OnnxEmbedder(VERIFIER, threads=1)


def verified(
    verifier: Embed, peaks: Peaks, picture: Picture, before: Verdicts, now_s: float = 0.0
) -> tuple[Peaks, Verdicts]:
    """Give the peaks with their new scores, strongest first, and what to pass in next time."""
    looks = min(before.looks + _LOOKS_PER_S * max(now_s - before.at_s, 0), _MOST_LOOKS)
    weights = np.interp(peaks.size / min(picture.shape[:2]), _LARGE, (1, 0))
    weights *= np.interp(np.count_nonzero(peaks.score > SURE_SCORE), _CROWD, (1, 0))
    known = before.rows[abs(now_s - before.rows["held_s"]) < _FORGOTTEN_S]
    if not weights.any():
        return peaks, Verdicts(known, looks, now_s)

    judged = np.flatnonzero(_apart(peaks) & (weights[:_MOST_PEAKS] > 0))
    some, width = peaks.select(judged), picture.shape[1]
    rows, unseen = _followed(known, some.xy / width, some.size / width)
    odds = logit(some.score.clip(1e-6, 1 - 1e-6))
    moved = np.hypot(*(rows["xy"] - rows["asked_xy"]).T) > _WANDER * rows["size"]
    changed = moved | (abs(odds - rows["asked_odds"]) > _CHANGE)
    # Where both agree on a head, there is nothing more to learn.
    changed &= (rows["shift"] <= 0) | (some.score <= SURE_SCORE)
    rows["held_s"][~changed] = now_s
    due = now_s - rows["asked_s"] > np.where(changed, _CHANGED_S, _STILL_S)
    clearness = abs(odds + _EARLIER_WEIGHT * rows["shift"] - _DOUBT)
    due &= clearness < _REACH + _REACH_PER_LOOK * looks
    order = np.argsort(clearness, kind="stable")
    asked = order[due[order]][: int(looks)]
    if len(asked):
        with timed("verifier"):
            # Alone, a patch is rounded to int8 the same way whatever else is asked.
            patches = patches_of(picture, some.select(asked))
            rows["shift"][asked] = [verifier(patch[None])[0] for patch in patches]
        rows["asked_xy"][asked], rows["asked_odds"][asked] = rows["xy"][asked], odds[asked]
        rows["asked_s"][asked] = rows["held_s"][asked] = now_s

    score = peaks.score.copy()
    score[judged] = expit(odds + weights[judged] * rows["shift"])
    peaks = replace(peaks, score=score).strongest_first()
    kept = joined(rows[np.isfinite(rows["asked_s"])], unseen)
    return peaks, Verdicts(kept, looks - len(asked), now_s)


def _apart(peaks: Peaks) -> NDArray[np.bool_]:
    """Of the strongest peaks, mark those that are not beside a stronger one."""
    xy, size = peaks.xy[:_MOST_PEAKS], peaks.size[:_MOST_PEAKS]
    return np.asarray(~np.triu(cdist(xy, xy) < _BESIDE * size[:, None], 1).any(0))


def _followed(
    known: NDArray[np.void], xy: NDArray[np.float64], size: NDArray[np.float64]
) -> tuple[NDArray[np.void], NDArray[np.void]]:
    """Give a row for each peak, with the verdict on it if there is one, and the other verdicts."""
    growth = np.log2(size[:, None] / known["size"])
    gain = (1 - np.hypot(cdist(xy, known["xy"]) / known["size"] / _STEP, growth)).clip(0) ** 2
    own, theirs = linear_sum_assignment(gain, maximize=True)
    own, theirs = (each[gain[own, theirs] > 0] for each in (own, theirs))
    rows = np.zeros(len(xy), _VERDICT)
    rows["asked_s"] = -np.inf
    rows[own] = known[theirs]
    rows["xy"], rows["size"] = xy, size
    return rows, np.delete(known, theirs)
