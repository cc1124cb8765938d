"""The settings of `headcount serve`. Flags win over the environment, and that over the file."""

from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from platformdirs import user_data_path
from pydantic import Field, StringConstraints, field_validator, model_validator
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict

from headcount.settings.camera import GALLERY_LIKENESS, GALLERY_MINUTES, CameraSettings, Number
from headcount.settings.config_file import explaining_settings, read_config

MAX_CAMERAS = 1000
BackendName = Literal["auto", "onnxruntime", "torch", "tensorrt"]
Device = Literal["auto", "cpu", "cuda"]
Role = Literal["all", "api", "worker"]


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class ServerSettings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="HEADCOUNT_",
        env_ignore_empty=True,
        enable_decoding=False,
        extra="forbid",
        frozen=True,
        hide_input_in_errors=True,
    )

    host: str = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65535)] = 8080
    data_dir: Path = Field(default_factory=lambda: user_data_path("headcount"))
    redis_url: str | None = Field(default=None, repr=False)
    redis_prefix: Annotated[str, StringConstraints(min_length=1)] = "headcount"
    backend: BackendName = "auto"
    device: Device = "auto"
    nvdec: bool = True
    model: str = "default"
    reid_model: str = "default"
    acsiam_model: str = "default"
    gallery_minutes: Annotated[Number, Field(gt=0, le=24 * 60)] = GALLERY_MINUTES
    gallery_likeness: Annotated[Number, Field(gt=0, le=1)] = GALLERY_LIKENESS
    role: Role = "all"
    token: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)] | None = Field(
        default=None, repr=False
    )
    cameras: Annotated[list[CameraSettings], Field(max_length=MAX_CAMERAS)] = []

    @classmethod
    def load(cls, config: Path | None = None, **flags: Any) -> Self:
        """`flags` holds None for those not given."""
        given = {name: value for name, value in flags.items() if value is not None}
        merged = (read_config(config) if config else {}) | EnvSettingsSource(cls)() | given
        with explaining_settings():
            return cls.model_validate(merged)

    @field_validator("data_dir")
    @classmethod
    def _at_home(cls, path: Path) -> Path:
        return path.expanduser()

    @field_validator("role")
    @classmethod
    def _single_process(cls, role: Role) -> Role:
        if role != "all":
            raise ValueError("this release runs as one process, with the role `all`")
        return role

    @field_validator("cameras")
    @classmethod
    def _distinct_ids(cls, cameras: list[CameraSettings]) -> list[CameraSettings]:
        ids = [camera.id for camera in cameras]
        repeated = next((each for each in ids if ids.count(each) > 1), None)
        if repeated:
            raise ValueError(f"the id {repeated} is given twice")
        return cameras

    @model_validator(mode="after")
    def _token_beyond_loopback(self) -> Self:
        if self.token is None and not is_loopback(self.host):
            raise ValueError("a host other than loopback needs a token; set HEADCOUNT_TOKEN")
        return self
