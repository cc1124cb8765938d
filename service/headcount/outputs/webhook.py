"""Posts alerts to a URL from a thread of its own, so that a slow receiver holds up no camera."""

import logging
import threading
from collections.abc import Iterable

import httpx
from prometheus_client.core import CounterMetricFamily, Metric

from headcount.events import Event
from headcount.http_client import FAILURES, new_client
from headcount.outputs.sink import Sink
from headcount.results import to_json
from headcount.settings.addresses import login_of, split_url
from headcount.store.outbox import Outbox, Repeat

_log = logging.getLogger(__name__)

_TIMEOUT_S = 5.0
_WAITS_S = (0.0, 1.0, 2.0, 4.0, 8.0)
_WORTH_RETRYING = (408, 425, 429)


class Webhook(Sink):
    """Alerts go in order."""

    def __init__(self, url: str, repeat: Repeat, waits_s: tuple[float, ...] = _WAITS_S) -> None:
        """`waits_s` holds the wait before each try."""
        parts, self._waits_s = split_url(url), waits_s
        self._url = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        self._client = new_client(httpx.Client, _TIMEOUT_S)
        self._client.headers["Content-Type"] = "application/json"
        if parts.username is not None:
            self._client.auth = httpx.BasicAuth(*login_of(url, None, None))
        self._outbox, self._closed = Outbox[str](), threading.Event()
        repeat("webhook", 0, self._send)

    def on_event(self, event: Event) -> None:
        if event["type"] == "alert":
            self._outbox.put(to_json(event))

    def metrics(self) -> Iterable[Metric]:
        about = "Alerts that the webhook did not take"
        return [CounterMetricFamily("headcount_webhook_failures", about, self._outbox.dropped)]

    def close(self) -> None:
        self._closed.set()
        self._outbox.drain(1)

    def _send(self) -> None:
        with self._outbox.taking(1) as alerts:
            if alerts and (cause := self._deliver(alerts[0])):
                self._outbox.dropped += 1
                _log.warning("the webhook did not take an alert (%s)", cause)

    def _deliver(self, json: str) -> str | None:
        """Give the cause of the last failure, if all tries fail."""
        cause = None
        for wait_s in self._waits_s:
            if self._closed.wait(wait_s) and cause:
                break
            try:
                # The reply's body is never read, as it may have no end.
                with self._client.stream("POST", self._url, content=json) as reply:
                    status = reply.status_code
            except FAILURES as error:
                cause = type(error).__name__
                continue
            if status < 300:
                return None
            cause = f"status {status}"
            if status < 500 and status not in _WORTH_RETRYING:
                break
        return cause
