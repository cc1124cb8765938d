"""Puts together what a process of each role runs."""

import logging
import socket
from contextlib import ExitStack, closing

from headcount.api.dependencies import Process
from headcount.fleet.catalogue import Catalogue, open_catalogue
from headcount.fleet.front import Fleet
from headcount.fleet.worker import Worker
from headcount.inference.backend import Model
from headcount.inference.loading import load_model
from headcount.ingest.nvdec import nvdec
from headcount.outputs.redis_client import UNREACHABLE, RedisFaultError, connect
from headcount.outputs.redis_streams import RedisPublisher
from headcount.outputs.webhook import Webhook
from headcount.runtime.registry import Registry, Site
from headcount.settings.server import ServerSettings, is_loopback
from headcount.store.database import Database
from headcount.store.history import Retention
from headcount.tracking.gallery import GalleryRules
from headcount_models.errors import HeadcountError

_log = logging.getLogger(__name__)

_EVERY_ADDRESS = ("", "0.0.0.0", "::")


def load(settings: ServerSettings) -> Model:
    return load_model(
        settings.model,
        settings.backend,
        settings.device,
        reid=settings.reid_model,
        acsiam=settings.acsiam_model,
        macn=settings.macn_model,
        live=True,
    )


def start(settings: ServerSettings, model: Model | None, port: int, stack: ExitStack) -> Process:
    """An API process has no `model`. `stack` gets what must close after the process."""
    url = model and settings.webhook_url
    site = Site(
        GalleryRules(60 * settings.gallery_minutes, settings.gallery_likeness),
        Retention(settings.history_days, settings.detail_days),
        settings.timezone,
        settings.areas,
        stack.enter_context(closing(Webhook(url))) if url else None,
        settings.allowed_hosts,
        settings.max_cameras,
    )
    if model is None:
        return Fleet(_join(settings), site)
    decoder = nvdec() if settings.nvdec and model.device == "cuda" else None
    _log.info("model %s on %s (%s)", model.name, model.backend_name, model.device)
    _log.info("tracking with %s and %s", model.reid.name, model.acsiam.name)
    _log.info("decoding on %s", "NVDEC" if decoder else "the CPU")
    if settings.role == "worker":
        own = settings.advertise_url or base_url(_own_address(settings.host), port)
        worker = Worker(model, _join(settings), site, decoder, url=own, capacity=settings.capacity)
        _log.info("worker %s takes up to %d cameras", worker.id, settings.capacity)
        return worker
    database, redis = stack.enter_context(closing(Database(settings.data_dir))), None
    _log.info("data in %s", settings.data_dir)
    if settings.redis_url:
        redis = RedisPublisher(connect(settings.redis_url), settings.redis_prefix)
        stack.callback(redis.close)
    return Registry(model, database, redis, settings.cameras, decoder=decoder, site=site)


def base_url(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _own_address(host: str) -> str:
    if host not in _EVERY_ADDRESS:
        return host
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        address = str(socket.getaddrinfo(socket.gethostname(), None, family)[0][4][0])
    except OSError:
        raise HeadcountError("this machine's name has no address; give --advertise-url") from None
    if is_loopback(address):
        _log.warning(
            "this machine's name leads to loopback; for other machines, give --advertise-url"
        )
    return address


def _join(settings: ServerSettings) -> Catalogue:
    """A wrong password, secret or format stops the start. A Redis that is down does not."""
    catalogue = open_catalogue(settings, configures=True)
    try:
        catalogue.cameras()
    except RedisFaultError as error:
        if str(error) != UNREACHABLE:
            raise
        _log.warning("%s; waiting for it", error)
    return catalogue
