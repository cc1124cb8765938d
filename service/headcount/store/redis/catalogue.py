"""The cameras and areas that a fleet has, as Redis holds them."""

import json
import logging
import secrets
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from headcount.events import Update
from headcount.history.periods import DAY_S, LONGEST_DAYS
from headcount.results import to_json
from headcount.settings.area import AreaSettings
from headcount.settings.camera import CameraSettings
from headcount.settings.server import ServerSettings
from headcount.status import CameraState
from headcount.store.protocols import Edit, Listed, StoreError, table_of
from headcount.store.redis import loss, migrations
from headcount.store.redis.client import Client, field_of
from headcount.store.redis.encryption import LOGIN_FIELDS, KeyRing, WrongSecretError
from headcount.store.redis.migrations import CAMERA_TABLES, FORMAT_VERSION, TABLES, Header
from headcount.store.redis.states import running_workers, saving_state
from headcount.store.redis.writes import Command
from headcount_models.errors import HeadcountError

_log = logging.getLogger(__name__)

UNREAD_LOGIN = (
    "its login is encrypted with another secret; enter it again, or give that secret as "
    "HEADCOUNT_PREVIOUS_SECRET_KEY"
)
_DELETION_KEPT_S = 400 * DAY_S
_CONFIGURED = "configured-"


class _Record(NamedTuple):
    """A stored camera or area.

    Attributes:
        edit: The number of the catalogue's edit that wrote it.
        unread_login: Its encrypted login, if this process lacks the key. `settings` then has none.
    """

    settings: Any
    edit: int
    unread_login: str | None = None


class RedisCatalogue:
    """Each reading asks Redis whether anything changed, and notices if it has gone back in time.

    Attributes:
        unread_logins: The cameras whose logins are encrypted with a secret that this process lacks.
    """

    def __init__(self, client: Client, settings: ServerSettings, *, configures: bool) -> None:
        """A service `configures`: its config file's cameras and areas replace those of the last."""
        self._client, self._settings, self._configures = client, settings, configures
        self._configured = {"cameras", "areas"} & settings.model_fields_set if configures else set()
        self._ring, self._witness = KeyRing(settings), loss.Witness(client, settings)
        self._header, self._lock = client.key("catalogue"), threading.RLock()
        self._salt = self._wrapped_keys = self._configured_salt = b""
        self._revision, self._edits = b"", 0
        self._parsed: dict[bytes, _Record] = {}
        self._records: dict[tuple[str, str], _Record] = {}
        self._listed: dict[str, dict[str, Listed[Any]]] = {}
        self.unread_logins: Collection[str] = ()

    def cameras(self) -> Mapping[str, Listed[CameraSettings]]:
        self._refresh()
        return self._listed["cameras"]

    def areas(self) -> Mapping[str, Listed[AreaSettings]]:
        self._refresh()
        return self._listed["areas"]

    def keys(self) -> list[bytes]:
        """Give the keys that the fleet's processes share. The first one encrypts."""
        return self._ring.keys

    def deletions(self, cameras: Collection[str]) -> dict[str, float]:
        """Give the time at which each of these cameras was last deleted, if it ever was."""
        times = self._client.values([self._client.key("deleted", name) for name in cameras])
        return {name: float(each) for name, each in zip(cameras, times, strict=True) if each}

    def change(self, decide: Callable[[], Edit]) -> None:
        self.transact(lambda: list(self.saving(decide())))

    def transact(self, decide: Callable[[], list[Command]]) -> None:
        def revising() -> list[Command]:
            self._refresh()
            # Whoever edits the fleet has taken note of its loss.
            commands, taking_note = decide(), ("DEL", self._client.key("lost"))
            return [*commands, self._revised("edits", self._edits + 1), taking_note]

        with self._lock:
            self._client.transact(self._header, revising)
        self._client.replicate()
        # The process that acknowledges an edit must be a witness of it.
        with suppress(StoreError):
            self._refresh()

    def saving(self, edit: Edit) -> Iterator[Command]:
        client = self._client
        for each in edit.saved:
            yield self._writing(table_of(each), self._edited(table_of(each), each))
            if isinstance(each, CameraSettings) and each.id not in self._listed["cameras"]:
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
            yield "EXPIRE", numbers, LONGEST_DAYS * DAY_S

    def _edited(self, table: str, settings: CameraSettings | AreaSettings) -> _Record:
        """A login that cannot be read is kept, unless the edit gives another."""
        old = self._records.get((table, settings.id))
        keeps = old and old.unread_login and _login_of(old.settings) == _login_of(settings)
        return _Record(settings, self._edits + 1, old.unread_login if old and keeps else None)

    def _writing(self, table: str, record: _Record) -> Command:
        settings, login = self._ring.split(record.settings.model_dump(mode="json"))
        stored = {"edit": record.edit, "settings": settings, "login": record.unread_login or login}
        return "HSET", self._client.key(table), record.settings.id, to_json(stored)

    def _revised(self, *fields: str | bytes | int) -> Command:
        # The number of an edit can come round again after a loss, so readers go by the revision.
        return "HSET", self._header, "revision", secrets.token_hex(8), *fields

    def _is_current(self) -> bool:
        header, went_back = self._witness.read_header()
        known = self._revision, self._configured_salt
        return not went_back and (header.get(b"revision"), header.get(b"salt")) == known

    def _refresh(self) -> None:
        if self._is_current():
            return
        with self._lock:
            if not self._is_current():
                self._reload()
            if self._configured_salt != self._salt:
                self._client.transact(self._header, self._configuring)
                self._configured_salt = self._salt
                self._reload()

    def _configuring(self) -> list[Command]:
        self._reload()
        commands: list[Command] = []
        for kind in self._configured:
            commands.append(("DEL", self._client.key(table := _CONFIGURED + kind)))
            records = (_Record(each, self._edits + 1) for each in getattr(self._settings, kind))
            commands += [self._writing(table, each) for each in records]
        if folder := self._settings.pictures_dir:
            # A backup finds the folder by this.
            commands.append(("HSET", self._header, "pictures", str(folder.absolute())))
        return [*commands, self._revised("edits", self._edits + 1)]

    def _reload(self) -> None:
        self._revision = b""
        while not self._revision:
            self._client.transact(self._header, self._loading)

    def _loading(self) -> list[Command]:
        """Read the catalogue, or give the writes that must come first."""
        header, went_back = self._witness.read_header()
        if not header:
            salt = secrets.token_bytes(16)
            keys = "salt", salt, "key", self._ring.with_new_key(salt, b"")
            return [*self._witness.founding(), self._revised("version", FORMAT_VERSION, *keys)]
        if migrations.is_due(header):
            self._migrate(header)
            return []
        if commands := self._unwrapping(header[b"salt"], header[b"key"]):
            return commands
        records = self._read_records()
        cameras = {":".join(key): key for key in records if key[0] in CAMERA_TABLES}
        privacy = {
            name: loss.Privacy(records[key].edit, records[key].settings.privacy)
            for name, key in cameras.items()
        }
        for name, seen in self._witness.stricter(header, privacy).items():
            record = records[cameras[name]]
            settings = record.settings.model_copy(update={"privacy": seen.level})
            mended = _Record(settings, seen.edit, record.unread_login)
            commands.append(self._writing(cameras[name][0], mended))
        if went_back or commands:
            return [*commands, *self._witness.rolled_back(header), self._revised()]
        self._witness.note(header, privacy)
        self._list(records)
        self._edits, self._revision = int(header.get(b"edits", 0)), header[b"revision"]
        return []

    def _migrate(self, header: Header) -> None:
        """A process that will not or cannot take over must not lock out those that run."""
        self._ring.unwrap(header[b"salt"], header[b"key"])
        if not self._ring.keys:
            raise WrongSecretError
        if not self._configures and running_workers(self._client):
            raise HeadcountError("the fleet runs an earlier release; upgrade its processes first")
        migrations.migrate(self._client, self._ring)

    def _unwrapping(self, salt: bytes, wrapped: bytes) -> list[Command]:
        """Take the fleet's keys, or give the write that changes them."""
        if (salt, wrapped) == (self._salt, self._wrapped_keys):
            return []
        rewrapped = self._ring.unwrap(salt, wrapped)
        if not self._ring.keys:
            # While workers run, the secret is not lost, and this process was given a wrong one.
            if not self._configures or running_workers(self._client):
                raise WrongSecretError
            return [self._revised("key", self._ring.with_new_key(salt, wrapped))]
        # A command may run on a machine whose own secret the fleet does not know.
        may_rewrap = salt != self._salt and (self._configures or self._settings.secret_key)
        if may_rewrap and rewrapped != wrapped:
            return [self._revised("key", rewrapped)]
        self._salt, self._wrapped_keys, self._parsed = salt, wrapped, {}
        if not (self._configured or (self._configures and self._settings.pictures_dir)):
            self._configured_salt = salt
        return []

    def _read_records(self) -> dict[tuple[str, str], _Record]:
        """Only a record that changed is parsed again."""
        client, parsed, records = self._client, {}, {}
        tables = client.run([("HGETALL", client.key(table)) for table in TABLES])
        for table, stored in zip(TABLES, tables, strict=True):
            for name, text in stored.items():
                with client.damaged.skipping(field_of(client.key(table), name)):
                    record = parsed[text] = self._parsed.get(text) or self._parse(table, text)
                    records[table, record.settings.id] = record
        self._parsed = parsed
        return records

    def _parse(self, table: str, text: bytes) -> _Record:
        stored = json.loads(text)
        login = self._ring.decrypt(stored["login"]) if stored["login"] else {}
        kind = CameraSettings if table in CAMERA_TABLES else AreaSettings
        settings = kind.model_validate(stored["settings"] | (login or {})).as_stored()
        if login is None:
            _log.error("camera %s: %s", settings.id, UNREAD_LOGIN)
        return _Record(settings, int(stored["edit"]), stored["login"] if login is None else None)

    def _list(self, records: dict[tuple[str, str], _Record]) -> None:
        """Those of the config file come later, and hide stored ones."""
        listed: dict[str, dict[str, Listed[Any]]] = {"cameras": {}, "areas": {}}
        unread = {}
        for (table, name), record in sorted(records.items(), key=lambda each: each[0][1]):
            kind = table.removeprefix(_CONFIGURED)
            listed[kind][name] = Listed(record.settings, read_only=kind != table)
            unread[kind, name] = record.unread_login
        self._records, self._listed = records, listed
        self.unread_logins = {name for (_, name), login in unread.items() if login}


def _login_of(settings: CameraSettings | AreaSettings) -> list[object]:
    return [getattr(settings, name, None) for name in LOGIN_FIELDS]
