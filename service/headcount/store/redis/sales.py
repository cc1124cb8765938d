"""A fleet's sales: for each area, a hash of its days and one of their checksums."""

from collections.abc import Callable, Sequence
from datetime import date

from headcount.history.sales import SalesByDay
from headcount.store import records
from headcount.store.redis.client import Client, field_of
from headcount.store.redis.writes import Command, Fence


class RedisSales:
    def __init__(self, client: Client, fence: Fence | None) -> None:
        self._client, self._fence, self._areas = client, fence, client.key("sales-areas")

    def areas(self) -> list[str]:
        named = self._client.call("SMEMBERS", self._areas)
        return sorted(name.decode(errors="replace") for name in named)

    def checksums(self, area: str) -> dict[date, int]:
        key, found = self._client.key("sales-checksums", area), {}
        for day, checksum in self._client.call("HGETALL", key).items():
            with self._client.damaged.skipping(field_of(key, day)):
                found[date.fromisoformat(day.decode())] = int(checksum)
        return found

    def get(self, area: str, days: Sequence[date]) -> SalesByDay:
        key, found = self._client.key("sales", area), {}
        blobs = self._client.call("HMGET", key, *map(str, days)) if days else []
        for day, blob in zip(days, blobs, strict=True):
            if blob:
                with self._client.damaged.skipping(field_of(key, str(day).encode())):
                    found[day] = records.unpacked_sales(blob)
        return found

    def change(self, area: str, decide: Callable[[], SalesByDay]) -> None:
        key, checksums = (self._client.key(kind, area) for kind in ("sales", "sales-checksums"))

        def commands() -> list[Command]:
            writes: list[Command] = []
            for day, sales in decide().items():
                if len(sales):
                    writes += (
                        ("HSET", key, str(day), blob := records.packed_sales(sales)),
                        ("HSET", checksums, str(day), records.checksum_of(blob)),
                        ("SADD", self._areas, area),
                    )
                else:
                    writes += ("HDEL", key, str(day)), ("HDEL", checksums, str(day))
            return writes

        self._client.transact(key, commands, self._fence)
