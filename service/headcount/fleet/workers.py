"""The workers of a fleet, as any process sees them in Redis."""

import json
from collections.abc import Sequence
from dataclasses import replace

from headcount.status import CameraState, WorkerLoad
from headcount.store.protocols import Feed, StoreError
from headcount.store.redis.catalogue import UNREAD_LOGIN
from headcount.store.redis.feed import RedisFeed
from headcount.store.redis.states import read_roster, read_states
from headcount.store.redis.store import RedisStore

_UNHELD = "no worker holds this camera: start one, or raise --capacity if none is overloaded"


class FleetWorkers:
    """When Redis takes no writes, workers cannot report. It then names that cause."""

    def __init__(self, store: RedisStore) -> None:
        self._store, self._client, self._closed = store, store.client, False

    def loads(self) -> Sequence[WorkerLoad]:
        if not (members := read_roster(self._client)[0]):
            self._client.check()
        return members

    def states(self, cameras: Sequence[str]) -> list[CameraState]:
        states, cause = read_states(self._client, cameras), _UNHELD
        try:
            if not all(states):
                self._client.check()
        except StoreError as error:
            cause = f"its worker cannot report: {error}"
        known = [state or CameraState("offline", cause) for state in states]
        known = self._with_newest_flow(cameras, known)
        unread = self._store.catalogue.unread_logins
        return [
            replace(state, error=UNREAD_LOGIN) if name in unread and state.error else state
            for name, state in zip(cameras, known, strict=True)
        ]

    def _with_newest_flow(
        self, cameras: Sequence[str], states: list[CameraState]
    ) -> list[CameraState]:
        """A state may be a worker's round old, which is too late for a wrong-way alert."""
        keys = {
            at: self._client.published.of_camera(cameras[at], "latest")
            for at, state in enumerate(states)
            if state.result and state.watches_flow
        }
        for (at, key), record in zip(
            keys.items(), self._client.values([*keys.values()]), strict=True
        ):
            with self._client.damaged.skipping(f"the key {key}"):
                if record:
                    states[at] = replace(states[at], result=json.loads(record) | {"heads": []})
        return states

    def newest_json(self, camera: str) -> str | None:
        (record,) = self._client.values([self._client.published.of_camera(camera, "latest")])
        return record.decode() if record else None

    def feed(self, camera: str) -> Feed:
        def is_open() -> bool:
            return not self._closed and camera in self._store.catalogue.cameras()

        return RedisFeed(self._client, self._store.totals, camera, is_open)

    def follow(self) -> None:
        """Each worker reads the catalogue in its next round."""

    def end_feeds(self) -> None:
        self._closed = True
