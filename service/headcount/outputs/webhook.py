"""The webhook: posts the stored alerts to a URL, in order, from a thread of its own."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress

import httpx
from prometheus_client.core import CounterMetricFamily, Metric

from headcount.events import Event
from headcount.http_client import FAILURES, new_client
from headcount.outputs import metrics
from headcount.outputs.sink import Overview, Sink, Term
from headcount.results import to_json
from headcount.settings.addresses import login_of, split_url
from headcount.store.protocols import KEPT_EVENTS, Repeat, StoreError

_log = logging.getLogger(__name__)

# The name of the record with the id of the last event that needs no more tries.
_CURSOR = "webhook"
_POLL_S, _TIMEOUT_S, _CLOSING_S, _LONGEST_WAIT_S = 0.2, 5.0, 1.0, 15
# These say that the receiver is down or busy, and nothing about the alert.
_UNAVAILABLE = (408, 425, 429, 502, 503, 504)
# Any other server error may come from the alert itself, which must not block the rest for ever.
MAX_SERVER_ERRORS = 60


class Webhook(Sink):
    """The event log is its queue, so a restart or another leader goes on where it stopped."""

    def __init__(
        self, url: str, repeat: Repeat, clock: Callable[[], float] = time.monotonic
    ) -> None:
        parts, self._clock = split_url(url), clock
        self._url = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        self._client = new_client(httpx.Client, _TIMEOUT_S)
        self._client.headers["Content-Type"] = "application/json"
        if parts.username is not None:
            self._client.auth = httpx.BasicAuth(*login_of(url, None, None))
        self._term: Term | None = None
        self._resumed: Term | None = None
        self._waiting = deque[Event](maxlen=KEPT_EVENTS)
        self._read_to = self._tries = self._server_errors = self._given_up = 0
        self._due_s, self._closed, self._sending = 0.0, False, threading.Lock()
        repeat("webhook", _POLL_S, self._step)

    def on_overview(self, overview: Overview) -> None:
        self._term = overview.term

    def metrics(self) -> Iterable[Metric]:
        yield metrics.level("webhook_waiting", "Alerts still to be posted", len(self._waiting))
        about = "Alerts that the webhook did not take"
        yield CounterMetricFamily("headcount_webhook_failures", about, self._given_up)

    def close(self) -> None:
        """Let a post that is under way be noted, so that the next start does not repeat it."""
        self._closed = True
        if self._sending.acquire(timeout=_CLOSING_S):
            self._client.close()
            self._sending.release()

    def _step(self) -> None:
        # The store's own tasks report its failures.
        with self._sending, suppress(StoreError):
            if self._closed or not (term := self._term):
                return
            self._read(term)
            while not self._closed:
                if not term.is_current():
                    self._term = self._resumed = None
                    self._waiting.clear()
                if not (self._waiting and self._clock() >= self._due_s and self._try()):
                    return
                term.store.outputs.write({_CURSOR: str(self._waiting.popleft()["id"])})

    def _read(self, term: Term) -> None:
        store = term.store
        if term is not self._resumed:
            if not (cursor := store.outputs.read().get(_CURSOR, "")).isdecimal():
                cursor = str(term.first_event - 1)
                with suppress(StoreError):
                    store.outputs.write({_CURSOR: cursor})
            self._waiting.clear()
            self._resumed, self._read_to = term, int(cursor)
        if len(events := store.events.recent(self._read_to)) >= KEPT_EVENTS:
            _log.warning("the webhook's oldest alerts may no longer be among the stored events")
        for event in events:
            self._read_to = event["id"]
            if event["type"] == "alert":
                self._given_up += len(self._waiting) == KEPT_EVENTS
                self._waiting.append(event)

    def _try(self) -> bool:
        """Post the oldest alert. Tell whether that is the end of it."""
        try:
            # The reply's body is never read, as it may have no end.
            with self._client.stream("POST", self._url, content=to_json(self._waiting[0])) as reply:
                status, cause = reply.status_code, f"status {reply.status_code}"
        except FAILURES as error:
            status, cause = httpx.codes.SERVICE_UNAVAILABLE, type(error).__name__
        self._server_errors += status >= 500 and status not in _UNAVAILABLE
        if status in _UNAVAILABLE or (status >= 500 and self._server_errors < MAX_SERVER_ERRORS):
            if not self._tries:
                _log.warning("the webhook did not take an alert (%s); it will be sent again", cause)
            self._due_s = self._clock() + min(2 ** min(self._tries, 10), _LONGEST_WAIT_S)
            self._tries += 1
            return False
        if status >= 300:
            self._given_up += 1
            _log.warning("the webhook did not take an alert (%s); it is given up", cause)
        self._tries = self._server_errors = 0
        return True
