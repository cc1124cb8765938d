"""Builds a process of each role from the settings. Nothing else puts the parts together."""

import logging
import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from zoneinfo import ZoneInfo

from av.codec.hwaccel import HWAccel
from prometheus_client.core import Metric

from headcount.access.accounts import Accounts
from headcount.access.changes import ChangeLog
from headcount.access.vouchers import Vouchers
from headcount.auditing.recorder import recording
from headcount.auditing.trials import trial
from headcount.delivery.delivery import Delivery
from headcount.fleet.leader import Leader
from headcount.fleet.worker import Worker
from headcount.fleet.workers import FleetWorkers
from headcount.incidents.recorder import IncidentRecorder
from headcount.inference.backend import Model
from headcount.inference.batching import max_batch
from headcount.jobs.job import Context
from headcount.jobs.runner import Jobs
from headcount.outputs import metrics
from headcount.outputs.feed import MemoryFeeds
from headcount.outputs.mqtt.sink import Mqtt
from headcount.outputs.redis_streams import RedisStreams
from headcount.outputs.sink import Sink
from headcount.outputs.webhook import Webhook
from headcount.placement.monitor import PlacementMonitor
from headcount.runtime.analyser import Analyser
from headcount.runtime.camera import Resources
from headcount.runtime.clock import Clock
from headcount.runtime.expiry import Expiry
from headcount.runtime.groups import Groups
from headcount.runtime.models import Models
from headcount.runtime.monitor import Monitor
from headcount.runtime.process import Process
from headcount.runtime.registry import Registry
from headcount.runtime.scheduler import Scheduler
from headcount.runtime.shedding import Shedding
from headcount.runtime.sole_worker import SoleWorker
from headcount.runtime.supervisor import Supervisor
from headcount.runtime.turns import take_turns
from headcount.settings.server import ServerSettings, is_loopback
from headcount.store.pictures import PictureStore
from headcount.store.protocols import Repeat, Store, StoreError, UnreachableError
from headcount.store.redis import loss
from headcount.store.redis.store import RedisStore
from headcount.store.sqlite.backup import note_pictures_dir
from headcount.store.sqlite.store import SqliteStore
from headcount.teaching.picking import picking
from headcount.teaching.self_teaching import SelfTeaching
from headcount.teaching.training import labelling, training
from headcount.tracking.gallery import GalleryRules
from headcount_models.errors import HeadcountError

_log = logging.getLogger(__name__)

_JOB_KINDS = recording, trial, picking, labelling, training
# How often each background task runs.
_SAMPLE_S, _MONITOR_S, _ROUND_S, _WRITE_S, _EXPIRY_S = 0.05, 0.2, 0.5, 1.0, 5.0


@contextmanager
def build(
    settings: ServerSettings,
    model: Model | None,
    *,
    decoder: HWAccel | None = None,
    url: str = "",
    clock: Clock | None = None,
    observe_latency: Callable[[float], None] | None = None,
    sheds: bool = True,
) -> Iterator[Process]:
    """An API process has no `model`. `url` is where API processes reach a worker.

    Unless it `sheds`, the process gives up no part of the analysis when it is overloaded.
    """
    with ExitStack() as stack:
        parts = _Parts(settings, clock or Clock(), stack)
        if model is None:
            parts.api()
        else:
            observe = parts.process.metrics.of_model(model)
            analysis = model, decoder, observe_latency or observe, sheds
            if settings.role == "worker":
                parts.worker(url, analysis)
            else:
                parts.single(analysis)
        if analyser := parts.process.analyser:
            parts.process.winding_down.callback(analyser.stop_reading)
        with parts.process.winding_down:
            yield parts.process


def _outputs(settings: ServerSettings, repeat: Repeat) -> Iterator[Sink]:
    if settings.redis_url and settings.role == "all":
        yield RedisStreams(settings.redis_url, settings.redis_prefix, repeat)
    if settings.webhook_url:
        yield Webhook(settings.webhook_url, repeat)
    if settings.mqtt_url:
        yield Mqtt(settings, repeat)


def access_parts(store: Store, settings: ServerSettings, clock: Clock) -> dict[type, object]:
    """The parts without which a process answers no request."""
    given = store.access, store.damaged, clock.wall_s
    return {
        Accounts: Accounts(*given, keeps_admin=not settings.token),
        ChangeLog: ChangeLog(*given),
    }


def _pictures(settings: ServerSettings) -> PictureStore | None:
    if settings.role != "all" and not settings.pictures_dir:
        return None
    folder = settings.pictures_dir or settings.data_dir / "pictures"
    return PictureStore(folder, settings.pictures_days, settings.pictures_mb << 20)


_Analysis = tuple[Model, HWAccel | None, Callable[[float], None], bool]


class _Parts:
    """What goes on the `stack` closes in the opposite order."""

    def __init__(self, settings: ServerSettings, clock: Clock, stack: ExitStack) -> None:
        self._settings, self._clock, self._stack = settings, clock, stack
        self.process = Process(Supervisor(clock.steady_s), pictures=_pictures(settings))
        self._sinks: list[Sink] = []
        self._expiry = Expiry(settings, clock)

    def single(self, analysis: _Analysis) -> None:
        settings, process = self._settings, self.process
        self._keep(store := SqliteStore(settings.data_dir, settings.cameras, settings.areas))
        _log.info("data in %s", settings.data_dir)
        if not (settings.token or is_loopback(settings.host) or process.part(Accounts).has_users):
            raise HeadcountError(
                "a host other than loopback needs a token or a user; set HEADCOUNT_TOKEN, or run "
                "`headcount users add NAME`"
            )
        note_pictures_dir(settings.data_dir, settings.pictures_dir)
        self._follow_retention(store)
        # Damaged history, or a full disk, must not keep the cameras from starting.
        with suppress(StoreError):
            store.history.align_hours(ZoneInfo(settings.timezone))
        self._sinks.append(feeds := MemoryFeeds())
        process.winding_down.callback(feeds.close)
        worker = SoleWorker(self._analyser(store, analysis), store, feeds, settings.max_cameras)
        registry = process.registry = Registry(store, worker, settings, self._clock)
        self._record_incidents(registry)
        self._report_from(registry)
        monitor = Monitor(registry, self._sinks)
        # A daily reset that is due comes before the first crossing.
        monitor.check()
        worker.follow()
        process.metrics.sources += registry.metrics, lambda: [metrics.of_store(up=store.up)]
        process.supervisor.repeat("store", _WRITE_S, store.flush_due)
        process.supervisor.repeat(
            "expiry", _EXPIRY_S, partial(self._expiry.run_due, store.history.rows)
        )
        self._stack.callback(process.supervisor.repeat("monitor", _MONITOR_S, monitor.check).stop)

    def worker(self, url: str, analysis: _Analysis) -> None:
        settings, process, store = self._settings, self.process, self._join()

        def monitor_of(fenced: RedisStore) -> Monitor:
            registry = Registry(fenced, FleetWorkers(fenced), settings, self._clock)
            return Monitor(registry, self._sinks)

        store.publisher.start(process.supervisor.repeat)
        analyser, leader = self._analyser(store, analysis), Leader(store, monitor_of, self._expiry)
        worker = Worker(analyser, store, leader, url=url, capacity=settings.capacity)
        registry = Registry(store, FleetWorkers(store), settings, self._clock)
        self._record_incidents(registry)
        self._report_from(registry)
        _log.info("worker %s takes up to %d cameras", worker.id, settings.capacity)
        process.metrics.sources.append(worker.metrics)
        process.supervisor.repeat("expiry", _EXPIRY_S, leader.expire)
        process.supervisor.repeat("heartbeat", loss.HEARTBEAT_S, partial(loss.beat, store.client))
        rounds = process.supervisor.repeat("fleet", _ROUND_S, worker.round)
        process.winding_down.callback(worker.leave)
        process.winding_down.callback(rounds.stop, None)

    def api(self) -> None:
        process, workers = self.process, FleetWorkers(store := self._join())
        registry = process.registry = Registry(store, workers, self._settings, self._clock)

        def check_store() -> None:
            store.catalogue.cameras()
            store.client.check()

        def of_fleet() -> list[Metric]:
            try:
                families = [*registry.metrics(), metrics.of_loss(store.lost_s())]
            except StoreError:
                return [metrics.of_redis(up=False)]
            return [metrics.of_redis(up=True), *families]

        process.check_store = check_store
        process.metrics.sources.append(of_fleet)
        process.winding_down.callback(workers.end_feeds)

    def _keep(self, store: Store) -> None:
        supervisor = self.process.supervisor
        self._stack.callback(store.close)
        self._stack.callback(supervisor.close)
        self._stack.callback(self._expiry.close)
        self.process.parts |= access_parts(store, self._settings, self._clock)
        (accounts := self.process.part(Accounts)).tend()
        supervisor.repeat("accounts", _ROUND_S, accounts.tend)

        def of_tasks() -> Iterator[Metric]:
            failures = {task.name: task.failures for task in supervisor.tasks}
            return metrics.of_tasks(failures, len(store.damaged.names))

        self.process.metrics.sources.append(of_tasks)

    def _follow_retention(self, store: Store) -> None:
        """Until the stored retention has been read, no picture expires."""

        def follow() -> None:
            # Other tasks report a store that fails. One of a later format gets no write.
            with suppress(HeadcountError):
                store.catalogue.cameras()
                limit = self._expiry.retention(store.history.rows).pictures
                if pictures:
                    pictures.days, pictures.kept_before_s = limit

        if pictures := self.process.pictures:
            pictures.kept_before_s = math.inf
        follow()
        self.process.supervisor.repeat("retention", _EXPIRY_S, follow)

    def _record_incidents(self, registry: Registry) -> None:
        process = self.process
        if process.analyser and process.pictures:
            recorder = IncidentRecorder(process.analyser, registry, process.pictures)
            process.parts[IncidentRecorder] = recorder
            process.supervisor.repeat("incident buffers", _SAMPLE_S, recorder.sample)
            process.supervisor.repeat("incidents", _ROUND_S, recorder.store)

    def _tidy(self, pictures: PictureStore, store: Store) -> None:
        pictures.expire(self._clock.believed_s())
        if not (pictured := {each.camera for each in pictures.sets()}):
            return
        if isinstance(store, RedisStore):
            # The API process that deleted a camera may not have the folder.
            for camera, deleted_s in store.catalogue.deletions(pictured).items():
                pictures.delete_camera(camera, deleted_s)
        listed = store.catalogue.cameras()
        pictures.note_privacy({name: each.settings.privacy for name, each in listed.items()})

    def _join(self) -> RedisStore:
        """A wrong password, secret or format stops the start. A Redis that is down does not."""
        self._keep(store := RedisStore(self._settings, configures=True))
        self.process.parts[Vouchers] = Vouchers(store.catalogue.keys)
        try:
            store.catalogue.cameras()
        except UnreachableError as error:
            _log.warning("%s; waiting for it", error)
        self._follow_retention(store)
        return store

    def _add(self, sink: Sink) -> None:
        self._sinks.append(self._stack.enter_context(closing(sink)))
        self.process.metrics.sources.append(sink.metrics)

    def _report_from(self, registry: Registry) -> None:
        """Add the outputs that read history."""
        settings, repeat = self._settings, self.process.supervisor.repeat
        delivery = self.process.parts[Delivery] = Delivery(registry, settings.site, repeat)
        self._add(delivery)
        if settings.warehouse_url and settings.site:
            # Only a site with a warehouse loads psycopg.
            from headcount.warehouse.writer import WarehouseWriter

            self._add(WarehouseWriter(settings.warehouse_url, settings.site, registry, repeat))

    def _analyser(self, store: Store, analysis: _Analysis) -> Analyser:
        settings, process = self._settings, self.process
        model, decoder, observe, sheds = analysis
        for sink in _outputs(settings, process.supervisor.repeat):
            self._add(sink)
        cache = settings.data_dir / "taught-models"
        models = Models(model, settings.model, store.models, cache, self._clock.steady_s)
        rules = GalleryRules(60 * settings.gallery_minutes, settings.gallery_likeness)
        inference = process.supervisor.task("inference", self_contained=True)
        resources = Resources(
            model,
            Groups(store.totals.person_ids, rules),
            Scheduler(model.workers, partial(take_turns, inference), max_batch(model)),
            inference,
            self._sinks,
            observe,
            decoder,
            settings.allowed_hosts,
            self._clock,
            Shedding(),
            models,
        )
        analyser = process.analyser = Analyser(resources, store.catalogue)
        self._stack.callback(analyser.close)
        process.supervisor.repeat("cameras", _MONITOR_S, analyser.tend)
        process.supervisor.repeat("models", _MONITOR_S, analyser.load_models)
        process.supervisor.repeat("model copies", _EXPIRY_S, models.sweep)
        if pictures := process.pictures:
            tidy = partial(self._tidy, pictures, store)
            process.supervisor.repeat("pictures", _WRITE_S, tidy)
            context = Context(analyser, pictures, store.models, settings, self._clock)
            jobs = process.parts[Jobs] = Jobs(_JOB_KINDS, context)
            self._sinks.append(self._stack.enter_context(closing(jobs)))
            process.supervisor.repeat("jobs", _WRITE_S, jobs.tend)
            teaching = process.parts[SelfTeaching] = SelfTeaching(jobs)
            process.supervisor.repeat("teaching", _WRITE_S, teaching.tend)
            process.metrics.sources.append(teaching.metrics)
        placement = process.parts[PlacementMonitor] = PlacementMonitor(analyser, self._clock)
        self._sinks.append(placement)
        process.supervisor.repeat("placement", _WRITE_S, placement.forget)
        if sheds:
            process.supervisor.repeat("shedding", _WRITE_S, analyser.shed)
        process.metrics.sources.append(lambda: [metrics.of_shedding(analyser.shedding.level)])
        return analyser
