"""Has uploads decoded by a child process, so that no file can take the cameras down."""

import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from multiprocessing.reduction import send_handle
from typing import IO, Any, NamedTuple

import av
import numpy as np

from headcount.ingest.frames import Decoded, Display, TooLargeError
from headcount.ingest.recordings import Warn
from headcount_models.errors import HeadcountError


class DecodingLimits(NamedTuple):
    """For one file: the time on a processor, and all the memory of the process."""

    time_s: float = 120
    memory_mb: int = 1024


class UploadDecoder:
    """Decodes one file at a time. The child starts at the first, and again after it was lost."""

    def __init__(self, limits: DecodingLimits) -> None:
        self._limits, self._turn = limits, threading.Lock()
        self._child: _Child | None = None

    @contextmanager
    def frames(self, file: IO[bytes], warn: Warn) -> Iterator[Iterator[Decoded]]:
        """Give the frames that default settings keep, already scaled to their `max_side`."""
        with self._turn:
            if self._child and self._child.process.poll() is not None:
                self.close()
            child = self._child = self._child or _Child(self._limits)
            try:
                yield child.frames(file, warn)
            finally:
                if child.is_busy:
                    self.close()

    def close(self) -> None:
        child, self._child = self._child, None
        if child:
            child.end()


class _Child:
    """`upload_process.py` is the other end."""

    def __init__(self, limits: DecodingLimits) -> None:
        self._limits, self.is_busy = limits, False
        self._link: Connection[Any, Any]
        self._link, far_end = Pipe()
        env = {key: value for key, value in os.environ.items() if not key.startswith("HEADCOUNT_")}
        with far_end:
            self.process = subprocess.Popen(
                [sys.executable, "-Pm", "headcount.ingest.upload_process", *map(str, limits)],
                stdin=far_end.fileno(),
                stdout=subprocess.DEVNULL,
                env=env | {"OPENBLAS_NUM_THREADS": "1"},
                # Ctrl+C is for the service. The child ends when its link does.
                start_new_session=True,
            )

    def end(self) -> None:
        self.process.kill()
        self.process.wait()
        self._link.close()

    def frames(self, file: IO[bytes], warn: Warn) -> Iterator[Decoded]:
        descriptor = file.fileno()
        file.flush()
        self.is_busy = True
        try:
            send_handle(self._link, descriptor, self.process.pid)
            while "end" not in (message := json.loads(self._receive())):
                if "warning" in message:
                    warn(message["warning"])
                else:
                    yield self._decoded(**message)
        except (EOFError, OSError):
            if self.process.wait() == -signal.SIGPROF:
                raise self._too_slow() from None
            raise HeadcountError("the decoder crashed on it; the file may be damaged") from None
        self.is_busy = False
        if message["end"]:
            raise (TooLargeError if message["too_large"] else HeadcountError)(message["end"])

    def _decoded(self, shape: list[int], size: list[int], pts_s: float, position: int) -> Decoded:
        picture = np.frombuffer(self._receive(), np.uint8).reshape(shape)
        stored = av.VideoFrame.from_ndarray(picture, "rgb24")
        return Decoded(stored, Display(size[0], size[1]), pts_s, position)

    def _receive(self) -> bytes:
        # The child's own timer does not run while it hangs. A minute is left for it to start.
        if not self._link.poll(self._limits.time_s + 60):
            raise self._too_slow()
        return self._link.recv_bytes()

    def _too_slow(self) -> TooLargeError:
        return TooLargeError(f"decoding it takes over the limit of {self._limits.time_s:g} s")
