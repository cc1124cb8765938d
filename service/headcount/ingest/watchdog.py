"""A watchdog for RTSP reads, which never return while a server sends RTCP reports and no video.

PyAV's read time-out would end them, but it takes the GIL several times for each RTP packet. So it
is left off, and switched on from another thread once a read is overdue. PyAV has no call for that.
"""

import ctypes
import struct
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import av
from av.container import InputContainer

_OFF = -1.0
_LONGEST_NAP_S = 5.0


@contextmanager
def watchdog(container: InputContainer, deadline_s: Callable[[], float]) -> Iterator[None]:
    """End a container's reads once the steady clock is past `deadline_s`, with `TimeoutError`."""
    done, fired = threading.Event(), threading.Event()

    def watch() -> None:
        while (left_s := deadline_s() - time.monotonic()) > 0:
            if done.wait(min(left_s, _LONGEST_NAP_S)):
                return
        if (timeout_s := _read_timeout(container)) is not None:
            fired.set()
            timeout_s.value = 0

    if container.read_timeout is None:
        threading.Thread(target=watch, name="watchdog", daemon=True).start()
    try:
        yield
    except av.FFmpegError:
        if not fired.is_set():
            raise
    finally:
        done.set()
    if fired.is_set():
        raise TimeoutError


def _read_timeout(container: InputContainer) -> ctypes.c_double | None:
    """Find the field that FFmpeg's interrupt callback reads, or none in an unknown layout.

    In PyAV's `Container`, the two time-outs are followed by a start time and this field.
    """
    memory = ctypes.string_at(id(container), type(container).__basicsize__)
    before = struct.pack("PP", id(container.open_timeout), id(container.read_timeout))
    at = memory.find(before) + struct.calcsize("PPd")
    if before not in memory or not memory.startswith(struct.pack("d", _OFF), at):
        return None
    return ctypes.c_double.from_address(id(container) + at)
