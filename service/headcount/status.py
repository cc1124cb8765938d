"""How a camera is doing, in the form that every process sees."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from headcount.results import CameraTotals, FrameResult
from headcount.settings.camera import CameraSettings

Status = Literal["connecting", "online", "degraded", "offline"]


class Health(NamedTuple):
    status: Status
    error: str | None = None

    @property
    def why_no_result(self) -> str:
        return f"the camera is {self.status}: {self.error or 'there is no fresh result yet'}"


@dataclass(frozen=True)
class CameraState:
    """What the process that runs a camera says of it. A fleet stores these fields as JSON.

    Attributes:
        worker, url: In a fleet, the worker that holds the camera, and its address.
        frames, dropped: How many frames were analysed, and how many were not, by reason.
        result: The newest one if it is fresh, without its heads.
        model_error: Why the model that the camera names is not the one that counts.
        watches_flow: Whether it has an alert on a line's flow.
        visitors, since, remembered: The figures of its group's gallery.
    """

    status: Status = "connecting"
    error: str | None = None
    worker: str | None = None
    url: str | None = None
    fps: float = 0.0
    overloaded: bool = False
    frames: int = 0
    dropped: Mapping[str, int] = field(default_factory=dict)
    result: FrameResult | None = None
    visitors: int = 0
    since: str | None = None
    remembered: int = 0
    model_error: str | None = None
    watches_flow: bool = False

    @property
    def health(self) -> Health:
        return Health(self.status, self.error)


class CameraEntry(NamedTuple):
    """All that is known of a camera."""

    settings: CameraSettings
    state: CameraState
    totals: CameraTotals
    read_only: bool = False


def fresh_results(cameras: Iterable[CameraEntry]) -> dict[str, FrameResult]:
    return {each.settings.id: each.state.result for each in cameras if each.state.result}


class WorkerLoad(NamedTuple):
    """A process that takes cameras.

    Attributes:
        movable: How many of those that it holds are in no group.
        limit: The most that it takes now. Overload puts that under its `capacity`.
    """

    id: str
    url: str
    capacity: int
    held: int
    movable: int
    limit: int

    @property
    def room(self) -> int:
        return self.limit - self.held

    def load(self, more: int = 0) -> float:
        return (self.held + more) / self.capacity
