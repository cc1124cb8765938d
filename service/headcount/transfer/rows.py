"""What a file says of each camera and area, and what is wrong with it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from headcount.settings.area import AreaSettings
from headcount.settings.camera import CameraSettings, NetworkCamera
from headcount.settings.config_file import problems

Kind = Literal["camera", "area"]
Settings = CameraSettings | AreaSettings
# What a file is written from: by kind, each one's values by field.
Listing = Mapping[Kind, list[dict[str, Any]]]

MODELS: dict[Kind, type[Settings]] = {"camera": NetworkCamera, "area": AreaSettings}
_FIRST = ("id", "name", "url", "username", "password")
FIELDS = {
    kind: tuple(
        name for name in dict.fromkeys([*_FIRST, *its.model_fields]) if name in its.model_fields
    )
    for kind, its in MODELS.items()
}


def kind_of(settings: Settings) -> Kind:
    return "area" if isinstance(settings, AreaSettings) else "camera"


class Problem(NamedTuple):
    """No part of it quotes a value."""

    line: int
    field: str
    cause: str

    def __str__(self) -> str:
        return ": ".join(filter(None, (f"line {self.line}", self.field, self.cause)))


@dataclass(frozen=True)
class Row:
    """One camera or area.

    Attributes:
        values: By field. None is an empty cell or a key with no value.
        lines: Of the fields that are not on the row's first `line`.
        unreadable: Why a field is not among the `values`; under "", why none is.
    """

    line: int
    values: Mapping[str, Any]
    lines: Mapping[str, int] = field(default_factory=dict)
    unreadable: Mapping[str, str] = field(default_factory=dict)
    kind: Kind = "camera"

    def problem(self, place: Iterable[str | int], cause: str) -> Problem:
        parts = list(place)
        (safe,) = problems([{"loc": parts, "msg": cause, "type": ""}])
        line = self.lines.get(str(parts[0]), self.line) if parts else self.line
        return Problem(line, ".".join(map(str, safe["loc"])), safe["msg"])
