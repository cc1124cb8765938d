"""`headcount serve` and `headcount demo`."""

import logging
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Option

from headcount.bundled import SAMPLE_CLIP
from headcount.cli.logs import start_logging
from headcount.cli.options import (
    ACSiamModelOption,
    BackendOption,
    DeviceOption,
    MACNModelOption,
    ModelOption,
    ReidModelOption,
)
from headcount.settings import server as limits
from headcount.settings.camera import GALLERY_LIKENESS, GALLERY_MINUTES, CameraSettings
from headcount.settings.server import DETAIL_DAYS, HISTORY_DAYS, LogFormat, Role, ServerSettings

_log = logging.getLogger(__name__)

Host = Annotated[
    str | None, Option(show_default="127.0.0.1", help="Any other needs HEADCOUNT_TOKEN.")
]
Port = Annotated[int | None, Option(show_default="8080", help="0 takes a free one.")]
DataDir = Annotated[Path | None, Option(metavar="DIR", help="Where cameras are stored.")]
Config = Annotated[
    Path | None,
    Option(metavar="FILE.yaml", envvar="HEADCOUNT_CONFIG", help="Settings and cameras."),
]
RedisUrl = Annotated[str | None, Option(metavar="URL", help="For results, and a fleet's state.")]
RedisPrefix = Annotated[
    str | None, Option(show_default="headcount", help="Starts every Redis key.")
]
Nvdec = Annotated[
    bool | None, Option(show_default="nvdec", help="Decode on the GPU that runs the model.")
]
GalleryMinutes = Annotated[
    float | None, Option(show_default=f"{GALLERY_MINUTES:g}", help="A group's memory of a person.")
]
GalleryLikeness = Annotated[
    float | None, Option(show_default=str(GALLERY_LIKENESS), help="Raise it to merge fewer people.")
]
Timezone = Annotated[
    str | None, Option(show_default="UTC", help="Of history and daily resets, as Europe/Berlin.")
]
HistoryDays = Annotated[
    float | None, Option(show_default=f"{HISTORY_DAYS:g}", help="Keep hours and days this long.")
]
DetailDays = Annotated[
    float | None, Option(show_default=f"{DETAIL_DAYS:g}", help="For minutes, heat maps, crossings.")
]
PicturesDir = Annotated[
    Path | None, Option(metavar="DIR", help="For recordings and frames. A fleet must share it.")
]
PicturesDays = Annotated[
    float | None, Option(show_default=f"{limits.PICTURES_DAYS:g}", help="Keep them this long.")
]
PicturesMb = Annotated[
    int | None, Option(show_default=str(limits.PICTURES_MB), help="Their cap. 0 allows none.")
]
TeachSteps = Annotated[
    int | None, Option(show_default="what fits into 200 s", help="Of fine-tuning in the console.")
]
TeachNice = Annotated[
    int | None, Option(show_default="19", help="How far that stands back for the cameras, from 0.")
]
WebhookUrl = Annotated[str | None, Option(metavar="URL", help="Also post alerts here.")]
MqttUrl = Annotated[
    str | None, Option(metavar="URL", help="Also publish to this broker: mqtt:// or mqtts://.")
]
MqttCaFile = Annotated[
    Path | None, Option(metavar="FILE", help="Trust the broker by this certificate authority.")
]
MqttPrefix = Annotated[str | None, Option(show_default="headcount", help="Starts every topic.")]
MqttDiscovery = Annotated[
    bool | None, Option(show_default="mqtt-discovery", help="Announce sensors to Home Assistant.")
]
MqttDiscoveryPrefix = Annotated[str | None, Option(show_default="homeassistant")]
RoleOption = Annotated[
    Role | None, Option(show_default="all", help="`api` and `worker` make a fleet, on Redis.")
]
Capacity = Annotated[
    int | None, Option(show_default=str(limits.CAPACITY), help="Cameras that a worker takes.")
]
AdvertiseUrl = Annotated[
    str | None, Option(metavar="URL", help="Where API processes reach this worker.")
]
Hosts = Annotated[
    str | None, Option(metavar="LIST", help="Of cameras and the webhook: names and CIDR ranges.")
]
MaxCameras = Annotated[int | None, Option(show_default=str(limits.MAX_CAMERAS))]
MaxStreams = Annotated[int | None, Option(show_default=str(limits.MAX_STREAMS))]
MaxUploadMb = Annotated[int | None, Option(show_default=str(limits.MAX_UPLOAD_MB))]
LogFormatOption = Annotated[LogFormat | None, Option(show_default="text")]


def serve(
    host: Host = None,
    port: Port = None,
    data_dir: DataDir = None,
    config: Config = None,
    redis_url: RedisUrl = None,
    redis_prefix: RedisPrefix = None,
    backend: BackendOption = None,
    device: DeviceOption = None,
    nvdec: Nvdec = None,
    model: ModelOption = None,
    reid_model: ReidModelOption = None,
    acsiam_model: ACSiamModelOption = None,
    macn_model: MACNModelOption = None,
    gallery_minutes: GalleryMinutes = None,
    gallery_likeness: GalleryLikeness = None,
    timezone: Timezone = None,
    history_days: HistoryDays = None,
    detail_days: DetailDays = None,
    pictures_dir: PicturesDir = None,
    pictures_days: PicturesDays = None,
    pictures_mb: PicturesMb = None,
    teach_steps: TeachSteps = None,
    teach_nice: TeachNice = None,
    webhook_url: WebhookUrl = None,
    mqtt_url: MqttUrl = None,
    mqtt_ca_file: MqttCaFile = None,
    mqtt_prefix: MqttPrefix = None,
    mqtt_discovery: MqttDiscovery = None,
    mqtt_discovery_prefix: MqttDiscoveryPrefix = None,
    role: RoleOption = None,
    capacity: Capacity = None,
    advertise_url: AdvertiseUrl = None,
    allowed_hosts: Hosts = None,
    max_cameras: MaxCameras = None,
    max_streams: MaxStreams = None,
    max_upload_mb: MaxUploadMb = None,
    log_format: LogFormatOption = None,
) -> None:
    """Run the service. Each flag is also HEADCOUNT_<FLAG> and a key in the config file."""
    _run(ServerSettings.load(**locals()), lambda url: _log.info("listening on %s", url))


def demo(
    host: Host = None,
    port: Port = None,
    data_dir: DataDir = None,
    config: Config = None,
    redis_url: RedisUrl = None,
    redis_prefix: RedisPrefix = None,
    backend: BackendOption = None,
    device: DeviceOption = None,
    model: ModelOption = None,
) -> None:
    """Run the service with the bundled clip looping as the camera `demo`."""
    settings = ServerSettings.load(**locals())
    sample = CameraSettings(id="demo", name="Sample clip", url=str(SAMPLE_CLIP))
    cameras = [sample, *(camera for camera in settings.cameras if camera.id != sample.id)]
    with TemporaryDirectory(prefix="headcount-demo-") as scratch:
        folder = settings.data_dir if "data_dir" in settings.model_fields_set else Path(scratch)
        _run(settings.model_copy(update={"cameras": cameras, "data_dir": folder}), _show_links)


def _show_links(url: str) -> None:
    camera = f"{url}/v1/cameras/demo"
    print(
        f"Console  {url}/",
        f"Picture  {camera}/snapshot.jpg?annotate=true",
        f"Heads    {camera}/heads",
        f"Stream   {camera}/stream",
        f"Metrics  {url}/metrics",
        f"API      {url}/docs",
        "Press Ctrl+C to stop.",
        sep="\n",
        flush=True,
    )


def _run(settings: ServerSettings, announce: Callable[[str], None]) -> None:
    # The other commands start sooner without FastAPI and Redis.
    from headcount import server

    start_logging(settings.log_format)
    server.serve(settings, announce)
