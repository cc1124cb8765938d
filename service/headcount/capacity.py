"""Measures how many cameras this machine holds, by running them as the service does."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from av.codec.hwaccel import HWAccel

from headcount import app
from headcount.inference.backend import Model
from headcount.runtime.process import Process
from headcount.settings.camera import CameraSettings
from headcount.settings.server import ServerSettings
from headcount.stages import spent_s
from headcount.status import CameraState
from headcount_models.errors import HeadcountError

MAX_DROPPED = 0.01
# A machine that falls behind in decoding drops nothing for the first second or two.
_MIN_PACE = 0.95
_SETTLE_S = 2.0
_START_S = 60.0


@dataclass(frozen=True)
class Trial:
    """Some cameras, run for a while.

    Attributes:
        fps: Results a second, the mean over the cameras.
        dropped: The share of kept frames that found no time.
        latency_ms: Percentiles, from the centre frame's arrival to its result.
        memory_mb: Of the whole process at the end; None where the system does not tell.
        stages_ms: Time for each result.
    """

    cameras: int
    fps: float
    dropped: float
    latency_ms: dict[str, float]
    cores: float
    memory_mb: float | None
    stages_ms: dict[str, float]

    def holds(self, alone: "Trial") -> bool:
        """Tell whether the cameras kept the pace that one has `alone`."""
        return self.dropped < MAX_DROPPED and self.fps >= _MIN_PACE * alone.fps


def search(
    run: Callable[[int], Trial], most: int, only: int | None = None
) -> Iterator[tuple[Trial, bool]]:
    """Yield trials, and whether each held.

    The first is of one camera. Then comes that of `only` cameras; or else their number doubles
    until a trial fails, and the gap to the last that held is halved until none is left.
    """
    trial = alone = run(1)
    held, failed = 0, most + 1
    while True:
        yield trial, trial.holds(alone)
        held, failed = (trial.cameras, failed) if trial.holds(alone) else (held, trial.cameras)
        if trial.cameras == only or (not only and held + 1 == failed):
            return
        trial = run(only or (min(2 * held, most) if failed > most else (held + failed) // 2))


def run_trial(
    model: Model, camera: CameraSettings, decoder: HWAccel | None, seconds: float, count: int
) -> Trial:
    latencies_s: list[float] = []
    copies = [camera.model_copy(update={"id": f"bench-{number}"}) for number in range(count)]
    with (
        TemporaryDirectory(prefix="headcount-bench-") as scratch,
        app.build(
            # Constructing them keeps the environment's Redis and webhook out of the trial.
            ServerSettings.model_construct(data_dir=Path(scratch), cameras=copies),
            model,
            decoder=decoder,
            observe_latency=latencies_s.append,
            sheds=False,
        ) as process,
    ):
        _await_start(process)
        latencies_s.clear()
        before = _totals(process)
        time.sleep(seconds)
        spent = {name: total - before[name] for name, total in _totals(process).items()}
        memory = process.metrics.registry.get_sample_value("process_resident_memory_bytes")
        _check_online(process)
    if not spent["frames"]:
        raise HeadcountError("no frame was analysed in that time; raise --seconds")
    return Trial(
        count,
        spent["frames"] / spent["clock"] / count,
        spent["dropped"] / (spent["frames"] + spent["dropped"]),
        {f"p{share}": 1000 * float(np.percentile(latencies_s, share)) for share in (50, 95, 99)},
        spent["processor"] / spent["clock"],
        memory and memory / 1e6,
        {stage: 1000 * spent[stage] / spent["frames"] for stage in spent_s()},
    )


def _states(process: Process) -> list[CameraState]:
    assert process.registry
    return [camera.state for camera in process.registry.cameras()]


def _await_start(process: Process) -> None:
    deadline_s = time.monotonic() + _START_S
    while not all(camera.frames for camera in _states(process)):
        _check_online(process)
        if time.monotonic() > deadline_s:
            raise HeadcountError(f"the cameras gave no result in {_START_S:.0f} s")
        time.sleep(0.1)
    time.sleep(_SETTLE_S)


def _check_online(process: Process) -> None:
    cameras = _states(process)
    for camera in cameras:
        if cause := camera.error:
            among = f", opened {len(cameras)} times" if len(cameras) > 1 else ""
            raise HeadcountError(f"the source{among}: {cause}")


def _totals(process: Process) -> dict[str, float]:
    cameras = _states(process)
    return spent_s() | {
        "frames": sum(camera.frames for camera in cameras),
        "dropped": sum(camera.dropped["overload"] + camera.dropped["error"] for camera in cameras),
        "processor": time.process_time(),
        "clock": time.monotonic(),
    }
