"""Numbers alerts and changes of status, keeps them, and hands them to Redis and the webhook."""

import threading
import time

from headcount.outputs.redis_streams import RedisPublisher
from headcount.outputs.webhook import Webhook
from headcount.results import FORMAT_VERSION, timestamp, to_json
from headcount.store.counter import DurableCounter
from headcount.store.database import Database
from headcount.store.journal import Event, Journal


def new_event(number: int, kind: str, details: dict[str, object]) -> Event:
    heading = {"version": FORMAT_VERSION, "id": number, "type": kind}
    return {**heading, "time": timestamp(time.time()), **details}


class Events:
    def __init__(
        self,
        database: Database,
        journal: Journal,
        redis: RedisPublisher | None,
        webhook: Webhook | None,
    ) -> None:
        self._journal, self._redis, self._webhook = journal, redis, webhook
        # No camera's id has a colon.
        self._ids = DurableCounter(database, "events:", "event", 1)
        self._ids.upcoming = max([self._ids.upcoming, *(e["id"] + 1 for e in journal.events())])
        self._emitting = threading.Lock()

    def emit(self, kind: str, **details: object) -> Event:
        with self._emitting:
            event = new_event(next(self._ids), kind, details)
            self._journal.add_event(event)
        if self._redis:
            self._redis.submit([self._redis.keys.event(event)])
        if self._webhook and kind == "alert":
            self._webhook.send(to_json(event))
        return event

    def close(self) -> None:
        self._ids.close()
