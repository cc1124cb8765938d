"""The whole fleet as one service. It keeps nothing itself: every answer comes from Redis."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from prometheus_client.core import Metric

from headcount.analytics.periods import DAY_S
from headcount.fleet import roster
from headcount.fleet.areas import FleetAreas
from headcount.fleet.camera import FleetCamera
from headcount.fleet.catalogue import Catalogue, Listed
from headcount.fleet.feed import FleetFeed
from headcount.fleet.history import FleetHistory
from headcount.fleet.journal import FleetJournal
from headcount.fleet.records import Numbers, State
from headcount.outputs import metrics
from headcount.outputs.redis_client import RedisFaultError
from headcount.outputs.redis_writes import Command
from headcount.results import FrameResult
from headcount.runtime.errors import NO_CAMERA, UnknownError, require_new, require_writable
from headcount.runtime.groups import GroupFigures
from headcount.runtime.registry import Site
from headcount.settings.camera import CameraSettings
from headcount.store.journal import Event


class Fleet:
    """It answers as `live.registry.Registry` does."""

    def __init__(self, catalogue: Catalogue, site: Site) -> None:
        self._catalogue, self.link, self.site = catalogue, catalogue.link, site
        self.areas, self.journal = FleetAreas(catalogue), FleetJournal(self.link)
        self.metrics = metrics.Metrics(self._families)
        self._closed = False

    def readiness(self) -> dict[str, str]:
        self._catalogue.cameras()
        return {}

    def history(self) -> FleetHistory:
        return FleetHistory(self.link, self.site.retention)

    def events(self) -> list[Event]:
        return self.journal.events()

    def firing(self) -> list[Event]:
        return list(filter(None, self.journal.alerts().values()))

    def group_figures(self) -> list[GroupFigures]:
        return _groups(self.cameras())

    def cameras(self) -> list[FleetCamera]:
        return self._seen(list(self._catalogue.cameras().values()))

    def get(self, camera_id: str) -> FleetCamera:
        return self._seen([self._listed(camera_id)])[0]

    def results(self) -> dict[str, FrameResult]:
        """Give the fresh results by camera, without their heads."""
        return _results(self.cameras())

    def add(self, settings: CameraSettings) -> FleetCamera:
        def decide() -> list[Command]:
            require_new("camera", settings.id, self._catalogue.cameras(), self.site.max_cameras)
            return [self._catalogue.saving(settings), State().saving(self.link, settings.id)]

        self._catalogue.change(decide)
        return self.get(settings.id)

    def change(
        self, camera_id: str, edit: Callable[[CameraSettings], CameraSettings]
    ) -> FleetCamera:
        self._catalogue.change(lambda: [self._catalogue.saving(edit(self._writable(camera_id)))])
        return self.get(camera_id)

    def remove(self, camera_id: str) -> None:
        def decide() -> list[Command]:
            self._writable(camera_id)
            link, numbers = self.link, self.link.key("numbers", camera_id)
            return [
                ("HDEL", link.key("cameras"), camera_id),
                # Without this key, its holder can write no more.
                ("DEL", link.key("holder", "camera", camera_id), link.key("state", camera_id)),
                link.published.withdrawal(camera_id),
                ("HDEL", numbers, "totals"),
                ("EXPIRE", numbers, int(DAY_S * self.site.retention.history_days) + DAY_S),
            ]

        self._catalogue.change(decide)

    def wind_down(self) -> None:
        """End the open streams."""
        self._closed = True

    def close(self) -> None:
        self.link.client.close()

    def _listed(self, camera_id: str) -> Listed[CameraSettings]:
        if listed := self._catalogue.cameras().get(camera_id):
            return listed
        raise UnknownError(NO_CAMERA)

    def _writable(self, camera_id: str) -> CameraSettings:
        listed = self._listed(camera_id)
        require_writable("camera", camera_id, read_only=listed.read_only)
        return listed.settings

    def _is_open(self, camera_id: str) -> bool:
        return not self._closed and camera_id in self._catalogue.cameras()

    def _seen(self, listed: Sequence[Listed[CameraSettings]]) -> list[FleetCamera]:
        link, names = self.link, [each.settings.id for each in listed]
        states = link.values([link.key("state", name) for name in names])
        numbers = link.run([Numbers.reading(link, name) for name in names])
        return [
            FleetCamera(
                each.settings,
                each.read_only,
                State.parse(state),
                Numbers.parse(*stored).totals,
                FleetFeed(link, name, partial(self._is_open, name)),
            )
            for name, each, state, stored in zip(names, listed, states, numbers, strict=True)
        ]

    def _families(self) -> Iterator[Metric]:
        try:
            cameras = self.cameras()
            results = _results(cameras)
            site = metrics.SiteFigures(
                cameras=len(cameras),
                unassigned=sum(camera.worker is None for camera in cameras),
                capacities=[each.capacity for each in roster.members(self.link)],
                visitors={group.id: group.visitors for group in _groups(cameras)},
                areas={area.settings.id: area.figures(results) for area in self.areas},
                alerts={(*key,): event for key, event in self.journal.alerts().items()},
            )
        except RedisFaultError:
            yield metrics.of_redis(up=False)
            return
        yield metrics.of_redis(up=True)
        yield from metrics.of_cameras(camera.figures() for camera in cameras)
        yield from metrics.of_site(site)


def _results(cameras: Sequence[FleetCamera]) -> dict[str, FrameResult]:
    return {each.settings.id: each.state.result for each in cameras if each.state.result}


def _groups(cameras: Sequence[FleetCamera]) -> list[GroupFigures]:
    members = defaultdict(list)
    for camera in cameras:
        if camera.settings.group:
            members[camera.settings.group].append(camera)
    figures = []
    for group, its in sorted(members.items()):
        state = next((each.state for each in its if each.state.since), State())
        names = [each.settings.id for each in its]
        figures.append(GroupFigures(group, names, state.visitors, state.since, state.remembered))
    return figures
