"""`headcount serve` and `headcount demo`."""

import logging
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from headcount.analytics.validation import camera_faults, destination_faults
from headcount.bundled import SAMPLE_CLIP
from headcount.cli.logs import start_logging
from headcount.cli.options import Config, with_server_flags
from headcount.fleet.processes import run_workers
from headcount.settings.camera import CameraSettings
from headcount.settings.server import ServerSettings

_log = logging.getLogger(__name__)


@with_server_flags
def serve(config: Config = None, **flags: Any) -> None:
    """Run the service. Each flag is also HEADCOUNT_<FLAG> and a key in the config file."""
    settings = ServerSettings.load(config, **flags)
    if settings.role == "worker" and settings.workers != 1:
        start_logging(settings.log_format)
        run_workers(settings, flags | {"config": config})
    else:
        _run(settings, lambda url: _log.info("listening on %s", url))


@with_server_flags
def demo(config: Config = None, **flags: Any) -> None:
    """Run the service with the bundled clip looping as the camera `demo`."""
    settings = ServerSettings.load(config, **flags)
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
    # The other cameras must still be counted, so these do not stop the service.
    for camera in settings.cameras:
        for fault in camera_faults(camera) + destination_faults(camera, settings.destinations):
            _log.error("camera %s of the config file: %s", camera.id, fault.message)
    for area in settings.areas:
        for fault in destination_faults(area, settings.destinations):
            _log.error("area %s of the config file: %s", area.id, fault.message)
    server.serve(settings, announce)
