"""The MQTT output. It works on a thread of its own, so that the broker holds up no camera.

The leader publishes what is retained, and has the last will. A fleet's other workers only send
their cameras' crossings.
"""

import itertools
import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from prometheus_client.core import CounterMetricFamily, Metric

from headcount.events import Event
from headcount.outputs import metrics
from headcount.outputs.mqtt.connection import Broker, BrokerError, Connection, Message
from headcount.outputs.mqtt.retained import Retained
from headcount.outputs.sink import Overview, Sink
from headcount.results import to_json
from headcount.settings.server import ServerSettings
from headcount.store.protocols import Repeat, StoreError

_log = logging.getLogger(__name__)

MAX_WAITING = 10_000
# Of each four messages, states get one while crossings wait. A state that waits is only replaced.
_STATES_TURN = False, False, False, True
# With no overview for this long, another worker leads, or nobody knows the counts.
_STALE_S = 10.0
_POLL_S, _RETRY_S, _FAREWELL_S = 0.1, 2.0, 2.0


class Mqtt(Sink):
    """Alerts and statuses go first, in order. Crossings and states share what room is left."""

    def __init__(
        self, settings: ServerSettings, repeat: Repeat, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._settings, self._broker, self._clock = settings, Broker(settings), clock
        self._overview: tuple[Overview | None, float] = None, -math.inf
        self._events = deque[Message](maxlen=MAX_WAITING)
        self._crossings = deque[Message](maxlen=MAX_WAITING)
        self._turns = itertools.cycle(_STATES_TURN)
        self._retained: Retained | None = None
        self._connection: Connection | None = None
        self._dropped, self._problem, self._refused = 0, "", False
        self._closing, self._closed = threading.Event(), threading.Event()
        repeat("mqtt", 0, self._step)

    def on_crossings(self, crossings: Sequence[Event]) -> None:
        for crossing in crossings:
            self._queue(self._crossings, crossing)

    def on_event(self, event: Event) -> None:
        self._queue(self._events, event)

    def on_overview(self, overview: Overview) -> None:
        self._overview = overview, self._clock()

    def metrics(self) -> Iterable[Metric]:
        yield metrics.level("mqtt_up", "0 while the broker cannot be used", not self._problem)
        about = "Messages that found no room, or that the broker refused"
        yield CounterMetricFamily("headcount_mqtt_dropped", about, self._dropped)

    def close(self) -> None:
        self._closing.set()
        self._closed.wait(_FAREWELL_S + 1)

    def _queue(self, waiting: deque[Message], event: Event) -> None:
        self._dropped += len(waiting) == MAX_WAITING
        topic = f"{self._settings.mqtt_prefix}/events/{event['type']}"
        waiting.append(Message(topic, to_json(event)))

    def _step(self) -> None:
        if self._closing.is_set():
            self._take_leave()
            self._closed.set()
            time.sleep(_POLL_S)
            return
        try:
            self._lead()
            if connection := self._connection:
                self._send(connection)
                connection.exchange(_POLL_S)
            elif self._retained or self._events or self._crossings or self._problem:
                self._connect()
            else:
                self._closing.wait(_POLL_S)
        except StoreError:
            # The store's own tasks report it.
            self._overview = None, -math.inf
        except BrokerError as error:
            if str(error) != self._problem:
                _log.warning("MQTT broker %s: %s; counting goes on", self._broker.name, error)
            self._problem = str(error)
            self._disconnect()
            self._closing.wait(_RETRY_S)

    def _lead(self) -> None:
        """Begin, go on with or end a term as the one who publishes what is retained."""
        now_s, (overview, seen_s) = self._clock(), self._overview
        if self._retained and not (
            overview and overview.term is self._retained.term and now_s - seen_s < _STALE_S
        ):
            self._take_leave()
        if not overview or now_s - seen_s >= _STALE_S:
            return
        if not (retained := self._retained):
            self._take_leave()
            retained = self._retained = Retained(self._settings, overview.term)
        if connection := self._connection:
            retained.hear(connection.heard)
            connection.heard.clear()
        if not retained.follow(overview, now_s):
            self._overview = None, -math.inf
            self._take_leave()
        elif connection and connection.will != retained.topics.will:
            self._disconnect(goodbye=True)

    def _connect(self) -> None:
        """A leader's connection ends that of the one before, so only the lease's holder has one."""
        if (retained := self._retained) and not retained.term.is_current():
            self._overview = None, -math.inf
            return
        will = retained.topics.will if retained else None
        self._connection = Connection(self._broker, will, self._note_refusal)
        _log.info("publishing to the MQTT broker %s", self._broker.name)
        self._problem, self._refused = "", False
        if retained:
            retained.forget()
            self._connection.subscribe(retained.patterns)

    def _note_refusal(self, cause: str) -> None:
        if not self._refused:
            _log.warning("MQTT broker %s: it refused %s", self._broker.name, cause)
        self._refused, self._dropped = True, self._dropped + 1

    def _send(self, connection: Connection) -> None:
        while connection.has_room and (message := self._take()):
            connection.publish(message)

    def _take(self) -> Message | None:
        if self._events:
            return self._events.popleft()
        if self._retained and self._retained.unsent and (not self._crossings or next(self._turns)):
            return self._retained.unsent.popitem(last=False)[1]
        return self._crossings.popleft() if self._crossings else None

    def _take_leave(self) -> None:
        """If a successor has connected, the broker has hung up, and hears none of this."""
        if connection := self._connection:

            def all_is_sent() -> bool:
                self._send(connection)
                return not connection.unanswered

            if self._retained:
                self._retained.hear(connection.heard)
                self._retained.end()
            with suppress(BrokerError):
                connection.exchange_until(all_is_sent, _FAREWELL_S)
        self._disconnect()
        self._retained = None

    def _disconnect(self, *, goodbye: bool = False) -> None:
        """Events that the broker may not have taken are sent again."""
        if connection := self._connection:
            self._connection = None
            connection.close(goodbye=goodbye)
            events = [each for each in connection.unanswered.values() if not each.retain]
            self._dropped += max(len(self._events) + len(events) - MAX_WAITING, 0)
            self._events.extendleft(reversed(events))
