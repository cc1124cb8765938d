"""The cameras and areas that a fleet has, as Redis holds them."""

import secrets
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from cryptography.fernet import Fernet, InvalidToken
from pydantic import ValidationError
from redis import WatchError

from headcount.fleet import sealing
from headcount.fleet.link import Link
from headcount.outputs.redis_writes import Command, queue
from headcount.results import timestamp
from headcount.runtime.errors import ConflictError, require_writable
from headcount.settings.area import AreaSettings
from headcount.settings.camera import CameraSettings
from headcount.settings.server import ServerSettings
from headcount_models.errors import HeadcountError

FORMAT_VERSION = 1
_KINDS = ("cameras", "areas")
_TRIES = 50

SettingsT = TypeVar("SettingsT", CameraSettings, AreaSettings)


@dataclass(frozen=True)
class Listed(Generic[SettingsT]):
    settings: SettingsT
    read_only: bool


@dataclass
class _Shelf(Generic[SettingsT]):
    """Those of one kind. Only a record that changed is read again."""

    kind: type[SettingsT]
    listed: dict[str, Listed[SettingsT]] = field(default_factory=dict)
    _known: dict[bytes, SettingsT] = field(default_factory=dict)

    def fill(self, stored: Sequence[bytes], configured: Sequence[bytes], cipher: Fernet) -> None:
        try:
            known = self._known = {
                record: self._known.get(record)
                or self.kind.model_validate_json(cipher.decrypt(record))
                for record in (*stored, *configured)
            }
        except (InvalidToken, ValidationError):
            raise HeadcountError("Redis holds a camera or an area that cannot be read") from None
        listed = {known[each].id: Listed(known[each], read_only=False) for each in stored}
        listed |= {known[each].id: Listed(known[each], read_only=True) for each in configured}
        self.listed = dict(sorted(listed.items()))


class Catalogue:
    """Each reading asks Redis whether anything changed. Safe to use from any thread."""

    def __init__(self, link: Link, settings: ServerSettings, *, configures: bool = False) -> None:
        """If it `configures`, the config file's cameras and areas replace those of the last."""
        self.link, self._settings, self._secret = link, settings, sealing.secret_of(settings)
        self._configured = [k for k in _KINDS if configures and k in settings.model_fields_set]
        self._cameras, self._areas = _Shelf(CameraSettings), _Shelf(AreaSettings)
        self._heading, self._lock = link.key("catalogue"), threading.RLock()
        self._salt = self._revision = b""

    def cameras(self) -> dict[str, Listed[CameraSettings]]:
        self._refresh()
        return self._cameras.listed

    def areas(self) -> dict[str, Listed[AreaSettings]]:
        self._refresh()
        return self._areas.listed

    def saving(self, settings: CameraSettings | AreaSettings, shelf: str = "") -> Command:
        kind = "cameras" if isinstance(settings, CameraSettings) else "areas"
        record = self._cipher.encrypt(settings.to_record().encode())
        return "HSET", self.link.key(shelf + kind), settings.id, record

    def change(self, decide: Callable[[], Sequence[Command]]) -> None:
        """Make the writes that `decide` gives. It runs again if another process came between."""
        for _ in range(_TRIES):
            self._refresh()
            with self._lock, self.link.watching(self._heading) as pipeline, suppress(WatchError):
                commands = [*decide(), self._revised()]
                pipeline.multi()
                queue(pipeline, commands)
                pipeline.execute()
                break
        else:
            raise ConflictError("other changes keep coming between; try again")
        self.link.replicate()

    def save_cameras(self, cameras: Sequence[CameraSettings]) -> None:
        """Add or replace all of them, or none."""

        def decide() -> list[Command]:
            listed, most = self.cameras(), self._settings.max_cameras
            for known in filter(None, (listed.get(camera.id) for camera in cameras)):
                require_writable("camera", known.settings.id, read_only=known.read_only)
            if len(listed.keys() | {camera.id for camera in cameras}) > most:
                raise ConflictError(f"there may be at most {most} cameras")
            return [self.saving(camera) for camera in cameras]

        self.change(decide)

    def _revised(self) -> Command:
        # A number could come round again after a restore from a backup.
        return "HSET", self._heading, "revision", secrets.token_hex(8)

    def _refresh(self) -> None:
        heading = self.link.call("HGETALL", self._heading)
        if heading.get(b"revision") == self._revision:
            return
        with self._lock:
            while (heading := self.link.call("HGETALL", self._heading)).get(b"salt") != self._salt:
                self._join()
            if heading[b"revision"] == self._revision:
                return
            _check_format(heading)
            shelves = [self.link.key(s + kind) for kind in _KINDS for s in ("", "configured-")]
            records = self.link.run([("HVALS", shelf) for shelf in shelves])
            self._cameras.fill(records[0], records[1], self._cipher)
            self._areas.fill(records[2], records[3], self._cipher)
            self._revision = heading[b"revision"]

    def _join(self) -> None:
        """Take the fleet's key, or found the fleet. Another process may come between."""
        with self.link.watching(self._heading) as pipeline, suppress(WatchError):
            if heading := self.link.call("HGETALL", self._heading):
                _check_format(heading)
                salt, previous = heading[b"salt"], self._settings.previous_secret_key
                key, opener = sealing.unlocked(heading[b"key"], salt, self._secret, previous)
            else:
                salt, key, opener = secrets.token_bytes(16), Fernet.generate_key(), None
            self._cipher = Fernet(key)
            commands = self._configuring()
            if opener != self._secret:
                lock = "salt", salt, "key", sealing.locked(key, self._secret, salt)
                commands.append(("HSET", self._heading, "version", FORMAT_VERSION, *lock))
            if commands:
                pipeline.multi()
                queue(pipeline, [*commands, self._revised()])
                pipeline.execute()
            self._salt = salt

    def _configuring(self) -> list[Command]:
        commands: list[Command] = []
        for kind in self._configured:
            commands.append(("DEL", self.link.key(f"configured-{kind}")))
            commands += [self.saving(each, "configured-") for each in getattr(self._settings, kind)]
        for area in self._settings.areas if self._configured else ():
            since = timestamp(time.time())
            commands.append(("HSETNX", self.link.key("area", area.id), "since", since))
        return commands


def _check_format(heading: Mapping[bytes, bytes]) -> None:
    if int(heading[b"version"]) > FORMAT_VERSION:
        raise HeadcountError("the fleet in Redis was written by a later release; upgrade headcount")


def open_catalogue(settings: ServerSettings, *, configures: bool = False) -> Catalogue:
    if not settings.redis_url:
        raise HeadcountError("redis_url: is needed to reach a fleet")
    link = Link(settings.redis_url, settings.redis_prefix)
    return Catalogue(link, settings, configures=configures)
