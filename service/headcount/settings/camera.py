"""The settings of one camera or file."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationInfo,
    field_validator,
    model_validator,
)

from headcount.settings.addresses import is_url, split_url, with_credentials

DEFAULT_FPS = 5.0
DEFAULT_MAX_SIDE = 1280
GALLERY_MINUTES = 30.0
GALLERY_LIKENESS = 0.65
# FFmpeg silently cuts an RTSP user name and password that together are longer.
_MAX_RTSP_LOGIN = 127


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


Number = Annotated[float, BeforeValidator(_not_boolean)]
Identifier = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$")]
Text = Annotated[str, StringConstraints(max_length=200)]
Fraction = Annotated[Number, Field(ge=0, le=1)]
Point = tuple[Fraction, Fraction]


class Strict(BaseModel):
    """Refuses unknown keys, and never quotes a value in an error."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, hide_input_in_errors=True
    )


class Zone(Strict):
    """A polygon, in fractions of the picture."""

    id: Identifier
    name: Text | None = None
    points: Annotated[list[Point], Field(min_length=3, max_length=100)]


class Line(Strict):
    """A segment, in fractions of the picture. Drawn from left to right, downward is `in`."""

    id: Identifier
    name: Text | None = None
    points: tuple[Point, Point]

    @field_validator("points")
    @classmethod
    def _has_length(cls, points: tuple[Point, Point]) -> tuple[Point, Point]:
        if points[0] == points[1]:
            raise ValueError("the two points must differ")
        return points


_Shapes = TypeVar("_Shapes", bound=Sequence[Zone | Line])


def _distinct_ids(shapes: _Shapes) -> _Shapes:
    if len({shape.id for shape in shapes}) < len(shapes):
        raise ValueError("ids must differ")
    return shapes


Box = tuple[float, float, float, float]


def _has_area(crop: Box) -> Box:
    left, top, right, bottom = crop
    if right <= left or bottom <= top:
        raise ValueError("must be [left, top, right, bottom], with left < right and top < bottom")
    return crop


Crop = Annotated[tuple[Fraction, Fraction, Fraction, Fraction], AfterValidator(_has_area)]


class AnalysisSettings(Strict):
    """How frames are chosen and read."""

    fps: Annotated[Number, Field(ge=0, le=60, description="Frames kept a second; 0 keeps all")] = (
        DEFAULT_FPS
    )
    max_side: Annotated[
        int, Field(ge=64, le=4096, description="Larger pictures are scaled down to this")
    ] = DEFAULT_MAX_SIDE
    threshold: Annotated[
        Annotated[Number, Field(ge=0.05, lt=1)] | None,
        Field(description="Lowest score of a head; by default the model decides"),
    ] = None
    crop: Annotated[
        Crop | None,
        Field(description="Look only inside [left, top, right, bottom], in fractions"),
    ] = None
    zones: Annotated[list[Zone], Field(max_length=64), AfterValidator(_distinct_ids)] = []
    lines: Annotated[list[Line], Field(max_length=64), AfterValidator(_distinct_ids)] = []
    reid: Annotated[bool, Field(description="Tell people apart by their looks")] = True
    carry: Annotated[bool, Field(description="Follow missed heads with ACSiam")] = True
    group: Annotated[
        Identifier | None, Field(description="Cameras of one group recognise the same people")
    ] = None

    @field_validator("group")
    @classmethod
    def _has_looks(cls, group: str | None, info: ValidationInfo) -> str | None:
        if group and info.data.get("reid") is False:
            raise ValueError("a group needs reid")
        return group


class SourceSettings(AnalysisSettings):
    """Adds how to connect."""

    name: Text | None = None
    username: Text | None = None
    password: Annotated[Text | None, Field(repr=False)] = None
    transport: Annotated[Literal["tcp", "udp"], Field(description="For RTSP")] = "tcp"
    tls_verify: Annotated[bool, Field(description="Refuse an untrusted certificate")] = False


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

    @field_validator("url")
    @classmethod
    def _network_only(cls, url: str) -> str:
        split_url(url)
        return url
