"""Runs several workers on one machine, as one interpreter cannot keep many cores busy."""

import ctypes
import logging
import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping
from functools import partial
from urllib.parse import urlsplit

from headcount.settings.server import ServerSettings
from headcount_models.cores import usable_cores
from headcount_models.errors import HeadcountError

_log = logging.getLogger(__name__)

_CORES_PER_WORKER = 2
_POLL_S = 0.5
_PR_SET_PDEATHSIG = 1


def run_workers(settings: ServerSettings, flags: Mapping[str, object]) -> None:
    """Give each worker these flags, its own port and its own cores. One that is killed returns."""
    if sys.platform != "linux":
        raise HeadcountError("--workers needs Linux; start each worker by itself")
    count = settings.workers or max(usable_cores() // _CORES_PER_WORKER, 1)
    cores = sorted(os.sched_getaffinity(0))

    def start(number: int) -> "subprocess.Popen[bytes]":
        given = {**flags, **_own_settings(settings, number)}
        # Flags would show passwords in the process list.
        env = {f"HEADCOUNT_{k.upper()}": str(v) for k, v in given.items() if v is not None}
        first, last = (each * len(cores) // count for each in (number, number + 1))
        return subprocess.Popen(
            [sys.executable, "-m", "headcount", "serve"],
            env=os.environ | env,
            preexec_fn=partial(_confine, cores[first : max(last, first + 1)]),
            # Ctrl+C would otherwise reach it twice, which cuts its hand-over short.
            start_new_session=True,
        )

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    workers = [start(number) for number in range(count)]
    try:
        while True:
            time.sleep(_POLL_S)
            for number, status in enumerate(each.poll() for each in workers):
                if status is not None and status > 0:
                    raise HeadcountError(f"worker {number + 1} of {count} failed, so all stop")
                if status is not None:
                    _log.warning("worker %d of %d ended, so it starts again", number + 1, count)
                    workers[number] = start(number)
    finally:
        for worker in workers:
            worker.terminate()
        for worker in workers:
            worker.wait()


def _own_settings(settings: ServerSettings, number: int) -> dict[str, object]:
    """The ports follow one another, both where the workers listen and where they are reached."""
    url = settings.advertise_url
    if url:
        parts = urlsplit(url)
        if not parts.port:
            raise HeadcountError("with --workers, --advertise-url must have the first one's port")
        host = parts.netloc.rpartition(":")[0]
        url = parts._replace(netloc=f"{host}:{parts.port + number}").geturl()
    return {"workers": 1, "port": settings.port and settings.port + number, "advertise_url": url}


def _confine(cores: list[int]) -> None:
    os.sched_setaffinity(0, cores)
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
