"""A worker: takes its share of the fleet's cameras by lease, and runs them."""

import itertools
import logging
import secrets
import socket
import threading
import time
from collections.abc import Iterator, Mapping, Sequence

from av.codec.hwaccel import HWAccel
from prometheus_client.core import Metric

from headcount.fleet import roster
from headcount.fleet.catalogue import Catalogue
from headcount.fleet.front import Fleet
from headcount.fleet.held import HeldCamera
from headcount.fleet.lease import Lease
from headcount.fleet.watch import Watch
from headcount.inference.backend import Model
from headcount.outputs import metrics
from headcount.outputs.redis_streams import RedisPublisher
from headcount.runtime.camera import Camera, Shared, await_teardown
from headcount.runtime.errors import UnavailableError
from headcount.runtime.groups import Groups
from headcount.runtime.registry import Site, readiness
from headcount.runtime.scheduler import Scheduler
from headcount.settings.camera import CameraSettings
from headcount_models.errors import HeadcountError

_log = logging.getLogger(__name__)

_ROUND_S = 0.5
# After an outage, those who held the cameras get this long to renew their leases.
_SETTLE_S = 3.0
# Each holder of a group gets this many person ids, so that it never has to ask for more.
_PERSON_IDS = 100_000_000


class Worker:
    def __init__(
        self,
        model: Model,
        catalogue: Catalogue,
        site: Site,
        decoder: HWAccel | None,
        *,
        url: str,
        capacity: int,
    ) -> None:
        self.id = f"{socket.gethostname()}-{secrets.token_hex(3)}"
        self.model, self.site, self._url, self._capacity = model, site, url, capacity
        self._catalogue, self._link = catalogue, catalogue.link
        self._fleet = Fleet(catalogue, site)
        self._watch = Watch(self._fleet)
        self._publisher = RedisPublisher(self._link.client, self._link.published.prefix)
        self.groups = Groups(self._person_ids, site.gallery_rules)
        self.metrics = metrics.Metrics(self._families)
        observe, scheduler = self.metrics.of_model(model), Scheduler(model.workers)
        self._shared = Shared(model, self.groups, scheduler, observe, decoder, site.hosts)
        # Replaced, never changed in place, so that reading needs no lock.
        self._held: dict[str, HeldCamera] = {}
        self._group_leases: dict[str, Lease] = {}
        self._fault: str | None = None
        self._settled_s = 0.0
        self._leaving = threading.Event()
        self._thread = threading.Thread(target=self._run, name="fleet", daemon=True)
        self._thread.start()

    def readiness(self) -> dict[str, str]:
        if not self._thread.is_alive():
            raise UnavailableError("the worker takes no cameras")
        return readiness(self._shared)

    def pictured(self, camera_id: str) -> tuple[Camera, CameraSettings]:
        """The settings are read anew, so that stricter privacy holds from its reply on."""
        held, listed = self._held.get(camera_id), self._catalogue.cameras().get(camera_id)
        if not held or not listed:
            raise UnavailableError("the camera is moving to another worker")
        return held.camera, listed.settings

    def wind_down(self) -> None:
        """Hand over all cameras."""
        self._leaving.set()
        self._thread.join()

    def close(self) -> None:
        self.wind_down()
        self._shared.scheduler.close()
        self._publisher.close()

    def _run(self) -> None:
        while not self._leaving.is_set():
            self.groups.expire()
            for held in self._held.values():
                held.camera.report_health()
            try:
                self._round()
            except Exception as error:  # noqa: BLE001 - The cameras must outlive any one fault.
                self._failed(error)
            else:
                if self._fault:
                    _log.info("in touch with the fleet again")
                self._fault = None
            self._leaving.wait(_ROUND_S)
        self._leave()

    def _failed(self, error: Exception) -> None:
        known = isinstance(error, HeadcountError)
        if str(error) != self._fault:
            _log.error("%s; counting goes on, and no camera moves", error, exc_info=not known)
        self._fault, self._settled_s = str(error), time.monotonic() + _SETTLE_S

    def _round(self) -> None:
        lost = [name for name, held in self._held.items() if not held.lease.renew()]
        self._give_up(lost, "its lease was lost, or it was deleted")
        leases = self._group_leases
        self._group_leases = {group: lease for group, lease in leases.items() if lease.renew()}
        listed = {name: each.settings for name, each in self._catalogue.cameras().items()}
        self._follow(listed)
        workers = roster.announce(self._link, self._member())
        settled = time.monotonic() >= self._settled_s
        if settled and self._share(listed, workers):
            roster.announce(self._link, self._member())
        for held in self._held.values():
            held.tell(self.id, self._url)
        if settled:
            self._watch.check()

    def _member(self) -> roster.Member:
        return roster.Member(
            self.id, self._url, self._capacity, len(self._held), len(self._movable())
        )

    def _movable(self) -> list[str]:
        return [name for name, held in self._held.items() if not held.camera.settings.group]

    def _follow(self, listed: Mapping[str, CameraSettings]) -> None:
        """Bring the cameras in line with the catalogue."""
        self._give_up([name for name in self._held if name not in listed], "it was deleted")
        apart = [name for name in self._held if not self._hold_group(listed[name].group)]
        self._give_up(apart, "another worker holds its group")
        for name, held in self._held.items():
            if held.camera.settings != listed[name]:
                held.camera.change(listed[name])
        groups = {listed[name].group for name in self._held}
        self.groups.keep(groups)
        for group in self._group_leases.keys() - groups:
            self._group_leases.pop(group).release()

    def _hold_group(self, group: str | None) -> bool:
        """A gallery never leaves memory, so one worker holds all cameras of its group."""
        if group and group not in self._group_leases:
            if not (lease := Lease(self._link, "group", group)).take():
                return False
            self._group_leases[group] = lease
        # Opening it calls Redis, which must not fail halfway through a camera's change.
        self.groups.gallery(group)
        return True

    def _share(
        self, listed: Mapping[str, CameraSettings], workers: Sequence[roster.Member]
    ) -> bool:
        """Take free cameras, or give one up. Tell whether that changed anything."""
        before, free = len(self._held), []
        if sum(each.held for each in workers) < len(listed):
            leases = self._link.values([self._link.key("lease", "camera", n) for n in listed])
            free = [each for each, lease in zip(listed.values(), leases, strict=True) if not lease]
        alone = [camera for camera in free if not camera.group]
        opens_group = roster.roomiest(workers) == self.id
        for camera in sorted((each for each in free if each.group), key=lambda c: str(c.group)):
            if camera.group in self._group_leases:
                self._take(camera)
            elif opens_group and self._take(camera):
                opens_group = False
        most = len(self._held) + roster.quotas(workers, len(alone))[self.id]
        for camera in alone:
            if len(self._held) < most:
                self._take(camera)
        if not alone and roster.giver(workers) == self.id:
            self._give_up(self._movable()[-1:], "another worker has more room")
        return len(self._held) != before

    def _take(self, settings: CameraSettings) -> bool:
        lease = Lease(self._link, "camera", settings.id)
        has_room = len(self._held) < self._capacity and settings.id not in self._held
        if not (has_room and self._hold_group(settings.group) and lease.take()):
            return False
        held = HeldCamera(settings, lease, self._shared, self._publisher, self._fleet.history())
        self._held = self._held | {settings.id: held}
        _log.info("camera %s: taken", settings.id, extra={"camera": settings.id})
        return True

    def _give_up(self, names: Sequence[str], cause: str) -> None:
        if not names:
            return
        leaving = [self._held[name] for name in names]
        self._held = {name: held for name, held in self._held.items() if name not in names}
        for name, held in zip(names, leaving, strict=True):
            held.camera.stop()
            _log.info("camera %s: given up, as %s", name, cause, extra={"camera": name})
        self._publisher.drain()
        for held in leaving:
            held.hand_over()

    def _leave(self) -> None:
        cameras = [held.camera for held in self._held.values()]
        try:
            try:
                roster.leave(self._link, self.id)
            finally:
                self._give_up(list(self._held), "the worker stops")
            for lease in self._group_leases.values():
                lease.release()
            self._watch.close()
        except HeadcountError as error:
            _log.warning("%s; the leases will run out by themselves", error)
        await_teardown(cameras)

    def _person_ids(self, group: str) -> Iterator[int]:
        last = self._link.call("HINCRBY", self._link.key("persons"), group, _PERSON_IDS)
        return itertools.count(last - _PERSON_IDS + 1)

    def _families(self) -> Iterator[Metric]:
        held = self._held.values()
        yield from metrics.of_cameras(each.camera.figures() for each in held)
        yield metrics.level("worker_cameras", "Cameras that this worker holds", len(held))
        yield metrics.level("worker_capacity", "Cameras that it can take", self._capacity)
        yield from metrics.of_outputs(self._publisher, self.site.webhook, stores=not self._fault)
