"""Hears of RTP packets that were lost.

The HEVC decoder paints a picture with a hole in its data as if it were whole, and FFmpeg tells of
the hole only in its log.
"""

import logging
import threading

import av


class _Gaps(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if str(record.msg).startswith("RTP: missed"):
            _of_thread.lost = True


_of_thread, _gaps = threading.local(), _Gaps()


def listen_for_loss() -> None:
    """Switch FFmpeg's log on, for the whole process. It quotes URLs, so it goes nowhere else."""
    log = logging.getLogger("libav")
    log.handlers, log.propagate = [_gaps], False
    av.logging.set_skip_repeated(False)
    av.logging.set_level(av.logging.WARNING)


def take_loss() -> bool:
    """Tell whether the stream that this thread reads has lost packets since the last call."""
    return bool(vars(_of_thread).pop("lost", False))
