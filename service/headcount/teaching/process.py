"""Starts the process that labels or fine-tunes, at a low priority, and follows its reports."""

import logging
import math
import os
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import IO

from pydantic import ValidationError

from headcount.settings.server import ServerSettings
from headcount.teaching.messages import Labelling, Report, Request
from headcount_models.cores import quota_cores, usable_cores
from headcount_models.errors import HeadcountError

_log = logging.getLogger(__name__)

_NEEDED = ("torch", "safetensors", "onnxscript", "huggingface_hub")
_LOGGED_LINES = 40


def missing_extra(*, teacher: bool = False) -> str | None:
    """Fine-tuning alone needs less than the `teacher` does."""
    if all(map(find_spec, (*_NEEDED, "transformers") if teacher else _NEEDED)):
        return None
    return (
        f"{'the teacher' if teacher else 'fine-tuning'} needs the teach extra; in the project's "
        "folder, run: pip install '.[teach]', and then restart the service. In a container, take "
        "the image of the target teach"
    )


def reports_of(
    request: Labelling | Request, settings: ServerSettings, wait: Callable[[], None]
) -> Generator[Report]:
    """Run the process until it ends or this is closed. `wait` is called while it says nothing."""
    others: deque[str] = deque(maxlen=_LOGGED_LINES)
    with _started(request, settings) as process:
        assert process.stdout
        try:
            for line in _lines(process.stdout, wait):
                try:
                    report = Report.model_validate_json(line)
                except ValidationError:
                    others.append(line.decode(errors="replace"))
                    continue
                if report.error:
                    raise HeadcountError(report.error)
                yield report
            status = process.wait()
        finally:
            process.kill()
    if status:
        _log.error("the teaching ended with status %d\n%s", status, "\n".join(others))
        killed = "it was killed, perhaps because memory ran out"
        raise HeadcountError(killed if status < 0 else "the log has the cause")


def _started(request: Labelling | Request, settings: ServerSettings) -> subprocess.Popen[bytes]:
    # A container's CPU limit stops all of its processes at once, whatever their priority.
    limited = quota_cores(Path("/")) < math.inf
    threads = max(1, usable_cores() - limited)
    # A thread that spins would take what it does not need.
    own = {"OMP_WAIT_POLICY": "PASSIVE"}
    if isinstance(request, Request):
        own["TMPDIR"] = str(request.work)
    if settings.device == "cpu":
        own["CUDA_VISIBLE_DEVICES"] = ""
    try:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "headcount.teaching"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env={"OMP_NUM_THREADS": str(threads)} | dict(os.environ) | own,
            bufsize=0,
        )
    except OSError as error:
        raise HeadcountError(f"its process cannot start: {error.strerror}") from error
    assert process.stdin
    with suppress(OSError):
        os.setpriority(os.PRIO_PROCESS, process.pid, os.nice(0) + settings.teach_nice)
    with suppress(OSError):
        # When memory runs out, Linux then ends this process and not the service.
        Path(f"/proc/{process.pid}/oom_score_adj").write_text("1000")
    with suppress(BrokenPipeError):
        process.stdin.write(request.model_dump_json().encode() + b"\n")
    return process


def _lines(pipe: IO[bytes], wait: Callable[[], None]) -> Iterator[bytes]:
    os.set_blocking(pipe.fileno(), False)
    rest = b""
    # It reads None while there is nothing yet.
    while (more := pipe.read(1 << 16)) != b"":
        *lines, rest = (rest + (more or b"")).split(b"\n")
        yield from lines
        if not more:
            wait()
