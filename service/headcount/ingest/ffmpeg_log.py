"""Hears what FFmpeg tells only in its log: lost RTP packets, and pictures too large to decode.

The HEVC decoder paints a picture with a hole in its data as if it were whole.
"""

import logging
import re
import threading

import av


class _Listener(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        message = str(record.msg)
        if message.startswith("RTP: missed"):
            _of_thread.lost = True
        elif found := re.match(r"Picture size (\d+)x(\d+)", message):
            _of_thread.refused_size = int(found[1]), int(found[2])


_of_thread, _listener = threading.local(), _Listener()


def listen() -> None:
    """Switch FFmpeg's log on, for the whole process. It quotes URLs, so it goes nowhere else."""
    log = logging.getLogger("libav")
    log.handlers, log.propagate = [_listener], False
    av.logging.set_skip_repeated(False)
    av.logging.set_level(av.logging.WARNING)


def take_loss() -> bool:
    """Tell whether the stream that this thread reads has lost packets since the last call."""
    return bool(vars(_of_thread).pop("lost", False))


def take_refused_size() -> tuple[int, int]:
    """Give the size of a picture that this thread's decoder refused since the last call, or 0×0."""
    size: tuple[int, int] = vars(_of_thread).pop("refused_size", (0, 0))
    return size
