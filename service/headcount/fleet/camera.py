"""A fleet's camera as any process sees it in Redis."""

from collections.abc import Mapping
from dataclasses import dataclass

from headcount.fleet.feed import FleetFeed
from headcount.fleet.records import State
from headcount.outputs.metrics import CameraFigures
from headcount.results import Totals
from headcount.runtime.connection import Health
from headcount.settings.camera import CameraSettings


@dataclass(frozen=True)
class FleetCamera:
    """It answers as `live.registry.LocalCamera` does."""

    settings: CameraSettings
    read_only: bool
    state: State
    totals: Mapping[str, Totals]
    feed: FleetFeed

    @property
    def worker(self) -> str | None:
        return self.state.worker

    def health(self) -> Health:
        return Health(self.state.status, self.state.error)

    def newest_json(self) -> str | None:
        return self.feed.latest()

    def figures(self) -> CameraFigures:
        state = self.state
        return CameraFigures(
            self.settings.id,
            state.status == "online",
            state.overloaded,
            state.fps,
            state.result,
            state.frames,
            state.dropped,
            self.totals,
        )
