"""The outboxes of all destinations, as one output."""

from collections.abc import Iterator
from functools import partial

from prometheus_client.core import GaugeMetricFamily, Metric

from headcount.delivery.alerts import due_alerts
from headcount.delivery.destination import Destination, Message
from headcount.delivery.outbox import Outbox
from headcount.events import Event
from headcount.outputs.sink import Overview, Sink
from headcount.runtime.clock import Clock
from headcount.runtime.errors import require_known
from headcount.settings.server import ServerSettings
from headcount.store.protocols import Repeat

_TEST = Message("A test from headcount", ["Alerts and reports can reach you here."])


class Delivery(Sink):
    def __init__(self, settings: ServerSettings, clock: Clock, repeat: Repeat) -> None:
        self._outboxes = {}
        for each in settings.destinations:
            sources = [partial(due_alerts, each, settings.timezone)]
            self._outboxes[each.id] = Outbox(Destination(each), sources, clock, repeat)

    def test(self, destination: str) -> str | None:
        """Send at once, as `Destination.send` does."""
        outbox = require_known(self._outboxes, destination, "there is no destination with this id")
        return outbox.destination.send(_TEST)

    def on_event(self, event: Event) -> None:
        for outbox in self._outboxes.values():
            outbox.on_event(event)

    def on_overview(self, overview: Overview) -> None:
        for outbox in self._outboxes.values():
            outbox.on_overview(overview)

    def metrics(self) -> Iterator[Metric]:
        about = "1 while a destination does not take a message"
        failing = GaugeMetricFamily("headcount_destination_failing", about, labels=["destination"])
        for name, outbox in self._outboxes.items():
            failing.add_metric([name], outbox.failures > 0)
        yield failing

    def close(self) -> None:
        for outbox in self._outboxes.values():
            outbox.close()
