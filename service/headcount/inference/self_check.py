"""Checks a back end on the bundled reference clip, against what its model folder stores."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from headcount.bundled import REFERENCE_CLIP
from headcount.inference.backend import Backend, HostBackend
from headcount_models.data.labels import read_rgb
from headcount_models.errors import HeadcountError
from headcount_models.folder import REFERENCE, EmbedderManifest, replacing
from headcount_models.gnanet.config import CLIP_FRAMES, PAD_TO_PX
from headcount_models.gnanet.counting import MIN_SCORE
from headcount_models.gnanet.inputs import pad
from headcount_models.gnanet.peaks import Heads
from headcount_models.metrics.points import within_radius
from headcount_models.patches import Embed, Picture, resized, similarity

# int8 is calibrated for the model's own scenes, so on this clip the two forms may rightly differ.
Form = Literal["checkpoint", "graphs"]

_FORMAT_VERSION = 1
_CLEAR_SCORE = 0.4
_MAX_SCORE_GAP = 0.25
_MIN_RADIUS_PX = 3.0
_MAX_UNMATCHED_SHARE = 0.2
_PATCHES = 2
_MIN_SIMILARITY = 0.95


class DisagreementError(HeadcountError):
    """A back end runs, but does not give what the folder stores."""


def reference_clip() -> list[Picture]:
    return np.split(read_rgb(REFERENCE_CLIP), CLIP_FRAMES)


def reference_heads(backend: Backend[Any]) -> Heads:
    clip = reference_clip()
    height, width = clip[1].shape[:2]
    return backend.locate([backend.encode(each) for each in clip], (width, height), MIN_SCORE)


def reference_heads_by_cell(backend: HostBackend[Any]) -> Heads:
    clip = reference_clip()
    every = np.ones(np.floor_divide(pad(clip[1]).shape[:2], PAD_TO_PX), bool)
    features = [backend.encode_cells(pad(each), every, None) for each in clip]
    return backend.locate_cells(features, (clip[1].shape[1], len(clip[1])), MIN_SCORE)


def reference_features(folder: Path, embed: Embed) -> NDArray[np.float32]:
    """Give an embedder's features of two patches. Its other sizes run too, to be compiled."""
    picture = reference_clip()[1]
    features = [
        embed(np.stack([resized(half, size) for half in np.array_split(picture, 2, 1)]))
        for size in EmbedderManifest.read(folder).config.input_sizes
    ]
    return features[0].reshape(_PATCHES, -1)


def store_reference(folder: Path, backends: Mapping[Form, Backend[Any]]) -> None:
    found = {form: reference_heads(backend) for form, backend in backends.items()}
    _store(folder, {form: np.column_stack([h.xy, h.score, h.size]) for form, h in found.items()})


def store_features(folder: Path, embedders: Mapping[Form, Embed]) -> None:
    _store(folder, {form: reference_features(folder, embed) for form, embed in embedders.items()})


def stored_reference(folder: Path, form: Form) -> Heads:
    rows = _stored(folder, form, (-1, 4))
    return Heads(rows[:, :2], rows[:, 2], rows[:, 3])


def stored_features(folder: Path, form: Form) -> NDArray[np.float64]:
    return _stored(folder, form, (_PATCHES, -1))


def _store(folder: Path, tables: Mapping[Form, NDArray[np.floating]]) -> None:
    stored = {form: table.astype(float).round(3).tolist() for form, table in tables.items()}
    with replacing(folder / REFERENCE) as path:
        path.write_text(json.dumps({"format": _FORMAT_VERSION, **stored}) + "\n")


def _stored(folder: Path, form: Form, shape: tuple[int, int]) -> NDArray[np.float64]:
    path, cure = folder / REFERENCE, "run `headcount export` on the folder"
    if not path.is_file():
        raise HeadcountError(f"{folder}: has no {REFERENCE}; {cure}")
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] != _FORMAT_VERSION:
            raise HeadcountError(f"{path}: was written by a later release; upgrade headcount")
        return np.array(stored[form], float).reshape(shape)
    except (ValueError, KeyError, TypeError) as error:
        raise HeadcountError(f"{path}: is damaged; {cure}") from error


def check_features(expected: NDArray[np.floating], found: NDArray[np.float32]) -> None:
    if expected.shape != found.shape or not similarity(expected, found).min() >= _MIN_SIMILARITY:
        raise DisagreementError(
            f"its features disagree with {REFERENCE}; run `headcount export` again, or take "
            "another back end"
        )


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
            raise DisagreementError(
                f"it disagrees with {REFERENCE} on {unmatched} of {len(matched)} heads of the "
                "reference clip; run `headcount export` again, or take another back end"
            )
