"""What every output is. `app.py` has the list of them."""

from collections.abc import Iterable

from prometheus_client.core import Metric

from headcount.events import Event, Update


class Sink:
    """Its methods are called while cameras are analysed, so none may wait for the network."""

    def on_result(self, update: Update) -> None:
        """Hear of a camera that this process runs."""

    def on_event(self, event: Event) -> None:
        """Hear of an alert or a change of status. In a fleet, one worker hears of them all."""

    def metrics(self) -> Iterable[Metric]:
        return ()

    def close(self) -> None:
        """Send what still waits, for a bounded time."""
