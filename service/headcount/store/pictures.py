"""The folder of stored pictures, which is the only place where the service keeps any.

It is all the state there is, so the workers of a fleet can share it. Only its expiry or an explicit
request deletes a set of pictures. That its camera is absent is no reason.
"""

import json
import logging
import math
import os
import re
import secrets
import shutil
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from headcount.history.periods import DAY_S
from headcount.results import timestamp
from headcount.settings.camera import strictness
from headcount_models.errors import HeadcountError

_log = logging.getLogger(__name__)

FORMAT_VERSION = 1
MAX_SETS = 50
# Pictures leave this much of their disk to the database.
SPARE_BYTES = 256 << 20
_MANIFEST, _DELETED = "album.json", ".deleted"
_OURS = re.compile(rf"[0-9a-f]{{16}}({re.escape(_DELETED)})?")
_RECORD = re.compile(r"[0-9a-f]{16}/[\w-]+\.jsonl?")


class NoRoomError(HeadcountError):
    pass


class GoneError(HeadcountError):
    def __init__(self) -> None:
        super().__init__("there are no such pictures; they may have expired or been deleted")


class _Manifest(BaseModel):
    version: int
    camera: str = ""
    kind: str = ""
    taken_s: float | None = None


class _LastPrivacy(BaseModel):
    """The `privacy` that a set's camera last had, and whether the camera then went `absent`."""

    privacy: str = "off"
    absent: bool = False


@dataclass(frozen=True)
class PictureSet:
    """The files of one recording or set of frames. Once it is deleted, calls raise `GoneError`.

    Attributes:
        taken_s: When its pictures were taken, or will be. It is None for a set of figures alone,
            which does not expire.
    """

    id: str
    camera: str
    kind: str
    taken_s: float | None
    folder: Path
    _store: "PictureStore" = field(repr=False, compare=False)

    @property
    def expires_s(self) -> float | None:
        if self.taken_s is None or self.taken_s < self._store.kept_before_s:
            return None
        return self.taken_s + self._store.days * DAY_S

    @property
    def expires(self) -> str | None:
        return timestamp(self.expires_s) if self.expires_s else None

    def write(self, name: str, data: bytes) -> None:
        """Replace a file whole or not at all. Raises `NoRoomError` at the cap."""
        with self.growing(len(data)):
            _replace(self.folder / name, data)

    def append(self, name: str, data: bytes) -> None:
        with self.growing(len(data)), (self.folder / name).open("ab") as file:
            file.write(data)

    @contextmanager
    def growing(self, more_bytes: int) -> Iterator[None]:
        """Require room for what the block writes, and count it as used."""
        store = self._store
        with store._growing, _explained():
            store._require_room(more_bytes)
            before = store.size_bytes(self.id)
            yield
            store._sizes[self.id] = self.folder.stat().st_mtime_ns, before + more_bytes

    def read(self, name: str) -> bytes | None:
        try:
            return (self.folder / name).read_bytes()
        except FileNotFoundError:
            if not self.folder.is_dir():
                raise GoneError from None
            return None

    def write_record(self, name: str, record: Mapping[str, Any]) -> None:
        """Keep a small record, also at the cap: a user's work must not be lost to it."""
        with _explained():
            _replace(self.folder / f"{name}.json", json.dumps(record).encode(), synced=True)

    def record(self, name: str) -> dict[str, Any]:
        """It is empty if it was never written."""
        return dict(json.loads(self.read(f"{name}.json") or "{}"))

    def privacy(self, of_camera: str) -> str:
        """Give the `privacy` that holds for these pictures.

        A camera that went absent may come back with less, or be another one under the same id. So
        the pictures keep what it had, until it has had at least as much again.
        """
        last = _LastPrivacy(**self.record("privacy"))
        return max(of_camera, last.privacy, key=strictness) if last.absent else of_camera

    def delete(self) -> None:
        """The folder is renamed first, so that nobody can go on writing to it."""
        doomed = self.folder.with_suffix(_DELETED)
        with _explained(), suppress(FileNotFoundError):
            self.folder.rename(doomed)
        shutil.rmtree(doomed, ignore_errors=True)


class PictureStore:
    """All sets of pictures. It makes its folder only when the first is made."""

    def __init__(self, folder: Path, days: float, max_bytes: int) -> None:
        self._folder, self.days, self.max_bytes = folder, days, max_bytes
        # What was taken before this does not expire, as its retention is not known.
        self.kept_before_s = -math.inf
        self._manifests: dict[str, _Manifest] = {}
        # By set, when its folder last changed and how large it was then.
        self._sizes: dict[str, tuple[int, int]] = {}
        self._growing = threading.RLock()

    def create(self, camera: str, kind: str, taken_s: float | None) -> PictureSet:
        if len(self.sets(camera, kind)) >= MAX_SETS:
            raise NoRoomError(f"a camera may have {MAX_SETS} of these at most; delete one")
        folder = self._folder / secrets.token_hex(8)
        manifest = _Manifest(version=FORMAT_VERSION, camera=camera, kind=kind, taken_s=taken_s)
        with _explained():
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            if taken_s is not None:
                self._require_room(1)
            folder.mkdir(0o700)
            _replace(folder / _MANIFEST, manifest.model_dump_json().encode(), synced=True)
        return PictureSet(folder.name, camera, kind, taken_s, folder, self)

    def sets(self, camera: str | None = None, kind: str | None = None) -> list[PictureSet]:
        """Give those of a camera and a kind, or all, with the newest first."""
        found = [
            PictureSet(name, each.camera, each.kind, each.taken_s, self._folder / name, self)
            for name, each in self._read_manifests().items()
            if each.version == FORMAT_VERSION
            and camera in (None, each.camera)
            and kind in (None, each.kind)
        ]
        return sorted(found, key=lambda each: each.taken_s or 0, reverse=True)

    def get(self, camera: str, set_id: str, kind: str | None = None) -> PictureSet:
        for each in self.sets(camera, kind):
            if each.id == set_id:
                return each
        raise GoneError

    def size_bytes(self, set_id: str) -> int:
        """Files are counted again only if another process has changed the folder."""
        folder = self._folder / set_id
        with self._growing, suppress(FileNotFoundError):
            changed_ns, known = folder.stat().st_mtime_ns, self._sizes.get(set_id)
            if not known or known[0] != changed_ns:
                known = self._sizes[set_id] = changed_ns, sum(_file_sizes(folder))
            return known[1]
        return 0

    def used_bytes(self) -> int:
        with self._growing:
            names = self._names()
            self._sizes = {name: self._sizes[name] for name in self._sizes.keys() & names}
            return sum(map(self.size_bytes, names))

    def expire(self, now_s: float | None) -> None:
        """Delete what is too old. Without a time, nothing is."""
        for each in self.sets():
            if now_s and each.expires_s and each.expires_s <= now_s:
                each.delete()
                _log.info("camera %s: the pictures %s have expired", each.camera, each.id)
        # A folder with no readable manifest expires by the time of its last change.
        for name in set(self._names()) - self._manifests.keys():
            with suppress(FileNotFoundError):
                changed_s = (self._folder / name).stat().st_mtime
                is_due = self.kept_before_s <= changed_s < (now_s or 0) - self.days * DAY_S
                if name.endswith(_DELETED) or is_due:
                    shutil.rmtree(self._folder / name, ignore_errors=True)

    def delete_camera(self, camera: str, deleted_s: float | None = None) -> None:
        """Delete all that it has. With a time, what was stored later is of its successor."""
        for each in self.sets(camera):
            with suppress(FileNotFoundError):
                if deleted_s is None or (each.folder / _MANIFEST).stat().st_mtime < deleted_s:
                    each.delete()

    def note_privacy(self, of_cameras: Mapping[str, str]) -> None:
        """Take the `privacy` of all cameras that there are, for `PictureSet.privacy`."""
        for each in self.sets():
            with suppress(GoneError):
                last, now = _LastPrivacy(**each.record("privacy")), of_cameras.get(each.camera)
                absent = now is None or each.privacy(now) != now
                new = _LastPrivacy(privacy=last.privacy if absent else str(now), absent=absent)
                if new != last:
                    each.write_record("privacy", new.model_dump())
                    if absent:
                        _log.warning("camera %s is absent; its files %s stay", each.camera, each.id)

    def records(self) -> Iterator[tuple[str, bytes]]:
        """Give every file that is no picture, with its name, for a backup."""
        for path in sorted(self._folder.glob("*/*.json*")):
            if _RECORD.fullmatch(name := f"{path.parent.name}/{path.name}"):
                with _explained(), suppress(FileNotFoundError):
                    yield name, path.read_bytes()

    def restore(self, records: Iterable[tuple[str, bytes]]) -> None:
        """Put back those of `records` that are missing. A file that is there is at least as new."""
        for name, data in records:
            if not _RECORD.fullmatch(name):
                raise HeadcountError(f"the backup has a record with the wrong name {name!r}")
            with _explained():
                if not (path := self._folder / name).exists():
                    self._folder.mkdir(0o700, parents=True, exist_ok=True)
                    path.parent.mkdir(0o700, exist_ok=True)
                    _replace(path, data, synced=True)

    def _require_room(self, more_bytes: int) -> None:
        if self.used_bytes() + more_bytes > self.max_bytes:
            raise NoRoomError(
                f"stored pictures may take {self.max_bytes >> 20} MB at most; "
                "delete some, or raise --pictures-mb"
            )
        if shutil.disk_usage(self._folder).free - more_bytes < SPARE_BYTES:
            raise NoRoomError("the disk is nearly full, so no more pictures are stored")

    def _names(self) -> list[str]:
        with _explained(), suppress(FileNotFoundError):
            return [each.name for each in self._folder.iterdir() if _OURS.fullmatch(each.name)]
        return []

    def _read_manifests(self) -> dict[str, _Manifest]:
        known, found = self._manifests, {}
        for name in self._names():
            if not name.endswith(_DELETED):
                with _explained(), suppress(FileNotFoundError, ValidationError):
                    read = (self._folder / name / _MANIFEST).read_bytes
                    found[name] = known.get(name) or _Manifest.model_validate_json(read())
        self._manifests = found
        return found


def _file_sizes(folder: Path) -> Iterator[int]:
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError):
            yield path.stat().st_size


def _replace(path: Path, data: bytes, *, synced: bool = False) -> None:
    partial = path.with_name(f"{path.name}.{secrets.token_hex(4)}.partial")
    try:
        with partial.open("wb") as file:
            file.write(data)
            if synced:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise GoneError from None
    except OSError as error:
        raise NoRoomError(f"the folder of pictures cannot be used: {error.strerror}") from None
