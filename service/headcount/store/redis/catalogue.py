"""The cameras and areas that a fleet has, as Redis holds them."""

import secrets
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Generic

from cryptography.fernet import Fernet, InvalidToken

from headcount.events import Update
from headcount.history.periods import DAY_S
from headcount.settings.area import AreaSettings
from headcount.settings.camera import CameraSettings
from headcount.settings.server import ServerSettings
from headcount.status import CameraState
from headcount.store.protocols import Edit, Listed, SettingsT, table_of
from headcount.store.redis import encryption
from headcount.store.redis.client import Client
from headcount.store.redis.founding import Membership
from headcount.store.redis.states import saving_state
from headcount.store.redis.writes import Command
from headcount_models.errors import HeadcountError

FORMAT_VERSION = 1
_DELETION_KEPT_S = 400 * DAY_S
_CONFIGURED = "configured-"


class _Table(Generic[SettingsT]):
    """The cameras or the areas. Only a record that changed is decrypted again."""

    def __init__(self, client: Client, name: str, kind: type[SettingsT]) -> None:
        self._client, self._keys = client, (client.key(name), client.key(_CONFIGURED + name))
        self._kind: type[SettingsT] = kind
        self._known: dict[bytes, SettingsT] = {}
        self.listed: dict[str, Listed[SettingsT]] = {}

    def read(self, cipher: Fernet) -> None:
        tables = self._client.run([("HGETALL", key) for key in self._keys])
        known, listed = {}, {}
        for key, records, read_only in zip(self._keys, tables, (False, True), strict=True):
            for name, record in records.items():
                try:
                    settings = known[record] = self._known.get(record) or (
                        self._kind.model_validate_json(cipher.decrypt(record))
                    )
                    listed[settings.id] = Listed(settings, read_only)
                except (InvalidToken, ValueError):
                    field = name.decode(errors="replace")
                    self._client.damaged.note(f"the field {field!r} of the key {key}")
        self._known, self.listed = known, dict(sorted(listed.items()))


class RedisCatalogue:
    """Each reading asks Redis whether anything changed."""

    def __init__(self, client: Client, settings: ServerSettings, *, configures: bool) -> None:
        """If it `configures`, the config file's cameras and areas replace those of the last."""
        self._client, self._settings = client, settings
        self._secret = encryption.secret_of(settings)
        self._configured = {"cameras", "areas"} & settings.model_fields_set if configures else set()
        self._cameras = _Table(client, "cameras", CameraSettings)
        self._areas = _Table(client, "areas", AreaSettings)
        self._membership = Membership(settings.redis_url or "", settings.redis_prefix)
        self._heading, self._lock = client.key("catalogue"), threading.RLock()
        self._salt = self._revision = b""

    def cameras(self) -> Mapping[str, Listed[CameraSettings]]:
        self._refresh()
        return self._cameras.listed

    def areas(self) -> Mapping[str, Listed[AreaSettings]]:
        self._refresh()
        return self._areas.listed

    def deletions(self, cameras: Collection[str]) -> dict[str, float]:
        """Give the time at which each of these cameras was last deleted, if it ever was."""
        times = self._client.values([self._client.key("deleted", name) for name in cameras])
        return {name: float(each) for name, each in zip(cameras, times, strict=True) if each}

    def change(self, decide: Callable[[], Edit]) -> None:
        self.transact(lambda: list(self.saving(decide())))

    def transact(self, decide: Callable[[], list[Command]]) -> None:
        def revising() -> list[Command]:
            self._refresh()
            # Whoever sets the fleet up anew has taken note that it was lost.
            return [*decide(), self._revised(), ("DEL", self._client.key("lost"))]

        with self._lock:
            self._client.transact(self._heading, revising)
        self._client.replicate()

    def saving(self, edit: Edit) -> Iterator[Command]:
        client = self._client
        for each in edit.saved:
            yield self._record(each)
            if isinstance(each, CameraSettings) and each.id not in self._cameras.listed:
                yield saving_state(client, each.id, CameraState())
        for each in edit.deleted:
            yield "HDEL", client.key(table_of(each)), each.id
            if isinstance(each, AreaSettings):
                yield "DEL", client.key("area", each.id)
                continue
            # Without this key, its holder can write no more.
            yield "DEL", client.key("holder", "camera", each.id), client.key("state", each.id)
            yield from client.published.update(Update(each.id))
            yield "SET", client.key("deleted", each.id), str(time.time()), "EX", _DELETION_KEPT_S
            numbers = client.key("numbers", each.id)
            yield "HDEL", numbers, "totals"
            yield "EXPIRE", numbers, int(DAY_S * self._settings.history_days) + DAY_S

    def _record(self, settings: CameraSettings | AreaSettings, prefix: str = "") -> Command:
        record = self._cipher.encrypt(settings.model_dump_json().encode())
        return "HSET", self._client.key(prefix + table_of(settings)), settings.id, record

    def _revised(self) -> Command:
        # A number could come round again after a restore from a backup.
        return "HSET", self._heading, "revision", secrets.token_hex(8)

    def _refresh(self) -> None:
        if self._read_heading().get(b"revision") == self._revision:
            return
        with self._lock:
            while (heading := self._read_heading()).get(b"salt") != self._salt:
                self._join()
            if heading[b"revision"] != self._revision:
                self._cameras.read(self._cipher)
                self._areas.read(self._cipher)
                self._revision = heading[b"revision"]

    def _read_heading(self) -> Mapping[bytes, bytes]:
        heading: Mapping[bytes, bytes] = self._client.call("HGETALL", self._heading)
        check_format(int(heading.get(b"version", FORMAT_VERSION)))
        return heading

    def _join(self) -> None:
        """Take the fleet's key, or found the fleet. Another process may come between."""
        salt = b""

        def decide() -> list[Command]:
            nonlocal salt
            if heading := self._read_heading():
                salt, previous = heading[b"salt"], self._settings.previous_secret_key
                key, opener = encryption.unlocked(heading[b"key"], salt, self._secret, previous)
            else:
                salt, key, opener = secrets.token_bytes(16), Fernet.generate_key(), None
            self._cipher = Fernet(key)
            commands = [] if heading else self._membership.founding(self._client)
            for table in self._configured:
                commands.append(("DEL", self._client.key(_CONFIGURED + table)))
                commands += [self._record(s, _CONFIGURED) for s in getattr(self._settings, table)]
            if opener != self._secret:
                lock = "salt", salt, "key", encryption.locked(key, self._secret, salt)
                commands.append(("HSET", self._heading, "version", FORMAT_VERSION, *lock))
            return commands and [*commands, self._revised()]

        self._client.transact(self._heading, decide)
        self._salt = salt
        self._membership.note()


def check_format(version: int) -> None:
    if version > FORMAT_VERSION:
        raise HeadcountError("the fleet in Redis was written by a later release; upgrade headcount")
