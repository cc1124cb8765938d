"""Puts the parts of a fleet's store together."""

import copy
from typing import Self
from weakref import WeakSet

from headcount.history.buffer import HistoryBuffer
from headcount.history.history import History
from headcount.settings.server import ServerSettings
from headcount.store.protocols import StoreError, UnsavedError
from headcount.store.redis.access import RedisAccess
from headcount.store.redis.acknowledgements import RedisAcknowledgements
from headcount.store.redis.catalogue import RedisCatalogue
from headcount.store.redis.client import Client
from headcount.store.redis.events import RedisEvents
from headcount.store.redis.history import RedisRows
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
        self.acknowledgements = RedisAcknowledgements(client)
        self.access = RedisAccess(client)
        self.catalogue = RedisCatalogue(client, settings, configures=configures)
        # Of this store, and of all that are `behind` a fence.
        self._buffers = WeakSet[HistoryBuffer]()
        self._put_behind(None)

    def behind(self, fence: Fence) -> Self:
        """Give the same store, with writes that pass only while a lease is held."""
        fenced = copy.copy(self)
        fenced._put_behind(fence)
        return fenced

    def ledger(self, camera: str) -> RedisLedger:
        fence = self._fence
        history = self._buffer(History(RedisRows(self.client, fence and fence.unbroken)))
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
        buffers = list(self._buffers)
        try:
            for buffer in buffers:
                buffer.flush()
        except StoreError as error:
            if owners := sorted({name for buffer in buffers for name in buffer.unsaved()}):
                raise UnsavedError(error, owners) from error
        finally:
            self.client.redis.close()

    def _buffer(self, history: History) -> HistoryBuffer:
        self._buffers.add(buffer := HistoryBuffer(history))
        return buffer

    def _put_behind(self, fence: Fence | None) -> None:
        self._fence, self._ledgers = fence, WeakSet[RedisLedger]()
        self.totals, self.events = RedisTotals(self.client, fence), RedisEvents(self.client, fence)
        self.outputs = RedisOutputState(self.client, fence)
        self.history = History(RedisRows(self.client, fence))
        self.area_history = self._buffer(self.history)
