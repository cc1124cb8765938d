"""Prometheus metrics. They are read from the cameras at each scrape, so none goes stale."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from prometheus_client import CollectorRegistry, Histogram, Info, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from headcount.analytics.area import AreaFigures
from headcount.publish.redis_streams import RedisPublisher
from headcount.results import FrameResult, Totals, Visitors
from headcount.stages import STAGE_SECONDS

_LATENCY_BUCKETS_S = (0.1, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.75, 1, 1.5, 2, 3, 5, 10)


@dataclass(frozen=True)
class CameraFigures:
    """`fresh` is the newest result if it still holds. `totals` are by `zone:ID` and `line:ID`."""

    id: str
    up: bool
    overloaded: bool
    fresh: FrameResult | None
    frames: int
    dropped: Mapping[str, int]
    totals: Mapping[str, Totals]


@dataclass(frozen=True)
class SiteFigures:
    """`alerts` tells by (camera, area, alert) whether each fires."""

    groups: Iterable[Visitors]
    areas: Mapping[str, AreaFigures]
    alerts: Mapping[tuple[str, str, str], bool]
    webhook_failures: int | None
    stores: bool


class Metrics(Collector):
    def __init__(
        self,
        cameras: Callable[[], Iterable[CameraFigures]],
        site: Callable[[], SiteFigures],
        redis: RedisPublisher | None,
        model: Mapping[str, str],
    ) -> None:
        self._cameras, self._site, self._redis = cameras, site, redis
        self.registry = CollectorRegistry()
        self.latency = Histogram(
            "headcount_latency_seconds",
            "From the centre frame's arrival to its result",
            buckets=_LATENCY_BUCKETS_S,
            registry=self.registry,
        )
        Info("headcount_model", "The model and back end in use", registry=self.registry).info(
            dict(model)
        )
        ProcessCollector(registry=self.registry)
        self.registry.register(STAGE_SECONDS)
        self.registry.register(self)

    def collect(self) -> Iterator[Metric]:
        yield from _of_cameras(self._cameras())
        yield from _of_site(self._site())
        if self._redis:
            yield GaugeMetricFamily(
                "headcount_redis_up", "1 if the last write succeeded", bool(self._redis.up)
            )
            yield CounterMetricFamily(
                "headcount_redis_dropped", "Records not written", self._redis.dropped
            )


def _gauge(name: str, about: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"headcount_{name}", about, labels=labels)


def _counter(name: str, about: str, *labels: str) -> CounterMetricFamily:
    return CounterMetricFamily(f"headcount_{name}", about, labels=labels)


def _of_cameras(cameras: Iterable[CameraFigures]) -> Iterable[Metric]:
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


def _of_site(site: SiteFigures) -> Iterator[Metric]:
    visitors = _gauge("unique_visitors", "Different people that a group has seen", "group")
    for group in site.groups:
        visitors.add_metric([group["group"]], group["count"])
    people = _gauge("area_people", "People in an area", "area")
    missing = _gauge("area_missing_cameras", "Its cameras that have no fresh result", "area")
    for name, area in site.areas.items():
        missing.add_metric([name], len(area.missing))
        if area.count is not None:
            people.add_metric([name], area.count)
    alerts = _gauge("alert_firing", "1 while the alert fires", "camera", "area", "alert")
    for labels, fires in site.alerts.items():
        alerts.add_metric(labels, fires)
    yield from (visitors, people, missing, alerts)
    yield GaugeMetricFamily("headcount_store_up", "1 while history can be written", site.stores)
    if site.webhook_failures is not None:
        about = "Alerts that the webhook did not take"
        yield CounterMetricFamily("headcount_webhook_failures", about, site.webhook_failures)
