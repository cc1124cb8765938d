"""How often the teacher and a camera's model see the same heads. It is no measure of accuracy."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from headcount.evaluation.audit import f1_interval
from headcount.settings.fields import Point
from headcount.teaching.comparing import REACH_SIZES
from headcount.teaching.frames import Frame, FrameSet
from headcount_models.metrics.points import match, within_radius

_DRAWS = 1000
_MIN_REACH = 0.008


class Figures(BaseModel):
    frames: int
    both: int = Field(description="Heads that both see")
    only_teacher: int
    only_model: int
    agreement: float | None = Field(description="As F1. Null if neither saw anybody")
    interval: tuple[float, float] | None = Field(description="Of 95%")


class Difference(BaseModel):
    """Places are fractions of the picture at `teaching/frames/{number}/picture.jpg`."""

    number: int
    time: str | None
    night: bool
    only_teacher: list[Point]
    only_model: list[Point]


class Agreement(BaseModel):
    """Agreement with a model, on the frames picked for teaching, which are hard ones."""

    model: str
    day: Figures | None = Field(default=None, description="Null until such frames are labelled")
    night: Figures | None = None
    differences: list[Difference] = Field(default=[], description="The largest first")


def agreement_of(picked: FrameSet | None, model: str) -> Agreement:
    """Frames count if this model saw them live, or was compared on them without learning them."""
    if not picked:
        return Agreement(model=model)
    found, compared = picked.found(), list[tuple[Difference, int]]()
    later = found.new if found.name == model else {}
    for frame in picked.frames():
        heads = frame.picked.heads if frame.picked.model == model else later.get(frame.number)
        if frame.labelled and heads is not None:
            compared.append(_compared(frame, heads))
    day, night = (
        _figures([each for each in compared if each[0].night == n]) for n in (False, True)
    )
    differences = [each for each, _ in compared if each.only_teacher or each.only_model]
    differences.sort(key=lambda each: -len(each.only_teacher) - len(each.only_model))
    return Agreement(model=model, day=day, night=night, differences=differences)


def _compared(frame: Frame, heads: Sequence[Point]) -> tuple[Difference, int]:
    """Also give the number of heads that both see."""
    assert frame.labelled
    teachers, widths = frame.labelled.teachers, (1, frame.labelled.height)
    reach = np.maximum(np.multiply(frame.labelled.teachers_sizes, REACH_SIZES), _MIN_REACH)
    own, theirs = (np.reshape(each, (-1, 2)) * widths for each in (heads, teachers))
    partners = match(within_radius(own, theirs, reach)).tolist()
    difference = Difference(
        number=frame.number,
        time=frame.picked.time,
        night=frame.picked.night,
        only_teacher=[head for at, head in enumerate(teachers) if at not in partners],
        only_model=[head for head, partner in zip(heads, partners, strict=True) if partner < 0],
    )
    return difference, len(heads) - len(difference.only_model)


def _figures(compared: Sequence[tuple[Difference, int]]) -> Figures | None:
    if not compared:
        return None
    counts = np.array([(both, len(d.only_teacher), len(d.only_model)) for d, both in compared])
    both, only_teacher, only_model = counts.sum(0).tolist()
    return Figures(
        frames=len(counts),
        both=both,
        only_teacher=only_teacher,
        only_model=only_model,
        agreement=round(_f1(both / counts.sum()), 3) if counts.any() else None,
        interval=interval(counts) if counts.any() else None,
    )


def interval(counts: NDArray[np.int64]) -> tuple[float, float]:
    """Give the wider ends of two: from drawing whole frames, and from single heads.

    The heads of a frame share its faults, but frames that all agree would give no interval.
    """
    counts = counts[counts.any(1)]
    drawn = counts[np.random.default_rng(0).integers(len(counts), size=(_DRAWS, len(counts)))].sum(
        1
    )
    low, high = np.quantile(drawn[:, 0] / drawn.sum(1), (0.025, 0.975))
    least, most = f1_interval(int(counts[:, 0].sum()), int(counts[:, 1:].sum()))
    return min(round(_f1(low), 3), least), max(round(_f1(high), 3), most)


def _f1(shared: float) -> float:
    """`shared` is the share of all heads that both see."""
    return float(2 * shared / (1 + shared))
