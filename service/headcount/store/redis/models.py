"""A fleet's taught models, which any worker can fetch."""

from headcount.store.redis.client import Client, field_of
from headcount.store.taught import TaughtModel

_DELETED_S = 400 * 86_400


class RedisModels:
    def __init__(self, client: Client) -> None:
        self._client, self._records = client, client.key("models")

    def listed(self) -> dict[str, TaughtModel]:
        models = {}
        for name, record in self._client.call("HGETALL", self._records).items():
            with self._client.damaged.skipping(field_of(self._records, name)):
                models[name.decode()] = TaughtModel.model_validate_json(record)
        return models

    def archive(self, name: str) -> bytes | None:
        return self._client.values([self._client.key("model", name)])[0]

    def add(self, model: TaughtModel, archive: bytes) -> None:
        record = "HSET", self._records, model.name, model.model_dump_json()
        self._client.write([("SET", self._client.key("model", model.name), archive), record], None)
        self._client.replicate()

    def delete(self, name: str) -> None:
        files = "DEL", self._client.key("model", name)
        mark = "SET", self._client.key("deleted-model", name), 1, "EX", _DELETED_S
        self._client.write([files, ("HDEL", self._records, name), mark], None)

    def was_deleted(self, name: str) -> bool:
        is_marked = self._client.call("EXISTS", self._client.key("deleted-model", name))
        return bool(is_marked and not self._client.call("HEXISTS", self._records, name))
