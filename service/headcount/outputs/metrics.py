"""Prometheus metrics. They are read from the cameras at each scrape, so none goes stale."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from prometheus_client import CollectorRegistry, Histogram, Info, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, InfoMetricFamily, Metric
from prometheus_client.registry import Collector

from headcount.analytics.area import AreaFigures
from headcount.events import AlertKey
from headcount.inference.backend import Model
from headcount.results import ShapeKey
from headcount.settings.alerts import DEFAULT_SEVERITY
from headcount.settings.area import AreaSettings
from headcount.settings.camera import CameraSettings
from headcount.stages import STAGE_SECONDS
from headcount.status import CameraEntry, WorkerLoad

_LATENCY_BUCKETS_S = (0.1, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.75, 1, 1.5, 2, 3, 5, 10)


class Metrics(Collector):
    """Each of the `sources` gives some of the metrics."""

    def __init__(self) -> None:
        self.sources: list[Callable[[], Iterable[Metric]]] = []
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.registry.register(self)

    def collect(self) -> Iterable[Metric]:
        return [family for source in self.sources for family in source()]

    def of_model(self, model: Model) -> Callable[[float], None]:
        """Add those of a process that analyses frames, and give what takes their latencies."""
        info = Info("headcount_model", "The model and back end in use", registry=self.registry)
        info.info(described(model))
        self.registry.register(STAGE_SECONDS)
        return Histogram(
            "headcount_latency_seconds",
            "From the centre frame's arrival to its result",
            buckets=_LATENCY_BUCKETS_S,
            registry=self.registry,
        ).observe


def described(model: Model) -> dict[str, str]:
    return {"model": model.name, "backend": model.backend_name, "device": model.device}


def level(name: str, about: str, value: float) -> Metric:
    return GaugeMetricFamily(f"headcount_{name}", about, value)


def of_redis(*, up: bool) -> Metric:
    return level("redis_up", "1 if the last call to Redis succeeded", up)


def of_publishing(dropped: int, *, up: bool | None) -> Iterator[Metric]:
    yield of_redis(up=bool(up))
    yield CounterMetricFamily("headcount_redis_dropped", "Records not written", dropped)


def of_store(*, up: bool) -> Metric:
    return level("store_up", "1 while history can be written", up)


def of_shedding(step: int) -> Metric:
    return level("shedding", "1 while re-ID is off for overload, 2 while decoding is cut too", step)


def of_loss(lost_s: float | None) -> Metric:
    about = "When Redis was found to have lost the fleet, or 0"
    return level("store_lost_timestamp_seconds", about, lost_s or 0)


def of_tasks(failures: Mapping[str, int], damaged_records: int) -> Iterator[Metric]:
    failed = _counter("task_failures", "Failures of a background task", "task")
    for task, count in failures.items():
        failed.add_metric([task], count)
    yield failed
    yield level("damaged_records", "Stored records that were set aside", damaged_records)


def _gauge(name: str, about: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"headcount_{name}", about, labels=labels)


def _counter(name: str, about: str, *labels: str) -> CounterMetricFamily:
    return CounterMetricFamily(f"headcount_{name}", about, labels=labels)


def of_cameras(cameras: Iterable[CameraEntry]) -> Iterable[Metric]:
    people = _gauge("people", "People in the newest frame", "camera")
    zones = _gauge("zone_people", "People in a zone", "camera", "zone")
    wait = _gauge("zone_wait_seconds", "The expected wait in a queue", "camera", "zone")
    dwell = _gauge("zone_dwell_seconds", "The longest stay of those in a zone", "camera", "zone")
    density = _gauge("zone_density", "People a square metre", "camera", "zone")
    up = _gauge("camera_up", "1 while the camera sends pictures that can be used", "camera")
    overloaded = _gauge(
        "camera_overloaded", "1 while frames are dropped for lack of time", "camera"
    )
    frames = _counter("frames", "Frames analysed", "camera")
    dropped = _counter("frames_dropped", "Frames not analysed", "camera", "reason")
    crossings = {
        kind: _counter(f"{kind}_crossings", f"Tracks over a {edge}", "camera", kind, "direction")
        for kind, edge in (("line", "line"), ("zone", "zone's edge"))
    }
    staff = _counter("line_staff", "Crossings of a line by staff, both ways", "camera", "line")
    for camera in cameras:
        name, state = camera.settings.id, camera.state
        up.add_metric([name], state.status == "online")
        overloaded.add_metric([name], state.overloaded)
        frames.add_metric([name], state.frames)
        for reason, count in state.dropped.items():
            dropped.add_metric([name, reason], count)
        for (kind, shape), totals in camera.totals.items():
            crossings[kind].add_metric([name, shape, "in"], totals["in"])
            crossings[kind].add_metric([name, shape, "out"], totals["out"])
            if kind == "line":
                staff.add_metric([name, shape], totals.get("staff", 0))
        if state.result:
            people.add_metric([name], state.result["count"])
            for zone, figures in state.result["zones"].items():
                zones.add_metric([name, zone], figures["count"])
                dwell.add_metric([name, zone], figures["dwell_s"])
                if (wait_s := figures.get("wait_s")) is not None:
                    wait.add_metric([name, zone], wait_s)
                if (per_m2 := figures.get("density")) is not None:
                    density.add_metric([name, zone], per_m2)
    counters = frames, dropped, *crossings.values(), staff
    return people, zones, dwell, wait, density, up, overloaded, *counters


def of_groups(visitors: Mapping[str, int]) -> Metric:
    family = _gauge("unique_visitors", "Different people that a group has seen", "group")
    for group, count in visitors.items():
        family.add_metric([group], count)
    return family


def of_areas(areas: Mapping[str, AreaFigures]) -> Iterable[Metric]:
    people = _gauge("area_people", "People in an area", "area")
    missing = _gauge("area_missing_cameras", "Its cameras that have no fresh result", "area")
    for name, area in areas.items():
        missing.add_metric([name], len(area.missing))
        if area.count is not None:
            people.add_metric([name], area.count)
    return people, missing


def of_doors(areas: Iterable[AreaSettings], cameras: Sequence[CameraEntry]) -> Metric:
    """These are the lines' totals. An area's own are reset each day, so they make no counter."""
    labels = "area", "camera", "line", "direction"
    family = _counter("area_crossings", "Tracks into or out of an area by one door", *labels)
    totals = {camera.settings.id: camera.totals for camera in cameras}
    for area in areas:
        for door in area.doors:
            if line := totals.get(door.camera, {}).get(ShapeKey("line", door.line)):
                ways = ("out", "in") if door.reverse else ("in", "out")
                for way, count in zip(ways, (line["in"], line["out"]), strict=True):
                    family.add_metric([area.id, door.camera, door.line, way], count)
    return family


def of_names(kind: str, owners: Iterable[CameraSettings | AreaSettings]) -> Metric:
    """A name is on no other series, so that a new one starts none of those anew."""
    family = InfoMetricFamily(f"headcount_{kind}", f"The {kind}'s name, or else its id")
    for each in owners:
        family.add_metric([], {kind: each.id, "name": each.name or each.id})
    return family


def of_alerts(
    alerts: Mapping[AlertKey, object],
    cameras: Iterable[CameraSettings],
    areas: Iterable[AreaSettings],
) -> Metric:
    """The label `builtin` tells the built-in alert `overloaded` from a user's rule of that id."""
    rules = {AlertKey(c.id, None, rule.id): rule for c in cameras for rule in c.alerts}
    rules |= {AlertKey(None, a.id, rule.id): rule for a in areas for rule in a.alerts}
    labels = "camera", "area", "alert", "severity", "builtin"
    family = _gauge("alert_firing", "1 while the alert fires", *labels)
    for key, fires in alerts.items():
        built_in = key.camera and key.alert == "overloaded" and key not in rules
        severity = rules[key].severity if key in rules else DEFAULT_SEVERITY
        values = [*(each or "" for each in key), severity, *["true"] * bool(built_in)]
        family.add_metric(values, bool(fires))
    return family


def of_workers(workers: Sequence[WorkerLoad], cameras: Sequence[CameraEntry]) -> Iterator[Metric]:
    # A single process has no name, and neither has the holder of its cameras.
    single = any(not each.id for each in workers)
    unassigned = 0 if single else sum(not each.state.worker for each in cameras)
    capacity = sum(each.limit for each in workers)
    yield level("cameras", "Cameras that are registered", len(cameras))
    yield level("cameras_unassigned", "Cameras that no worker holds", unassigned)
    yield level("workers", "Processes that take cameras", len(workers))
    yield level("fleet_capacity", "Cameras that they can take in all", capacity)
