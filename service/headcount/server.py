"""Runs the service until it is told to stop."""

import atexit
import ctypes
import gc
import logging
import os
import platform
import signal
import socket
import ssl
import sys
from collections.abc import Callable
from contextlib import ExitStack

import uvicorn
from fastapi.concurrency import run_in_threadpool

from headcount import app
from headcount.api.app import create_app
from headcount.inference.backend import Model
from headcount.inference.loading import load_model
from headcount.ingest.nvdec import nvdec
from headcount.runtime.process import Process
from headcount.settings.server import ServerSettings, is_loopback
from headcount_models.errors import HeadcountError

_log = logging.getLogger(__name__)

_EVERY_ADDRESS = ("", "0.0.0.0", "::")


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, process: Process) -> None:
        super().__init__(config)
        self._process = process

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # Uvicorn waits for open replies. Streams must end, and cameras move, before that.
        await run_in_threadpool(self._process.winding_down.close)
        await super().shutdown(sockets)


def serve(settings: ServerSettings, announce: Callable[[str], None]) -> None:
    """`announce` gets the base URL once the port is open."""
    # Uvicorn raises the signal again after its own shutdown, which would skip the closing below.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    # Python's last search for garbage would take longer than the stop itself.
    atexit.register(gc.freeze)
    _check_certificate(settings)
    with ExitStack() as stack:
        model = None if settings.role == "api" else _load(settings)
        decoder = nvdec() if model and settings.nvdec and model.device == "cuda" else None
        if model:
            _log.info("decoding on %s", "NVDEC" if decoder else "the CPU")
        listener = stack.enter_context(_listen(settings.host, settings.port))
        port = listener.getsockname()[1]
        url = ""
        if settings.role == "worker":
            url = settings.advertise_url or _base_url(settings, _own_address(settings.host), port)
        process = stack.enter_context(app.build(settings, model, decoder=decoder, url=url))
        config = uvicorn.Config(
            create_app(process, settings),
            log_config=None,
            log_level="warning",
            access_log=False,
            timeout_graceful_shutdown=3,
            ssl_certfile=settings.tls_cert,
            ssl_keyfile=settings.tls_key,
            # The access rules read them, once they have seen who sent them.
            proxy_headers=False,
        )
        _return_freed_memory()
        # Searching all that has been loaded for garbage would stall the cameras now and then.
        gc.freeze()
        announce(_base_url(settings, settings.host, port))
        _Server(config, process).run([listener])


def _load(settings: ServerSettings) -> Model:
    model = load_model(
        settings.model,
        settings.backend,
        settings.device,
        reid=settings.reid_model,
        acsiam=settings.acsiam_model,
        macn=settings.macn_model,
        live=True,
    )
    _log.info("model %s on %s (%s)", model.name, model.backend_name, model.device)
    _log.info("tracking with %s and %s", model.reid.name, model.acsiam.name)
    return model


def _return_freed_memory() -> None:
    """glibc would keep the tens of megabytes that loading the models has used and freed."""
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def _check_certificate(settings: ServerSettings) -> None:
    if not settings.tls_cert:
        return
    for path in filter(None, (settings.tls_cert, settings.tls_key)):
        # OpenSSL's error would not name the file.
        path.open("rb").close()
    try:
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        context.load_cert_chain(settings.tls_cert, settings.tls_key, password="")
    except ssl.SSLError:
        raise HeadcountError(
            "--tls-cert and --tls-key: must be a certificate and its own key, in PEM and without "
            "a passphrase"
        ) from None


def _base_url(settings: ServerSettings, host: str, port: int) -> str:
    scheme = "https" if settings.tls_cert else "http"
    return f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"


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
