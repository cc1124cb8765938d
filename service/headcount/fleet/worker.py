"""A worker: takes its share of the fleet's cameras by lease, and gives them to its analyser."""

import logging
import secrets
import socket
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from prometheus_client.core import Metric

from headcount.fleet import roster
from headcount.fleet.leader import HISTORY_EVERY_S, Leader
from headcount.fleet.lease import Lease, lost_among, revoke
from headcount.fleet.overload import CameraLimit
from headcount.outputs import metrics
from headcount.runtime.analyser import Analyser
from headcount.settings.camera import CameraSettings
from headcount.status import CameraState, WorkerLoad
from headcount.store.protocols import Ledger, StoreError, UnreachableError
from headcount.store.redis.states import saving_state
from headcount.store.redis.store import RedisStore
from headcount.store.redis.writes import Write

_log = logging.getLogger(__name__)

# After an outage, those who held the cameras get this long to renew their leases.
_SETTLE_S = 3.0
# Each camera that stops queues its last write, and the publisher's queue holds only so many.
_STOPPED_AT_ONCE = 400


@dataclass
class _Leased:
    camera: str
    lease: Lease
    ledger: Ledger
    history_due_s: float = 0.0


class Worker:
    """`up` tells whether its last round went through."""

    def __init__(
        self,
        analyser: Analyser,
        store: RedisStore,
        leader: Leader,
        *,
        url: str,
        capacity: int,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.id = f"{socket.gethostname()}-{secrets.token_hex(3)}"
        self._analyser, self._store, self._client = analyser, store, store.client
        self._leader, self._clock = leader, clock
        self._url, self._capacity, self._limit = url, capacity, CameraLimit(capacity)
        self._held: dict[str, _Leased] = {}
        # Stopped, and not yet handed over.
        self._leaving: dict[str, _Leased] = {}
        self._group_leases: dict[str, Lease] = {}
        self._settled_s, self.up = 0.0, True

    def round(self) -> None:
        try:
            self._round()
        except Exception as error:
            self.up = False
            if isinstance(error, StoreError):
                self._settled_s = self._clock() + _SETTLE_S
                raise StoreError(f"{error}; counting goes on, and no camera moves") from None
            raise
        self.up = True

    def leave(self) -> None:
        """Hand over all cameras. Call it after the last round."""
        try:
            try:
                roster.leave(self._client, self.id)
            finally:
                self._give_up(list(self._held), "the worker stops")
                self._write()
            for lease in self._group_leases.values():
                lease.release()
            self._leader.release()
        except StoreError as error:
            _log.warning("%s; the leases will run out by themselves", error)

    def metrics(self) -> Iterator[Metric]:
        cameras = self._analyser.cameras
        yield from metrics.of_cameras(camera.entry() for camera in cameras.values())
        yield metrics.level("worker_cameras", "Cameras that this worker holds", len(cameras))
        yield metrics.level("worker_capacity", "Cameras that it can take", self._limit.value)
        yield metrics.of_store(up=self.up)
        publisher = self._store.publisher
        yield from metrics.of_publishing(publisher.dropped, up=publisher.up)

    def _round(self) -> None:
        lost = lost_among(self._client, {name: each.lease for name, each in self._held.items()})
        self._give_up(lost, "its lease was lost, or it was deleted")
        for group in lost_among(self._client, self._group_leases):
            del self._group_leases[group]
        listed = {name: each.settings for name, each in self._store.catalogue.cameras().items()}
        self._follow(listed)
        settled = self._clock() >= self._settled_s
        workers = self._announce(listed, settled=settled)
        if settled and self._share(listed, workers):
            self._announce(listed, settled=settled)
        try:
            self._write()
        finally:
            if settled:
                self._leader.check()

    def _announce(self, listed: Mapping[str, CameraSettings], *, settled: bool) -> list[WorkerLoad]:
        """A silent worker's cameras need not wait for its leases, unless Redis was the cause."""
        workers, silent = roster.announce(self._client, self._load())
        if silent and settled:
            groups = {("group", each.group) for each in listed.values() if each.group}
            revoke(self._client, [*groups, *(("camera", name) for name in listed)], silent)
        return workers

    def _load(self) -> WorkerLoad:
        held, movable, analyser = len(self._held), len(self._movable()), self._analyser
        # With key frames alone it may drop none, but it is still short of time.
        overloaded = bool(analyser.shedding.key_frames_within_s) or any(
            camera.pace.overloaded for camera in analyser.cameras.values()
        )
        self._limit.update(held, self._clock(), overloaded=overloaded)
        return WorkerLoad(self.id, self._url, self._capacity, held, movable, self._limit.value)

    def _movable(self) -> list[str]:
        return [name for name, each in self._analyser.cameras.items() if not each.settings.group]

    def _follow(self, listed: Mapping[str, CameraSettings]) -> None:
        """Bring the cameras in line with the catalogue."""
        self._give_up([name for name in self._held if name not in listed], "it was deleted")
        apart = [name for name in self._held if not self._hold_group(listed[name].group)]
        self._give_up(apart, "another worker holds its group")
        self._analyser.change(listed)
        for group in self._group_leases.keys() - {listed[name].group for name in self._held}:
            self._group_leases.pop(group).release()

    def _hold_group(self, group: str | None) -> bool:
        """A gallery never leaves memory, so one worker holds all cameras of its group."""
        if group and group not in self._group_leases:
            if not (lease := Lease(self._client, "group", group, owner=self.id)).take():
                return False
            self._group_leases[group] = lease
        # Opening it calls Redis, which must not fail halfway through a camera's change.
        self._analyser.groups.gallery(group)
        return True

    def _share(self, listed: Mapping[str, CameraSettings], workers: Sequence[WorkerLoad]) -> bool:
        """Take free cameras, or give one up. Tell whether that changed anything."""
        before, free = len(self._held), []
        if sum(each.held for each in workers) < len(listed):
            leases = self._client.values([self._client.key("lease", "camera", n) for n in listed])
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
        if roster.needs_room(workers, unassigned=bool(free)):
            self._limit.make_room(self._clock(), unassigned=bool(free))
        return len(self._held) != before

    def _take(self, settings: CameraSettings) -> bool:
        name, lease = settings.id, Lease(self._client, "camera", settings.id, owner=self.id)
        is_new = name not in self._held and name not in self._leaving
        has_room = is_new and len(self._held) < self._capacity
        if not (has_room and self._hold_group(settings.group) and lease.take()):
            return False
        ledger = self._store.behind(lease.held).ledger(name)
        self._analyser.start(settings, ledger)
        self._held[name] = _Leased(name, lease, ledger)
        _log.info("camera %s: taken", name, extra={"camera": name})
        return True

    def _give_up(self, names: Collection[str], cause: str) -> None:
        listed = list(names)
        for first in range(0, len(listed), _STOPPED_AT_ONCE):
            self._analyser.stop(some := listed[first : first + _STOPPED_AT_ONCE])
            for name in some:
                self._leaving[name] = self._held.pop(name)
                _log.info("camera %s: given up, as %s", name, cause, extra={"camera": name})
            self._store.publisher.drain()

    def _write(self) -> None:
        """Write the history that is due, and then all states and hand-overs in one exchange."""
        writes, handed_over = list[Write](), list[str]()

        def save(leased: _Leased, state: CameraState) -> None:
            writes.append(([saving_state(self._client, leased.camera, state)], leased.lease.held))

        def step(leased: _Leased) -> None:
            if camera := self._analyser.cameras.get(leased.camera):
                save(leased, replace(camera.entry().state, worker=self.id, url=self._url))
            if not camera or self._clock() >= leased.history_due_s:
                leased.ledger.history.flush()
                leased.history_due_s = self._clock() + HISTORY_EVERY_S
            if not camera:
                save(leased, CameraState())
                writes.extend(leased.lease.releasing)
                handed_over.append(leased.camera)

        try:
            _for_each([*self._held.values(), *self._leaving.values()], step)
        finally:
            self._client.send(writes)
            for name in handed_over:
                del self._leaving[name]


def _for_each(cameras: Iterable[_Leased], step: Callable[[_Leased], None]) -> None:
    """One camera's failure is raised only after the others have had their turn."""
    failure: Exception | None = None
    unanswered = 0
    for leased in cameras:
        try:
            step(leased)
        except StoreError as error:
            failure = StoreError(f"camera {leased.camera}: {error}")
            unanswered = unanswered + 1 if isinstance(error, UnreachableError) else 0
            # Each further camera would wait for its own time-out.
            if unanswered > 1:
                break
        except Exception as error:  # noqa: BLE001 - It is raised below.
            failure = error
    if failure:
        raise failure
