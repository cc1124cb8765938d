"""Sends one destination what is due, from a thread of its own, and notes what it took."""

import logging
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from headcount.delivery.destination import Destination, Message, NotSentError
from headcount.events import Event
from headcount.outputs.sink import Overview, Sink, Term
from headcount.runtime.clock import Clock
from headcount.store.protocols import Repeat, StoreError

_log = logging.getLogger(__name__)

# Alerts that follow a message within the gap go out together, so a flapping rule floods nobody.
_POLL_S, _GAP_S, _IDLE_S, _LONGEST_WAIT_S, _CLOSING_S = 0.5, 10.0, 30.0, 300.0, 5.0


class Due(NamedTuple):
    """`records` go into the outputs' state once the message, if there is one, has been taken."""

    records: Mapping[str, str | None]
    message: Message | None = None


# Takes the leader's term and the outputs' state.
Source = Callable[[Term, Mapping[str, str]], Iterable[Due]]


def failure_record(destination: str) -> str:
    """The name of the record that says why a destination takes nothing."""
    return f"undelivered:{destination}"


class Outbox(Sink):
    """It holds no queue: what is due follows from the store, so the next leader goes on with it."""

    def __init__(
        self, destination: Destination, sources: Sequence[Source], clock: Clock, repeat: Repeat
    ) -> None:
        self.destination, self._sources, self._clock = destination, sources, clock
        self.failures = 0
        self._term: Term | None = None
        self._alerted = self._closed = False
        self._earliest_s = self._due_s = 0.0
        self._sending = threading.Lock()
        repeat(f"destination {destination.settings.id}", _POLL_S, self._step)

    def on_event(self, event: Event) -> None:
        if event["type"] == "alert":
            self._alerted = True

    def on_overview(self, overview: Overview) -> None:
        self._term = overview.term

    def close(self) -> None:
        """Let a message that is under way be noted, so that the next start does not repeat it."""
        self._closed = True
        if self._sending.acquire(timeout=_CLOSING_S):
            self._sending.release()

    def _step(self) -> None:
        term, now_s = self._term, self._clock.steady_s()
        if not term or now_s < (self._earliest_s if self._alerted else self._due_s):
            return
        # The store's own tasks report its failures.
        with self._sending, suppress(StoreError):
            self._alerted, self._due_s = False, now_s + _GAP_S
            if self._closed or not term.is_current():
                self._term, self.failures = None, 0
            elif self._send_due(term):
                self._due_s = now_s + _IDLE_S

    def _send_due(self, term: Term) -> bool:
        """Tell whether all is sent."""
        outputs, failure = term.store.outputs, failure_record(self.destination.settings.id)
        stored = outputs.read()
        for source in self._sources:
            for records, message in source(term, stored):
                if not message:
                    outputs.write(records)
                    continue
                if self._closed or not term.is_current():
                    return False
                cause = self._failure_of(message)
                outputs.write({failure: cause} if cause else {**records, failure: None})
                if cause:
                    return False
        return True

    def _failure_of(self, message: Message) -> str | None:
        try:
            self.destination.send(message)
        except NotSentError as error:
            if not self.failures:
                _log.warning("%s; it will be sent again", error)
            wait_s = min(_GAP_S * 2 ** min(self.failures, 10), _LONGEST_WAIT_S)
            self._due_s, self.failures = self._clock.steady_s() + wait_s, self.failures + 1
            return str(error)
        finally:
            self._earliest_s = self._clock.steady_s() + _GAP_S
        self.failures = 0
        return None
