"""Serves a process of the test's own on a port, so that a browser can open its console."""

import socket
import threading
from contextlib import contextmanager

import uvicorn


@contextmanager
def served(started):
    """Give the `Started` process, with an `address` and a `url` as a `Service` has them."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        config = uvicorn.Config(
            started.http.app, log_config=None, lifespan="off", timeout_graceful_shutdown=1
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        started.address = f"127.0.0.1:{listener.getsockname()[1]}"
        started.url = f"http://{started.address}"
        try:
            yield started
        finally:
            server.should_exit = True
            thread.join()
