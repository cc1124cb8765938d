"""The settings that turn, stretch and crop a camera's picture."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator

from headcount.settings.fields import Fraction

Box = tuple[float, float, float, float]

_MAX_RATIO = 8
_SIDE = r"0*(\d{1,5}(?:\.\d{1,4})?)"
# A spreadsheet takes 16:9 for a time, and saves it as 16:09:00.
_ASPECT = re.compile(rf"\s*{_SIDE}\s*[:/xX×]\s*{_SIDE}(?::00)?\s*", re.ASCII)


def _has_area(crop: Box) -> Box:
    left, top, right, bottom = crop
    if right <= left or bottom <= top:
        raise ValueError("must be [left, top, right, bottom], with left < right and top < bottom")
    return crop


def _degrees(given: object) -> int:
    found = re.fullmatch(r"(0|90|180|270)(\.0+)?\s*°?", str(given).strip())
    if not found:
        raise ValueError("must be 0, 90, 180 or 270, in degrees clockwise")
    return int(found[1])


def _aspect(given: object) -> str:
    found = _ASPECT.fullmatch(given) if isinstance(given, str) else None
    if not found:
        raise ValueError("must be a width and a height, such as 16:9")
    shorter, longer = sorted(map(float, found.groups()))
    if not 0 < longer <= _MAX_RATIO * shorter:
        raise ValueError(f"must be from 1:{_MAX_RATIO} to {_MAX_RATIO}:1")
    return ":".join(found.groups())


def width_over_height(aspect: str) -> float:
    width, height = map(float, aspect.split(":"))
    return width / height


Crop = Annotated[tuple[Fraction, Fraction, Fraction, Fraction], AfterValidator(_has_area)]
Rotation = Annotated[Literal[0, 90, 180, 270], BeforeValidator(_degrees)]
Aspect = Annotated[str, BeforeValidator(_aspect)]
