"""Puts the parts of a fleet's store together."""

import copy
from typing import Self
from weakref import WeakSet

from headcount.history.buffer import HistoryBuffer
from headcount.settings.server import ServerSettings
from headcount.store.protocols import Retention
from headcount.store.redis.catalogue import RedisCatalogue
from headcount.store.redis.client import Client
from headcount.store.redis.events import RedisEvents
from headcount.store.redis.history import RedisHistory
from headcount.store.redis.models import RedisModels
from headcount.store.redis.outputs import RedisOutputState
from headcount.store.redis.publisher import Publisher
from headcount.store.redis.totals import RedisLedger, RedisTotals
from headcount.store.redis.writes import Fence
from headcount_models.errors import HeadcountError


class RedisStore:
    """A process that runs cameras starts the `publisher`."""

    def __init__(self, settings: ServerSettings, *, configures: bool = False) -> None:
        if not settings.redis_url:
            raise HeadcountError("redis_url: is needed to reach a fleet")
        client = self.client = Client(settings.redis_url, settings.redis_prefix)
        self.damaged, self.publisher = client.damaged, Publisher(client)
        self.models = RedisModels(client)
        self.catalogue = RedisCatalogue(client, settings, configures=configures)
        self._retention = Retention(settings.history_days, settings.detail_days)
        self._put_behind(None)

    def behind(self, fence: Fence) -> Self:
        """Give the same store, with writes that pass only while a lease is held."""
        fenced = copy.copy(self)
        fenced._put_behind(fence)
        return fenced

    def ledger(self, camera: str) -> RedisLedger:
        fence = self._fence
        history = RedisHistory(self.client, self._retention, fence and fence.unbroken)
        self._ledgers.add(
            ledger := RedisLedger(self.client, self.publisher, camera, fence, history)
        )
        return ledger

    def flush(self) -> None:
        if ledgers := list(self._ledgers):
            self.publisher.drain()
        for ledger in ledgers:
            ledger.history.flush()
        self.area_history.flush()

    def lost_s(self) -> int | None:
        """Give the time at which Redis was found to have lost the fleet, until it is mended."""
        record = self.client.call("GET", self.client.key("lost"))
        return int(record) if record else None

    def close(self) -> None:
        self.client.redis.close()

    def _put_behind(self, fence: Fence | None) -> None:
        self._fence, self._ledgers = fence, WeakSet[RedisLedger]()
        self.totals, self.events = RedisTotals(self.client, fence), RedisEvents(self.client, fence)
        self.outputs = RedisOutputState(self.client, fence)
        self.history = RedisHistory(self.client, self._retention, fence)
        self.area_history = HistoryBuffer(self.history.add)
