"""Keeps a broker up to date from a thread of its own, so that the broker holds up no camera.

Of a fleet's workers, the one that runs the monitor leads: it publishes what is retained, and has
the last will. The others only send their cameras' crossings.
"""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress

from prometheus_client.core import CounterMetricFamily, Metric

from headcount.events import Event, Update
from headcount.outputs import metrics
from headcount.outputs.mqtt.connection import Broker, BrokerError, Connection, Message
from headcount.outputs.mqtt.home_assistant import Discovery
from headcount.outputs.mqtt.topics import EXPIRES_S, OFFLINE, Topics
from headcount.outputs.sink import Overview, Sink
from headcount.settings.server import ServerSettings
from headcount.store.outbox import Repeat

_log = logging.getLogger(__name__)

_MAX_WAITING = 1000
_EVERY_S, _AGAIN_S = 1.0, 0.4 * EXPIRES_S
# With no overview for this long, another worker leads, or nobody knows the counts.
_STALE_S = 10.0
_POLL_S, _RETRY_S, _FAREWELL_S = 0.1, 2.0, 2.0


class Mqtt(Sink):
    """Of what is retained, only the newest waits. Events wait in order, and crossings give way."""

    def __init__(
        self, settings: ServerSettings, repeat: Repeat, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._broker, self._clock = Broker(settings), clock
        self._topics = Topics(settings.mqtt_prefix)
        self._discovery = (
            Discovery(settings.mqtt_discovery_prefix, self._topics)
            if settings.mqtt_discovery
            else None
        )
        self._overview, self._overview_s = Overview((), (), {}), -math.inf
        self._events = deque[Message](maxlen=_MAX_WAITING)
        self._crossings = deque[Message](maxlen=_MAX_WAITING)
        # By topic: what the broker should retain, and the part of that which is still to be sent.
        self._retained: dict[str, Message] = {}
        self._unsent: dict[str, Message] = {}
        self._compared_s = self._repeated_s = -math.inf
        self._connection: Connection | None = None
        self._dropped, self._problem, self._refused = 0, "", False
        self._closing, self._closed = threading.Event(), threading.Event()
        repeat("mqtt", 0, self._step)

    def on_result(self, update: Update) -> None:
        for crossing in update.crossings:
            self._queue(self._crossings, crossing)

    def on_event(self, event: Event) -> None:
        self._queue(self._events, event)

    def on_overview(self, overview: Overview) -> None:
        self._overview, self._overview_s = overview, self._clock()

    def metrics(self) -> Iterable[Metric]:
        yield metrics.level("mqtt_up", "0 while the broker cannot be used", not self._problem)
        about = "Messages that found no room, or that the broker refused"
        yield CounterMetricFamily("headcount_mqtt_dropped", about, self._dropped)

    def close(self) -> None:
        self._closing.set()
        self._closed.wait(_FAREWELL_S + 1)

    def _queue(self, waiting: deque[Message], event: Event) -> None:
        self._dropped += len(waiting) == _MAX_WAITING
        waiting.append(self._topics.event(event))

    def _step(self) -> None:
        closing = self._closing.is_set()
        leads = not closing and self._clock() - self._overview_s < _STALE_S
        if (connection := self._connection) and (closing or leads != bool(connection.will)):
            self._take_leave(connection)
        if closing:
            self._closed.set()
        if closing or not (
            self._connection or leads or self._events or self._crossings or self._problem
        ):
            time.sleep(_POLL_S)
            return
        try:
            connection = self._connection = self._connection or self._connect(leads=leads)
            if leads:
                self._hear(connection)
                self._compare_when_due()
            self._send(connection)
            connection.exchange(_POLL_S)
        except BrokerError as error:
            if str(error) != self._problem:
                _log.warning("MQTT broker %s: %s; counting goes on", self._broker.name, error)
            self._problem = str(error)
            self._disconnect()
            self._closing.wait(_RETRY_S)

    def _connect(self, *, leads: bool) -> Connection:
        connection = Connection(
            self._broker, self._topics.will if leads else None, self._note_refusal
        )
        _log.info("publishing to the MQTT broker %s", self._broker.name)
        self._problem, self._retained, self._unsent, self._refused = "", {}, {}, False
        if leads:
            self._compare(self._clock(), live=True, again=True)
            patterns = [self._topics.availability, *self._topics.owned]
            for pattern in patterns + ([self._discovery.owned] if self._discovery else []):
                connection.subscribe(pattern)
        return connection

    def _note_refusal(self, cause: str) -> None:
        if not self._refused:
            _log.warning("MQTT broker %s: it refused %s", self._broker.name, cause)
        self._refused, self._dropped = True, self._dropped + 1

    def _hear(self, connection: Connection) -> None:
        heard, connection.heard = connection.heard, []
        for topic, payload, was_retained, _ in heard:
            if was_retained and topic not in self._retained:
                # Its camera or area was deleted while there was no connection.
                self._unsent[topic] = Message(topic, "", retain=True)
            elif not was_retained and (topic, payload) == (self._topics.availability, OFFLINE):
                # The last words of the worker that led before can come after our first.
                self._compared_s = self._repeated_s = -math.inf

    def _compare_when_due(self) -> None:
        if (now_s := self._clock()) - self._compared_s >= _EVERY_S:
            self._compare(now_s, live=True, again=now_s - self._repeated_s >= _AGAIN_S)

    def _compare(self, now_s: float, *, live: bool, again: bool) -> None:
        """Find what has changed. What expires is also sent `again` if it has not."""
        overview, before, self._compared_s = self._overview, self._retained, now_s
        configs = self._discovery.retained(overview) if self._discovery else []
        states = self._topics.retained(overview, live=live)
        self._retained = {each.topic: each for each in (*configs, *states)}
        for topic in before.keys() - self._retained.keys():
            self._unsent[topic] = Message(topic, "", retain=True)
        for topic, message in self._retained.items():
            if message != before.get(topic) or (again and message.expires_s):
                self._unsent[topic] = message
        if again:
            self._repeated_s = now_s

    def _send(self, connection: Connection) -> None:
        while connection.has_room and (message := self._take()):
            connection.publish(message)

    def _take(self) -> Message | None:
        if self._events:
            return self._events.popleft()
        if self._unsent:
            return self._unsent.pop(next(iter(self._unsent)))
        return self._crossings.popleft() if self._crossings else None

    def _take_leave(self, connection: Connection) -> None:
        def all_is_sent() -> bool:
            self._send(connection)
            return not connection.unanswered

        if connection.will:
            self._compare(self._clock(), live=False, again=False)
        with suppress(BrokerError):
            connection.exchange_until(all_is_sent, _FAREWELL_S)
        self._disconnect()

    def _disconnect(self) -> None:
        """Events that the broker may not have taken are sent again."""
        if connection := self._connection:
            self._connection = None
            connection.close()
            events = [each for each in connection.unanswered.values() if not each.retain]
            self._dropped += max(len(self._events) + len(events) - _MAX_WAITING, 0)
            self._events.extendleft(reversed(events))
