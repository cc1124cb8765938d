"""Runs the service until it is told to stop."""

import os
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import ExitStack

import uvicorn
from fastapi.concurrency import run_in_threadpool

from headcount.api import roles
from headcount.api.app import create_app
from headcount.api.dependencies import Process
from headcount.settings.server import ServerSettings
from headcount_models.errors import HeadcountError


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, process: Process) -> None:
        super().__init__(config)
        self._process = process

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # Uvicorn waits for open replies. Streams must end, and cameras move, before that.
        await run_in_threadpool(self._process.wind_down)
        await super().shutdown(sockets)


def serve(settings: ServerSettings, announce: Callable[[str], None]) -> None:
    """`announce` gets the base URL once the port is open."""
    # Uvicorn raises the signal again after its own shutdown, which would skip the closing below.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with ExitStack() as stack:
        model = None if settings.role == "api" else roles.load(settings)
        listener = stack.enter_context(_listen(settings.host, settings.port))
        port = listener.getsockname()[1]
        process = roles.start(settings, model, port, stack)
        stack.callback(process.close)
        config = uvicorn.Config(
            create_app(process, settings),
            log_config=None,
            log_level="warning",
            access_log=False,
            timeout_graceful_shutdown=3,
        )
        announce(roles.base_url(settings.host, port))
        _Server(config, process).run([listener])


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
