"""One network's turn on its device."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch


class DeviceQueue:
    """Lets one thread at a time use a network, on a CUDA stream of its own.

    NVDEC works on the default stream, where networks and decoders would wait for each other.
    """

    def __init__(self, device: torch.device) -> None:
        self._lock = threading.Lock()
        self._stream = None
        if device.type == "cuda":
            # The weights may still be on their way.
            torch.cuda.synchronize()
            self._stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]

    @contextmanager
    def turn(self) -> Iterator[None]:
        with self._lock, torch.cuda.stream(self._stream):
            yield

    def wait(self) -> None:
        if self._stream is not None:
            self._stream.synchronize()
