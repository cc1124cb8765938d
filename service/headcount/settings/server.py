"""The settings of `headcount serve`. Flags win over the environment, and that over the file."""

from contextlib import suppress
from ipaddress import IPv4Network, IPv6Network, ip_address
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from platformdirs import user_data_path
from pydantic import Field, PlainValidator, StringConstraints, field_validator, model_validator
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict

from headcount.settings.addresses import MQTT_SCHEMES, split_url
from headcount.settings.area import MAX_AREAS, AreaSettings
from headcount.settings.camera import GALLERY_LIKENESS, GALLERY_MINUTES, CameraSettings
from headcount.settings.config_file import explaining_settings, read_config
from headcount.settings.destinations import Destinations
from headcount.settings.fields import DISTINCT_IDS, Number, TimeZone
from headcount.settings.hosts import ANY_HOST, AllowedHosts
from headcount.settings.machine_zone import machine_zone
from headcount.settings.warehouse import PostgresUrl, SiteName
from headcount_models.errors import HeadcountError

MAX_CAMERAS = 1000
CAPACITY = 16
_MOST_CAMERAS = 10_000
HISTORY_DAYS = 400.0
DETAIL_DAYS = 35.0
PICTURES_DAYS = 7.0
PICTURES_MB = 2048
BackendName = Literal["auto", "onnxruntime", "torch", "tensorrt"]
Device = Literal["auto", "cpu", "cuda"]
Role = Literal["all", "api", "worker"]
LogFormat = Literal["text", "json"]
# Marks a setting that only the environment or the file can give.
NO_FLAG = object()
_Private = Annotated[
    Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)] | None, Field(repr=False)
]
# A flag would show it in the process list.
_Secret = Annotated[_Private, NO_FLAG]
_TopicPrefix = Annotated[
    str, StringConstraints(pattern=r"^[A-Za-z0-9_-]+(/[A-Za-z0-9_-]+)*$", max_length=100)
]


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


_Networks = tuple[IPv4Network | IPv6Network, ...]


def _networks(given: object) -> _Networks:
    with suppress(ValueError):
        hosts = AllowedHosts.parse(list(given) if isinstance(given, tuple) else given)
        if not hosts.names:
            return hosts.networks
    raise ValueError("must be addresses or ranges, such as 10.1.0.5 or 10.1.0.0/16")


class ServerSettings(BaseSettings):
    """Each field is a flag, a variable and a key of the file. Its docstring is the flag's help."""

    model_config = SettingsConfigDict(
        env_prefix="HEADCOUNT_",
        env_ignore_empty=True,
        enable_decoding=False,
        extra="forbid",
        frozen=True,
        hide_input_in_errors=True,
        use_attribute_docstrings=True,
    )

    host: str = "127.0.0.1"
    """Any other needs a user, or HEADCOUNT_TOKEN."""
    port: Annotated[int, Field(ge=0, le=65535)] = 8080
    """0 takes a free one."""
    tls_cert: Path | None = None
    """Serve HTTPS with this certificate and its chain, in PEM."""
    tls_key: Path | None = None
    """Its private key, unless that is in the same file."""
    trusted_proxies: Annotated[_Networks, PlainValidator(_networks)] = ()
    """Addresses and CIDR ranges of proxies whose headers are believed."""
    user_header: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]+$")] | None = None
    """The header in which a trusted proxy names the user, such as X-Forwarded-User."""
    data_dir: Path = Field(default_factory=lambda: user_data_path("headcount"))
    """Where cameras are stored."""
    redis_url: str | None = Field(default=None, repr=False)
    """For results, and a fleet's state."""
    redis_prefix: Annotated[str, StringConstraints(min_length=1)] = "headcount"
    """Starts every Redis key."""
    backend: BackendName = "auto"
    """What runs the model."""
    device: Device = "auto"
    """auto takes a GPU where one works."""
    nvdec: bool = True
    """Decode on the GPU that runs the model."""
    model: str = "default"
    """A bundled model or a model folder."""
    reid_model: str = "default"
    """Tells people apart by their looks."""
    acsiam_model: str = "default"
    """Follows heads that were missed."""
    macn_model: str = "default"
    """Counts by density."""
    gallery_minutes: Annotated[Number, Field(gt=0, le=24 * 60)] = GALLERY_MINUTES
    """A group's memory of a person."""
    gallery_likeness: Annotated[Number, Field(gt=0, le=1)] = GALLERY_LIKENESS
    """Raise it to merge fewer people."""
    timezone: TimeZone = Field(default_factory=machine_zone)
    """Of days, daily resets and alerts' hours, as Europe/Berlin. By default, the machine's."""
    history_days: Annotated[Number, Field(gt=0, le=3660)] = HISTORY_DAYS
    """Keep hours and days this long. It is stored, and holds until it is given again."""
    detail_days: Annotated[Number, Field(gt=0, le=3660)] = DETAIL_DAYS
    """Keep minutes, heat maps and crossings this long. It is stored too."""
    pictures_dir: Path | None = None
    """For recordings and frames. A fleet must share it."""
    pictures_days: Annotated[Number, Field(gt=0, le=3660)] = PICTURES_DAYS
    """Keep stored pictures this long. It is stored, and holds until it is given again."""
    pictures_mb: Annotated[int, Field(ge=0)] = PICTURES_MB
    """The cap on stored pictures. 0 allows none."""
    teach_steps: Annotated[int, Field(ge=1, le=100_000)] | None = None
    """Of fine-tuning. By default 250, or on checked frames what fits into 200 s."""
    teach_minutes: Annotated[float, Field(gt=0, le=24 * 60)] = 10
    """How long self-teaching watches a camera before it first learns."""
    teacher_model: str = "teacher"
    """It labels the frames for teaching; `none` leaves that to you."""
    teach_nice: Annotated[int, Field(ge=0, le=19)] = 19
    """How far teaching stands back for the cameras, from 0."""
    webhook_url: str | None = Field(default=None, repr=False)
    """Also post alerts here."""
    mqtt_url: _Private = None
    """Also publish to this broker: mqtt:// or mqtts://."""
    mqtt_password: _Secret = None
    mqtt_ca_file: Path | None = None
    """Trust the broker by this certificate authority."""
    mqtt_prefix: _TopicPrefix = "headcount"
    """Starts every topic."""
    mqtt_discovery: bool = True
    """Announce sensors to Home Assistant."""
    mqtt_discovery_prefix: _TopicPrefix = "homeassistant"
    warehouse_url: PostgresUrl | None = Field(default=None, repr=False)
    """Also write quarter hours and sales to this PostgreSQL."""
    site: SiteName | None = None
    """This installation's name in the warehouse, and in the subjects of messages."""
    role: Role = "all"
    """`api` and `worker` make a fleet, on Redis."""
    capacity: Annotated[int, Field(ge=1, le=MAX_CAMERAS)] = CAPACITY
    """Cameras that a worker takes."""
    workers: Annotated[int, Field(ge=0, le=256)] = 1
    """Processes of the role worker, on successive ports. 0 gives one for each two cores."""
    advertise_url: str | None = None
    """Where API processes reach this worker."""
    allowed_hosts: Annotated[AllowedHosts, PlainValidator(AllowedHosts.parse)] = ANY_HOST
    """Of cameras and the webhook: names and CIDR ranges."""
    max_cameras: Annotated[int, Field(ge=1, le=_MOST_CAMERAS)] = MAX_CAMERAS
    max_streams: Annotated[int, Field(ge=0, le=10_000)] = 200
    max_upload_mb: Annotated[int, Field(ge=0, le=1024)] = 64
    log_format: LogFormat = "text"
    token: _Secret = None
    read_token: _Secret = None
    secret_key: _Secret = None
    previous_secret_key: _Secret = None
    destinations: Annotated[Destinations, NO_FLAG] = []
    cameras: Annotated[
        list[CameraSettings], Field(max_length=_MOST_CAMERAS), DISTINCT_IDS, NO_FLAG
    ] = []
    areas: Annotated[list[AreaSettings], Field(max_length=MAX_AREAS), DISTINCT_IDS, NO_FLAG] = []

    @classmethod
    def load(cls, config: Path | None = None, **flags: Any) -> Self:
        """`flags` holds None for those not given."""
        given = {name: value for name, value in flags.items() if value is not None}
        merged = (read_config(config) if config else {}) | EnvSettingsSource(cls)() | given
        with explaining_settings():
            return cls.model_validate(merged)

    @field_validator("data_dir", "tls_cert", "tls_key", "pictures_dir")
    @classmethod
    def _at_home(cls, path: Path | None) -> Path | None:
        return path and path.expanduser()

    @field_validator("webhook_url", "advertise_url")
    @classmethod
    def _on_the_web(cls, url: str | None) -> str | None:
        if url is not None:
            if not url.lower().startswith(("http://", "https://")):
                raise ValueError("must start with http:// or https://")
            split_url(url)
        return url

    @field_validator("mqtt_url")
    @classmethod
    def _of_a_broker(cls, url: str | None) -> str | None:
        # A password with a raw / ? or # would otherwise be logged as the host and the port.
        if url and ("".join(split_url(url, MQTT_SCHEMES)[2:]) not in ("", "/") or "#" in url):
            raise ValueError("must end after the port; percent-encode the password")
        return url

    @model_validator(mode="after")
    def _guarded(self) -> Self:
        if self.token is None and self.role != "all" and not is_loopback(self.host):
            raise ValueError("a fleet beyond loopback needs a token; set HEADCOUNT_TOKEN")
        if self.user_header and not self.trusted_proxies:
            raise ValueError("user_header: anyone can send it, so list --trusted-proxies as well")
        if self.tls_key and not self.tls_cert:
            raise ValueError("tls_key: needs its certificate; give --tls-cert")
        if self.read_token and self.token in (None, self.read_token):
            raise ValueError("read_token: needs a different HEADCOUNT_TOKEN beside it")
        return self

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.role != "all" and not self.redis_url:
            raise ValueError(f"role: `{self.role}` keeps its state in Redis; give --redis-url")
        if self.warehouse_url and not self.site:
            raise ValueError("warehouse_url: needs this installation's name; give --site")
        if self.workers != 1 and self.role == "all":
            raise ValueError("workers: several share their cameras on Redis; give --role worker")
        if self.mqtt_ca_file and self.mqtt_url and not self.mqtt_url.lower().startswith("mqtts"):
            raise ValueError("mqtt_ca_file: is for TLS, so mqtt_url must start with mqtts://")
        if len(self.cameras) > self.max_cameras:
            raise ValueError(f"cameras: there may be at most {self.max_cameras}; see max_cameras")
        urls = {f"cameras.{index}.url": camera.url for index, camera in enumerate(self.cameras)}
        for field, url in (urls | {"webhook_url": self.webhook_url or ""}).items():
            try:
                self.allowed_hosts.require(url)
            except HeadcountError as error:
                raise ValueError(f"{field}: {error}") from None
        return self
