"""The settings of one camera or file."""

import re
from collections.abc import Sequence
from enum import IntEnum, auto
from typing import Annotated, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationInfo,
    field_validator,
    model_validator,
)

from headcount.settings.addresses import is_url, split_url, with_credentials
from headcount.settings.alerts import Rules
from headcount.settings.fields import (
    DISTINCT_IDS,
    IDENTIFIER,
    PROTECTIVE,
    Identifier,
    Number,
    Strict,
    Text,
)
from headcount.settings.picture import Aspect, Crop, Rotation
from headcount.settings.shapes import Floor, Line, Mask, Zone

DEFAULT_FPS = 5.0
LARGEST_SIDE = 4096
# Without a `max_side`, a picture is scaled to the longer side. One wider than 16:9 keeps the
# shorter side instead, up to the area.
DEFAULT_MAX_SIDE, _DEFAULT_MIN_SIDE, _DEFAULT_MAX_AREA = 1280, 720, 2560 * 720
GALLERY_MINUTES = 30.0
GALLERY_LIKENESS = 0.5
# FFmpeg silently cuts an RTSP user name and password that together are longer.
_MAX_RTSP_LOGIN = 127

Counter = Literal["points", "density", "auto"]
SelfTeachingMode = Literal["off", "suggest", "adopt"]
# From the weakest to the strictest.
Privacy = Literal["off", "blur", "no_pictures"]
# Stored cameras and backups may name a model that is no longer bundled.
_SUCCESSORS = {
    "gnanet-compact-1": "gnanet-compact-3",
    "gnanet-compact-2": "gnanet-compact-3",
    "gnanet-light-1": "gnanet-light-2",
}
_ModelName = Annotated[
    str,
    StringConstraints(min_length=1, max_length=1000),
    AfterValidator(lambda name: _SUCCESSORS.get(name, name)),
]


def strictness(privacy: str) -> int:
    return get_args(Privacy).index(privacy)


def is_model_name(model: str) -> bool:
    """Whatever else a camera's `model` holds is the path of a folder, such as `./gate`."""
    return re.fullmatch(IDENTIFIER, model) is not None


class Stage(IntEnum):
    """The first step of the analysis that a setting changes. Each step feeds the later ones."""

    ORIENTATION = auto()
    FRAMING = auto()
    DETECTION = auto()
    CROSSINGS = auto()
    REPORTING = auto()


class AnalysisSettings(Strict):
    """How frames are chosen and read. Each field names its `Stage`, and its docstring is help."""

    fps: Annotated[Number, Field(ge=0, le=60), Stage.DETECTION] = DEFAULT_FPS
    """Frames kept a second; 0 keeps all."""
    max_side: Annotated[Annotated[int, Field(ge=64, le=LARGEST_SIDE)] | None, Stage.FRAMING] = None
    """Larger pictures are scaled down to this; by default 1280, and more for wide ones."""
    model: Annotated[_ModelName | None, Stage.CROSSINGS] = None
    """A bundled or taught model's name; by default the service's."""
    threshold: Annotated[Annotated[Number, Field(ge=0.05, lt=1)] | None, Stage.DETECTION] = None
    """The lowest score of a head; by default the model decides."""
    rotate: Annotated[Rotation, Stage.ORIENTATION] = 0
    """Turn the picture clockwise by so many degrees."""
    aspect: Annotated[Aspect | None, Field(examples=["16:9"]), Stage.ORIENTATION] = None
    """Stretch the turned picture to this shape."""
    crop: Annotated[Crop | None, Stage.FRAMING] = None
    """Look only inside [left, top, right, bottom], in fractions."""
    economy: Annotated[bool, Stage.CROSSINGS] = True
    """Compute only what changed, and no larger than the heads need."""
    counter: Annotated[Counter, Stage.REPORTING] = "points"
    """auto takes density in a crush."""
    zones: Annotated[list[Zone], Field(max_length=64), DISTINCT_IDS, Stage.REPORTING] = []
    lines: Annotated[list[Line], Field(max_length=64), DISTINCT_IDS, Stage.CROSSINGS] = []
    masks: Annotated[list[Mask], Field(max_length=64), DISTINCT_IDS, Stage.CROSSINGS] = []
    floor: Annotated[Floor | None, Stage.REPORTING] = None
    alerts: Annotated[Rules, Stage.REPORTING] = []
    privacy: Annotated[Privacy, Stage.REPORTING, PROTECTIVE] = "off"
    """For pictures that leave."""
    frozen_after_s: Annotated[Number, Field(ge=0, le=86_400), Stage.REPORTING] = 20
    """With no change; 0 never takes it as frozen."""
    moved_after_s: Annotated[Number, Field(ge=0, le=86_400), Stage.CROSSINGS] = 6
    """Turned away from its shapes; 0 is for a camera that is meant to move."""
    reid: Annotated[bool, Stage.CROSSINGS, PROTECTIVE] = True
    """Tell people apart by their looks."""
    carry: Annotated[bool, Stage.CROSSINGS] = False
    """Follow missed heads with ACSiam."""
    group: Annotated[Identifier | None, Stage.REPORTING] = None
    """Cameras of one group recognise the same people."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    def cropped(self, displayed: Sequence[int]) -> tuple[float, float]:
        """The width and height of the crop, given those of the displayed picture."""
        left, top, right, bottom = self.crop or (0, 0, 1, 1)
        return (right - left) * displayed[0], (bottom - top) * displayed[1]

    def seen_scale(self, displayed: Sequence[int]) -> float:
        """The factor from the displayed picture to the one that the model gets."""
        short, long = sorted(self.cropped(displayed))
        if self.max_side:
            return min(1, self.max_side / long)
        if_wide = min(_DEFAULT_MIN_SIDE / short, (_DEFAULT_MAX_AREA / short / long) ** 0.5)
        return min(1, max(DEFAULT_MAX_SIDE / long, if_wide))

    @field_validator("lines")
    @classmethod
    def _know_their_zones(cls, lines: list[Line], info: ValidationInfo) -> list[Line]:
        for line in lines if "zones" in info.data else ():
            for zone in {*line.staff_zones} - {zone.id for zone in info.data["zones"]}:
                raise ValueError(
                    f"the staff zone {zone} of the line {line.id} must be one of the camera's zones"
                )
        return lines

    @field_validator("alerts")
    @classmethod
    def _can_be_measured(cls, rules: Rules, info: ValidationInfo) -> Rules:
        # A field that was itself refused is absent, and has its own error.
        if not {"zones", "lines", "floor"} <= info.data.keys():
            return rules
        zones = {zone.id for zone in info.data["zones"]}
        for rule in rules:
            if rule.line and all(line.id != rule.line for line in info.data["lines"]):
                raise ValueError(f"the line of the alert {rule.id} must be one of the camera's")
            if rule.zone not in zones and (rule.zone or rule.measure not in ("count", "flow")):
                raise ValueError(f"the zone of the alert {rule.id} must be one of the camera's")
            if rule.measure == "density" and not info.data["floor"]:
                raise ValueError(f"the alert {rule.id} is on density, which needs `floor`")
        return rules

    @field_validator("group")
    @classmethod
    def _has_reid(cls, group: str | None, info: ValidationInfo) -> str | None:
        if group and info.data.get("reid") is False:
            raise ValueError("a group needs reid")
        return group


def settings_up_to(stage: Stage) -> set[str]:
    """The names of the settings that change what this stage gives."""
    return {
        name
        for name, field in AnalysisSettings.model_fields.items()
        if next(each for each in field.metadata if isinstance(each, Stage)) <= stage
    }


class SourceSettings(AnalysisSettings):
    """Adds how to connect, and what only the service does."""

    name: Text | None = None
    username: Text | None = None
    password: Annotated[Text | None, Field(repr=False), PROTECTIVE] = None
    transport: Annotated[Literal["tcp", "udp"], Field(description="For RTSP")] = "tcp"
    tls_verify: Annotated[bool, PROTECTIVE] = True
    """Refuse an untrusted certificate."""
    self_teaching: SelfTeachingMode = "off"
    """Let the service teach the model here. It stores pictures, and fetches the teacher."""

    def as_stored(self) -> Self:
        is_given = "tls_verify" in self.model_fields_set
        return self if is_given else self.model_copy(update={"tls_verify": False})


class CameraSettings(SourceSettings):
    """A camera of the config file or the command line, whose `url` may be a local path."""

    id: Identifier
    url: Annotated[
        str,
        StringConstraints(strip_whitespace=True, min_length=1, max_length=1000),
        Field(repr=False),
    ]

    @field_validator("url")
    @classmethod
    def _valid_url(cls, url: str) -> str:
        if is_url(url):
            split_url(url)
        return url

    @model_validator(mode="after")
    def _login_fits(self) -> Self:
        if self.url.lower().startswith("rtsp") and is_url(self.url):
            login = split_url(with_credentials(self.url, self.username, self.password)).netloc
            if len(login.rpartition("@")[0]) > _MAX_RTSP_LOGIN:
                raise ValueError(
                    f"username and password, percent-encoded, must fit {_MAX_RTSP_LOGIN} characters"
                )
        return self


class NetworkCamera(CameraSettings):
    """A camera as it is registered over HTTP."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"id": "gate", "url": "rtsp://camera.example/stream"}]}
    )

    @field_validator("model")
    @classmethod
    def _no_path(cls, model: str | None) -> str | None:
        if model and not is_model_name(model):
            raise ValueError("must be the name of a bundled or taught model, and not a path")
        return model

    @field_validator("url")
    @classmethod
    def _network_only(cls, url: str) -> str:
        split_url(url)
        return url
