"""Publishes a single process's results and events to Redis. A fleet's store does that itself."""

from collections.abc import Iterable

from prometheus_client.core import Metric

from headcount.events import Event, Update
from headcount.outputs import metrics
from headcount.outputs.sink import Sink
from headcount.store.protocols import Repeat
from headcount.store.redis.client import Client
from headcount.store.redis.publisher import Publisher


class RedisStreams(Sink):
    def __init__(self, url: str, prefix: str, repeat: Repeat) -> None:
        client = Client(url, prefix)
        self._keys, self._publisher = client.published, Publisher(client)
        self._publisher.start(repeat)

    def on_result(self, update: Update) -> None:
        self._publisher.submit(self._keys.update(update))

    def on_event(self, event: Event) -> None:
        self._publisher.submit([self._keys.event(event)])

    def metrics(self) -> Iterable[Metric]:
        return metrics.of_publishing(self._publisher.dropped, up=self._publisher.up)

    def close(self) -> None:
        self._publisher.drain()
