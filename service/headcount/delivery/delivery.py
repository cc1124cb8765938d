"""The outboxes of all destinations, as one output."""

from collections.abc import Iterator
from functools import partial

from prometheus_client.core import GaugeMetricFamily, Metric

from headcount.delivery.alerts import due_alerts
from headcount.delivery.destination import Destination, Message
from headcount.delivery.outbox import Outbox
from headcount.delivery.reports import due_reports, last_report
from headcount.events import Event
from headcount.outputs.sink import Overview, Sink
from headcount.runtime.errors import require_known
from headcount.runtime.registry import Registry
from headcount.settings.destinations import Every
from headcount.store.protocols import Repeat

_TEST = Message("A test from headcount", ["Alerts and reports can reach you here."])


class Delivery(Sink):
    """`site` starts each subject."""

    def __init__(self, registry: Registry, site: str | None, repeat: Repeat) -> None:
        self._registry, self._outboxes = registry, {}
        for each in registry.destinations:
            sources = partial(due_alerts, each, registry), partial(due_reports, each.id, registry)
            self._outboxes[each.id] = Outbox(
                Destination(each, site), sources, registry.clock, repeat
            )

    def test(self, destination: str, report: tuple[str, Every] | None = None) -> str | None:
        """Send a line, or an area's last report, as `Destination.send` does."""
        outbox = require_known(self._outboxes, destination, "there is no destination with this id")
        return outbox.destination.send(last_report(self._registry, *report) if report else _TEST)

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
