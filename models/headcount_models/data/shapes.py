"""Turns the shapes drawn in a labelling tool into heads."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from headcount_models.data.labels import FrameRef, Labels

HEAD, _IGNORE = "head", "ignore"


class Shape(NamedTuple):
    """A box, or a point if it has no area."""

    label: str
    left: float
    top: float
    right: float
    bottom: float


def heads_of(frames: Mapping[FrameRef, Sequence[Shape]]) -> dict[FrameRef, Labels]:
    """Take the shapes labelled `head`, or all if there is one label. `ignore` marks a region."""
    names = {_name(shape) for shapes in frames.values() for shape in shapes} - {_IGNORE}
    if HEAD not in names and len(names) > 1:
        listed = ", ".join(map(repr, sorted(names)[:8]))
        raise ValueError(f"has the labels {listed}; name the one for heads `{HEAD}`")
    wanted = HEAD if HEAD in names else next(iter(names), HEAD)

    def labels(shapes: Sequence[Shape]) -> Labels:
        heads, ignore = (
            np.reshape([shape[1:] for shape in shapes if _name(shape) == name], (-1, 4))
            for name in (wanted, _IGNORE)
        )
        size = np.sqrt(abs((heads[:, 2:] - heads[:, :2]).prod(1)))
        return Labels((heads[:, :2] + heads[:, 2:]) / 2, np.where(size > 0, size, np.nan), ignore)

    return {ref: labels(shapes) for ref, shapes in frames.items()}


def _name(shape: Shape) -> str:
    return shape.label.strip().casefold()
