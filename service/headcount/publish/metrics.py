"""Prometheus metrics. They are read from the cameras at each scrape, so none goes stale."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from prometheus_client import CollectorRegistry, Histogram, Info, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from headcount.publish.redis_streams import RedisPublisher
from headcount.results import FrameResult, Visitors
from headcount.stages import STAGE_SECONDS

_LATENCY_BUCKETS_S = (0.1, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.75, 1, 1.5, 2, 3, 5, 10)


@dataclass(frozen=True)
class CameraFigures:
    """`fresh` is the newest result if it still holds. `crossings` is by (line, direction)."""

    id: str
    up: bool
    overloaded: bool
    fresh: FrameResult | None
    frames: int
    dropped: Mapping[str, int]
    crossings: Mapping[tuple[str, str], int]


class Metrics(Collector):
    def __init__(
        self,
        cameras: Callable[[], Iterable[CameraFigures]],
        groups: Callable[[], Iterable[Visitors]],
        redis: RedisPublisher | None,
        model: Mapping[str, str],
    ) -> None:
        self._cameras, self._groups, self._redis = cameras, groups, redis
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
        def gauge(name: str, about: str, *labels: str) -> GaugeMetricFamily:
            return GaugeMetricFamily(f"headcount_{name}", about, labels=["camera", *labels])

        def counter(name: str, about: str, *labels: str) -> CounterMetricFamily:
            return CounterMetricFamily(f"headcount_{name}", about, labels=["camera", *labels])

        people = gauge("people", "People in the newest frame")
        zones = gauge("zone_people", "People in a zone", "zone")
        up = gauge("camera_up", "1 while the camera sends pictures")
        overloaded = gauge("camera_overloaded", "1 while frames are dropped for lack of time")
        frames = counter("frames", "Frames analysed")
        dropped = counter("frames_dropped", "Frames not analysed", "reason")
        crossings = counter("line_crossings", "Tracks that crossed a line", "line", "direction")
        for camera in self._cameras():
            up.add_metric([camera.id], camera.up)
            overloaded.add_metric([camera.id], camera.overloaded)
            frames.add_metric([camera.id], camera.frames)
            for reason, count in camera.dropped.items():
                dropped.add_metric([camera.id, reason], count)
            for labels, count in camera.crossings.items():
                crossings.add_metric([camera.id, *labels], count)
            if camera.fresh:
                people.add_metric([camera.id], camera.fresh["count"])
                for zone, figures in camera.fresh["zones"].items():
                    zones.add_metric([camera.id, zone], figures["count"])
        yield from (people, zones, up, overloaded, frames, dropped, crossings)
        visitors = GaugeMetricFamily(
            "headcount_unique_visitors", "Different people that a group has seen", labels=["group"]
        )
        for group in self._groups():
            visitors.add_metric([group["group"]], group["count"])
        yield visitors
        if self._redis:
            yield GaugeMetricFamily(
                "headcount_redis_up", "1 if the last write succeeded", bool(self._redis.up)
            )
            yield CounterMetricFamily(
                "headcount_redis_dropped", "Records not written", self._redis.dropped
            )
