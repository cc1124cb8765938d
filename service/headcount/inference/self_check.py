"""Checks a back end on the bundled reference clip, against what its model folder stores."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np

from headcount.bundled import REFERENCE_CLIP
from headcount.inference.backend import Backend, Picture
from headcount_models.data.labels import read_rgb
from headcount_models.errors import HeadcountError
from headcount_models.folder import REFERENCE, replacing
from headcount_models.gnanet.config import CLIP_FRAMES
from headcount_models.gnanet.counting import MIN_SCORE
from headcount_models.gnanet.peaks import Heads
from headcount_models.metrics.points import within_radius

# int8 is calibrated for the model's own scenes, so on this clip the two forms may rightly differ.
Form = Literal["checkpoint", "graphs"]

_FORMAT_VERSION = 1
_CLEAR_SCORE = 0.4
_MAX_SCORE_GAP = 0.25
_MIN_RADIUS_PX = 3.0
_MAX_UNMATCHED_SHARE = 0.2


def reference_clip() -> list[Picture]:
    return np.split(read_rgb(REFERENCE_CLIP), CLIP_FRAMES)


def reference_heads(backend: Backend[Any]) -> Heads:
    clip = reference_clip()
    height, width = clip[1].shape[:2]
    return backend.locate([backend.encode(each) for each in clip], (width, height), MIN_SCORE)


def store_reference(folder: Path, backends: Mapping[Form, Backend[Any]]) -> None:
    stored: dict[str, object] = {"format": _FORMAT_VERSION}
    for form, backend in backends.items():
        heads = reference_heads(backend)
        stored[form] = np.column_stack([heads.xy, heads.score, heads.size]).round(3).tolist()
    with replacing(folder / REFERENCE) as path:
        path.write_text(json.dumps(stored) + "\n")


def stored_reference(folder: Path, form: Form) -> Heads:
    path, cure = folder / REFERENCE, "run `headcount export` on the folder"
    if not path.is_file():
        raise HeadcountError(f"{folder}: has no {REFERENCE}; {cure}")
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] != _FORMAT_VERSION:
            raise HeadcountError(f"{path}: was written by a later release; upgrade headcount")
        rows = np.array(stored[form], float).reshape(-1, 4)
    except (ValueError, KeyError, TypeError) as error:
        raise HeadcountError(f"{path}: is damaged; {cure}") from error
    return Heads(rows[:, :2], rows[:, 2], rows[:, 3])


def check(expected: Heads, results: Iterable[Heads]) -> None:
    """Refuse results that lack the clear heads expected, or have clear heads of their own."""
    radii = np.fmax(expected.size / 2, _MIN_RADIUS_PX)
    for found in results:
        alike = within_radius(found.xy, expected.xy, radii).toarray()
        alike &= abs(found.score[:, None] - expected.score) <= _MAX_SCORE_GAP
        matched = np.concatenate(
            [
                alike[found.score > _CLEAR_SCORE].any(1),
                alike.T[expected.score > _CLEAR_SCORE].any(1),
            ]
        )
        unmatched = np.count_nonzero(~matched)
        if unmatched > max(_MAX_UNMATCHED_SHARE * len(matched), 1):
            raise HeadcountError(
                f"it disagrees with {REFERENCE} on {unmatched} of {len(matched)} heads of the "
                "reference clip; run `headcount export` again, or take another back end"
            )
