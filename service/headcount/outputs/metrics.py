"""Prometheus metrics. They are read from the cameras at each scrape, so none goes stale."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from prometheus_client import CollectorRegistry, Histogram, Info, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from headcount.analytics.area import AreaFigures
from headcount.inference.backend import Model
from headcount.outputs.redis_streams import RedisPublisher
from headcount.outputs.webhook import Webhook
from headcount.results import FrameResult, Totals
from headcount.stages import STAGE_SECONDS

_LATENCY_BUCKETS_S = (0.1, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.75, 1, 1.5, 2, 3, 5, 10)


@dataclass(frozen=True)
class CameraFigures:
    """`fresh` is the newest result if it still holds. `totals` are by `zone:ID` and `line:ID`."""

    id: str
    up: bool
    overloaded: bool
    fps: float
    fresh: FrameResult | None
    frames: int
    dropped: Mapping[str, int]
    totals: Mapping[str, Totals]


@dataclass(frozen=True)
class SiteFigures:
    """`alerts` tells by (camera, area, alert) whether each fires. `capacities` are the workers'."""

    cameras: int
    unassigned: int
    capacities: Sequence[int]
    visitors: Mapping[str, int]
    areas: Mapping[str, AreaFigures]
    alerts: Mapping[tuple[str | None, str | None, str], object]


class Metrics(Collector):
    def __init__(self, families: Callable[[], Iterable[Metric]]) -> None:
        self._families, self.registry = families, CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.registry.register(self)

    def collect(self) -> Iterable[Metric]:
        return self._families()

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


def of_outputs(
    redis: RedisPublisher | None, webhook: Webhook | None, *, stores: bool
) -> Iterator[Metric]:
    yield level("store_up", "1 while history can be written", stores)
    if redis:
        yield of_redis(up=bool(redis.up))
        yield CounterMetricFamily("headcount_redis_dropped", "Records not written", redis.dropped)
    if webhook:
        about = "Alerts that the webhook did not take"
        yield CounterMetricFamily("headcount_webhook_failures", about, webhook.failed)


def _gauge(name: str, about: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"headcount_{name}", about, labels=labels)


def _counter(name: str, about: str, *labels: str) -> CounterMetricFamily:
    return CounterMetricFamily(f"headcount_{name}", about, labels=labels)


def of_cameras(cameras: Iterable[CameraFigures]) -> Iterable[Metric]:
    people = _gauge("people", "People in the newest frame", "camera")
    zones = _gauge("zone_people", "People in a zone", "camera", "zone")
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
    for camera in cameras:
        up.add_metric([camera.id], camera.up)
        overloaded.add_metric([camera.id], camera.overloaded)
        frames.add_metric([camera.id], camera.frames)
        for reason, count in camera.dropped.items():
            dropped.add_metric([camera.id, reason], count)
        for key, totals in camera.totals.items():
            kind, name = key.split(":")
            crossings[kind].add_metric([camera.id, name, "in"], totals["in"])
            crossings[kind].add_metric([camera.id, name, "out"], totals["out"])
        if camera.fresh:
            people.add_metric([camera.id], camera.fresh["count"])
            for zone, figures in camera.fresh["zones"].items():
                zones.add_metric([camera.id, zone], figures["count"])
                dwell.add_metric([camera.id, zone], figures["dwell_s"])
                if (per_m2 := figures.get("density")) is not None:
                    density.add_metric([camera.id, zone], per_m2)
    return people, zones, dwell, density, up, overloaded, frames, dropped, *crossings.values()


def of_site(site: SiteFigures) -> Iterator[Metric]:
    visitors = _gauge("unique_visitors", "Different people that a group has seen", "group")
    for group, count in site.visitors.items():
        visitors.add_metric([group], count)
    people = _gauge("area_people", "People in an area", "area")
    missing = _gauge("area_missing_cameras", "Its cameras that have no fresh result", "area")
    for name, area in site.areas.items():
        missing.add_metric([name], len(area.missing))
        if area.count is not None:
            people.add_metric([name], area.count)
    alerts = _gauge("alert_firing", "1 while the alert fires", "camera", "area", "alert")
    for labels, fires in site.alerts.items():
        alerts.add_metric([each or "" for each in labels], bool(fires))
    yield from (visitors, people, missing, alerts)
    yield level("cameras", "Cameras that are registered", site.cameras)
    yield level("cameras_unassigned", "Cameras that no worker holds", site.unassigned)
    yield level("workers", "Processes that take cameras", len(site.capacities))
    yield level("fleet_capacity", "Cameras that they can take in all", sum(site.capacities))
