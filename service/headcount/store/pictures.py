"""The only place where the service keeps pictures: albums in a folder, which expire.

An album is one recording, or one set of frames, of one camera. The folder is all the state there
is, so the workers of a fleet can share it.
"""

import json
import logging
import os
import re
import secrets
import shutil
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from headcount_models.errors import HeadcountError

_log = logging.getLogger(__name__)

FORMAT_VERSION = 1
MAX_ALBUMS = 50
# Pictures leave this much of their disk to the database.
SPARE_BYTES = 256 << 20
_DAY_S = 86_400
_LABEL, _DELETED = "album.json", ".deleted"
_OURS = re.compile(rf"[0-9a-f]{{16}}({re.escape(_DELETED)})?")
# A folder that has had no readable label for this long is left over from a crash.
_UNLABELLED_S = 600.0


class NoRoomError(HeadcountError):
    pass


class GoneError(HeadcountError):
    def __init__(self) -> None:
        super().__init__("there are no such pictures; they may have expired or been deleted")


class _Label(BaseModel):
    version: int
    camera: str = ""
    kind: str = ""
    taken_s: float | None = None


@dataclass(frozen=True)
class Album:
    """Named files, which are deleted together. Once they are, every call raises `GoneError`.

    Attributes:
        taken_s: When its pictures were taken, or will be. It is None for an album of figures
            alone, which stays for as long as its camera.
    """

    id: str
    camera: str
    kind: str
    taken_s: float | None
    folder: Path
    _store: "PictureStore" = field(repr=False, compare=False)

    @property
    def expires_s(self) -> float | None:
        return None if self.taken_s is None else self.taken_s + self._store.days * _DAY_S

    def write(self, name: str, data: bytes) -> None:
        """Replace a file whole or not at all. Raises `NoRoomError` at the cap."""
        with self._store.growing(self, len(data)):
            _replace(self.folder / name, data)

    def append(self, name: str, data: bytes) -> None:
        with self._store.growing(self, len(data)), (self.folder / name).open("ab") as file:
            file.write(data)

    def read(self, name: str) -> bytes | None:
        try:
            return (self.folder / name).read_bytes()
        except FileNotFoundError:
            if not self.folder.is_dir():
                raise GoneError from None
            return None

    def note(self, name: str, record: dict[str, Any]) -> None:
        """Keep a small record, also at the cap: a user's work must not be lost to it."""
        with _explained():
            _replace(self.folder / f"{name}.json", json.dumps(record).encode(), synced=True)

    def noted(self, name: str) -> dict[str, Any] | None:
        data = self.read(f"{name}.json")
        return json.loads(data) if data else None

    def delete(self) -> None:
        """The folder is renamed first, so that nobody can go on writing to it."""
        doomed = self.folder.with_suffix(_DELETED)
        with _explained(), suppress(FileNotFoundError):
            self.folder.rename(doomed)
        shutil.rmtree(doomed, ignore_errors=True)


class PictureStore:
    """It makes its folder only when the first album is made."""

    def __init__(self, folder: Path, days: float, max_bytes: int) -> None:
        self._folder, self.days, self.max_bytes = folder, days, max_bytes
        self._labels: dict[str, _Label] = {}
        # By album, when its folder last changed and how large it was then.
        self._sizes: dict[str, tuple[int, int]] = {}
        self._growing = threading.RLock()

    def create(self, camera: str, kind: str, taken_s: float | None) -> Album:
        if len(self.albums(camera, kind)) >= MAX_ALBUMS:
            raise NoRoomError(f"a camera may have {MAX_ALBUMS} of these at most; delete one")
        name = secrets.token_hex(8)
        label = _Label(version=FORMAT_VERSION, camera=camera, kind=kind, taken_s=taken_s)
        with _explained():
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            if taken_s is not None:
                self._require_room(1)
            (self._folder / name).mkdir(0o700)
            _replace(self._folder / name / _LABEL, label.model_dump_json().encode(), synced=True)
        return Album(name, camera, kind, taken_s, self._folder / name, self)

    def albums(self, camera: str | None = None, kind: str | None = None) -> list[Album]:
        """Give those of a camera and a kind, or all, with the newest first."""
        found = [
            Album(name, label.camera, label.kind, label.taken_s, self._folder / name, self)
            for name, label in self._read_labels().items()
            if label.version == FORMAT_VERSION
            and camera in (None, label.camera)
            and kind in (None, label.kind)
        ]
        return sorted(found, key=lambda album: album.taken_s or 0, reverse=True)

    def album(self, camera: str, album_id: str, kind: str | None = None) -> Album:
        for album in self.albums(camera, kind):
            if album.id == album_id:
                return album
        raise GoneError

    def size_bytes(self, album_id: str) -> int:
        """Files are counted again only if another process has changed the folder."""
        folder = self._folder / album_id
        with self._growing, suppress(FileNotFoundError):
            changed_ns, known = folder.stat().st_mtime_ns, self._sizes.get(album_id)
            if not known or known[0] != changed_ns:
                known = self._sizes[album_id] = changed_ns, sum(_file_sizes(folder))
            return known[1]
        return 0

    def used_bytes(self) -> int:
        with self._growing:
            names = self._names()
            self._sizes = {name: self._sizes[name] for name in self._sizes.keys() & names}
            return sum(map(self.size_bytes, names))

    @contextmanager
    def growing(self, album: Album, more_bytes: int) -> Iterator[None]:
        with self._growing, _explained():
            self._require_room(more_bytes)
            before = self.size_bytes(album.id)
            yield
            self._sizes[album.id] = album.folder.stat().st_mtime_ns, before + more_bytes

    def expire(self, cameras: Callable[[], Collection[str]], now_s: float | None) -> None:
        """Delete what is too old, and what is of no camera. Without a time, nothing is too old."""
        albums = self.albums()
        for album in albums:
            if now_s and album.expires_s and album.expires_s <= now_s:
                album.delete()
                _log.info("camera %s: the pictures %s have expired", album.camera, album.id)
        for name in set(self._names()) - self._labels.keys():
            with suppress(FileNotFoundError):
                idle_s = (now_s or 0) - (self._folder / name).stat().st_mtime
                if name.endswith(_DELETED) or idle_s > _UNLABELLED_S:
                    shutil.rmtree(self._folder / name, ignore_errors=True)
        # They are asked for after the albums, so that a camera which has just come is among them.
        listed = cameras() if albums else ()
        for album in albums:
            if album.camera not in listed:
                album.delete()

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

    def _read_labels(self) -> dict[str, _Label]:
        known, labels = self._labels, {}
        for name in self._names():
            if not name.endswith(_DELETED):
                with _explained(), suppress(FileNotFoundError, ValidationError):
                    path = self._folder / name / _LABEL
                    labels[name] = known.get(name) or _Label.model_validate_json(path.read_bytes())
        self._labels = labels
        return labels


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
