"""Starts the process that fine-tunes, so that the cameras come first, and follows its reports."""

import logging
import math
import os
import subprocess
import sys
import threading
from collections import deque
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from pydantic import ValidationError

from headcount.store.taught import Outcome
from headcount.teaching.job import Job, Report
from headcount_models.cores import quota_cores, usable_cores
from headcount_models.errors import HeadcountError

_log = logging.getLogger(__name__)

_NEEDED = ("torch", "safetensors", "onnxscript", "huggingface_hub")
_LOGGED_LINES = 40


def missing_extra() -> str | None:
    if all(map(find_spec, _NEEDED)):
        return None
    return (
        "fine-tuning needs the train extra; in the project's folder, run: pip install '.[train]', "
        "and then restart the service"
    )


class Trainer:
    """`report` and `outcome` are the newest. If it is `over` too soon, the report has an error."""

    def __init__(self, job: Job, niceness: int) -> None:
        self.job, self.report = job, Report()
        self.outcome: Outcome | None = None
        # A container's CPU limit stops all of its processes at once, whatever their priority.
        limited = quota_cores(Path("/")) < math.inf
        threads = max(1, usable_cores() - limited)
        # A GPU knows no priorities, and a thread that spins would take what it does not need.
        own = {"CUDA_VISIBLE_DEVICES": "", "OMP_WAIT_POLICY": "PASSIVE", "TMPDIR": str(job.work)}
        try:
            process = self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "headcount.teaching"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env={"OMP_NUM_THREADS": str(threads)} | dict(os.environ) | own,
                bufsize=0,
            )
        except OSError as error:
            raise HeadcountError(f"the training cannot start: {error.strerror}") from error
        assert process.stdin
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, process.pid, os.nice(0) + niceness)
        with suppress(OSError):
            # When memory runs out, Linux then ends this process and not the service.
            Path(f"/proc/{process.pid}/oom_score_adj").write_text("1000")
        with suppress(BrokenPipeError):
            process.stdin.write(job.model_dump_json().encode() + b"\n")
        self._stopped = False
        self._reader = threading.Thread(target=self._follow, name="training", daemon=True)
        self._reader.start()

    @property
    def over(self) -> bool:
        return not self._reader.is_alive()

    def stop(self) -> None:
        self._stopped = True
        self._process.kill()
        self._reader.join()

    def _follow(self) -> None:
        others: deque[str] = deque(maxlen=_LOGGED_LINES)
        with self._process as process:
            for line in process.stdout or ():
                try:
                    self.report = Report.model_validate_json(line)
                    self.outcome = self.report.outcome or self.outcome
                except ValidationError:
                    others.append(line.decode(errors="replace"))
        if not process.returncode or self.report.error or self._stopped:
            return
        _log.error("the training ended with status %d\n%s", process.returncode, "".join(others))
        killed = "it was killed, perhaps because memory ran out"
        self.report = Report(error=killed if process.returncode < 0 else "the log has the cause")
