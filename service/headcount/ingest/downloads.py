"""Hands what a web server sends to FFmpeg, as files."""

import io
import os
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import httpx
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.padding import PKCS7

from headcount.ingest.causes import TIMED_OUT
from headcount.ingest.web import WebClient
from headcount_models.errors import HeadcountError

# A live playlist is silent for as long as a segment lasts.
PACKET_TIMEOUT_S = 20.0
_MAX_WHOLE_MB = 64
# To read on over this much is quicker than to ask again.
_SKIP_BYTES = 1 << 18
_ENCRYPTED = "crypto+"

_of_thread = threading.local()


def await_packet() -> None:
    """Start the time in which this thread's downloads must yield a packet.

    FFmpeg's time-outs do not cover a file that it is handed, and a stream may be all padding.
    """
    _of_thread.deadline_s = time.monotonic() + PACKET_TIMEOUT_S


class Downloads:
    """Opens a source's files.

    Attributes:
        failure: Why the last one that failed did. To FFmpeg it just ends, because PyAV prints the
            errors of a file that is read again.
    """

    def __init__(self, client: WebClient) -> None:
        self.client = client
        self.failure: HeadcountError | None = None

    @contextmanager
    def noting_failure(self) -> Iterator[None]:
        try:
            yield
        except HeadcountError as error:
            self.failure = HeadcountError(str(error))

    def open_named(self, url: str, _: int, options: Mapping[str, str]) -> "Download | io.BytesIO":
        """Open a playlist, key or segment that an HLS playlist names."""
        start, end = int(options.get("offset", 0)), int(options.get("end_offset", 0))
        with self.noting_failure():
            download = Download(self, url.removeprefix(_ENCRYPTED), start, end)
            if not url.startswith(_ENCRYPTED):
                return download
            return io.BytesIO(_decrypted(download.whole(), options["key"], options["iv"]))
        return io.BytesIO()


class Download:
    """The body of a URL, from byte `start` up to any `end`. It seeks if the server allows that.

    Attributes:
        name: The URL after redirects, from which a playlist's own are reckoned.
    """

    def __init__(self, downloads: Downloads, url: str, start: int = 0, end: int = 0) -> None:
        self._downloads, self._end = downloads, end
        self.name, reply = downloads.client.get(url, self._range(start) if start or end else None)
        self._take(reply, start)
        self._wanted = start
        length = reply.headers.get("content-length", "")
        ranged = reply.status_code == 206 or reply.headers.get("accept-ranges") == "bytes"
        self._size = self._received + int(length) if ranged and length.isdecimal() else None

    def starts_with(self, prefix: bytes) -> bool:
        """Call this before reading."""
        with self._downloads.client.explaining():
            while len(self._chunk) < len(prefix) and (more := next(self._chunks, b"")):
                self._chunk += more
        return self._chunk.startswith(prefix)

    def whole(self) -> bytes:
        content = bytearray()
        try:
            while chunk := self._read(1 << 20):
                content += chunk
                if len(content) > _MAX_WHOLE_MB << 20:
                    raise HeadcountError(f"the reply is over the limit of {_MAX_WHOLE_MB} MB")
        finally:
            self.close()
        return bytes(content)

    def read(self, size: int) -> bytes:
        with self._downloads.noting_failure():
            return self._read(size)
        return b""

    def seekable(self) -> bool:
        return self._size is not None

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        wanted = offset + (0, self._wanted, self._size or 0)[whence]
        if wanted < 0:
            return -1
        self._wanted = wanted
        return wanted

    def tell(self) -> int:
        return self._wanted

    def close(self) -> None:
        self._reply.close()

    def _range(self, start: int) -> str:
        return f"{start}-{self._end - 1 if self._end else ''}"

    def _take(self, reply: httpx.Response, start: int) -> None:
        """`_chunk` is what came last, and begins at byte `_received`."""
        self._reply, self._chunks, self._chunk = reply, reply.iter_bytes(), b""
        self._received = start if reply.status_code == 206 else 0

    def _read(self, size: int) -> bytes:
        if time.monotonic() > _of_thread.deadline_s:
            raise HeadcountError(TIMED_OUT)
        if self._size is not None:
            if self._wanted >= self._size:
                return b""
            if not 0 <= self._wanted - self._received <= len(self._chunk) + _SKIP_BYTES:
                self.close()
                _, reply = self._downloads.client.get(self.name, self._range(self._wanted))
                self._take(reply, self._wanted)
        with self._downloads.client.explaining():
            while (at := self._wanted - self._received) >= len(self._chunk):
                self._received, self._chunk = self._received + len(self._chunk), b""
                self._chunk = next(self._chunks, b"")
                if not self._chunk:
                    return b""
        content = self._chunk[at : at + size]
        self._wanted += len(content)
        return content


def _decrypted(segment: bytes, key_hex: str, iv_hex: str) -> bytes:
    key, unpadder = algorithms.AES128(bytes.fromhex(key_hex)), PKCS7(128).unpadder()
    decryptor = Cipher(key, modes.CBC(bytes.fromhex(iv_hex))).decryptor()
    try:
        padded = decryptor.update(segment) + decryptor.finalize()
        return unpadder.update(padded) + unpadder.finalize()
    except ValueError:
        raise HeadcountError("a segment does not fit the playlist's key") from None
