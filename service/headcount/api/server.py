"""Runs the service until it is told to stop."""

import logging
import os
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import ExitStack, closing

import uvicorn

from headcount.api.app import create_app
from headcount.inference.loading import load_model
from headcount.ingest.nvdec import nvdec
from headcount.live.registry import Registry, Site
from headcount.publish.redis_streams import RedisPublisher
from headcount.publish.webhook import Webhook
from headcount.settings.server import ServerSettings
from headcount.store.database import Database
from headcount.store.history import Retention
from headcount.tracking.gallery import GalleryRules
from headcount_models.errors import HeadcountError

_log = logging.getLogger(__name__)


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, registry: Registry) -> None:
        super().__init__(config)
        self._registry = registry

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # Uvicorn waits for open replies, and an event stream ends only when its feed does.
        for camera in self._registry.cameras():
            camera.feed.close()
        await super().shutdown(sockets)


def serve(settings: ServerSettings, announce: Callable[[str], None]) -> None:
    """`announce` gets the base URL once the port is open."""
    # Uvicorn raises the signal again after its own shutdown, which would skip the closing below.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with ExitStack() as stack:
        model = load_model(
            settings.model,
            settings.backend,
            settings.device,
            reid=settings.reid_model,
            acsiam=settings.acsiam_model,
            macn=settings.macn_model,
            live=True,
        )
        decoder = nvdec() if settings.nvdec and model.device == "cuda" else None
        listener = stack.enter_context(_listen(settings.host, settings.port))
        database = stack.enter_context(closing(Database(settings.data_dir)))
        redis = None
        if settings.redis_url:
            redis = RedisPublisher(settings.redis_url, settings.redis_prefix)
            stack.callback(redis.close)
        site = Site(
            GalleryRules(60 * settings.gallery_minutes, settings.gallery_likeness),
            Retention(settings.history_days, settings.detail_days),
            settings.timezone,
            settings.areas,
            stack.enter_context(closing(Webhook(url))) if (url := settings.webhook_url) else None,
        )
        registry = Registry(model, database, redis, settings.cameras, decoder=decoder, site=site)
        stack.callback(registry.close)
        _log.info("model %s on %s (%s)", model.name, model.backend_name, model.device)
        _log.info("tracking with %s and %s", model.reid.name, model.acsiam.name)
        _log.info(
            "decoding on %s; data in %s", "NVDEC" if decoder else "the CPU", settings.data_dir
        )

        config = uvicorn.Config(
            create_app(registry, settings.token),
            log_config=None,
            log_level="warning",
            access_log=False,
            timeout_graceful_shutdown=3,
        )
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        announce(f"http://{host}:{listener.getsockname()[1]}")
        _Server(config, registry).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "unknown host"
        raise HeadcountError(f"cannot listen on {host}:{port}: {cause}") from error
    # Accepted sockets inherit this. Without it, each reply on a kept connection waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
