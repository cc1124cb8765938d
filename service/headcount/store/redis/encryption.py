"""Encryption of cameras' logins. Redis holds the keys, each wrapped with a secret of the user's."""

import base64
import hashlib
import json
import os
import secrets
from contextlib import suppress
from functools import lru_cache
from tempfile import NamedTemporaryFile
from typing import Any

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from platformdirs import user_config_path

from headcount.settings.addresses import displayed
from headcount.settings.server import ServerSettings, is_loopback
from headcount_models.errors import HeadcountError

LOGIN_FIELDS = ("url", "username", "password")


class WrongSecretError(HeadcountError):
    def __init__(self) -> None:
        super().__init__(
            "the cameras' logins in Redis are encrypted with another secret; give every process "
            "the same HEADCOUNT_SECRET_KEY, and to change it, the old one as "
            "HEADCOUNT_PREVIOUS_SECRET_KEY"
        )


class KeyRing:
    """Those of a fleet's keys that this process could unwrap. The first one encrypts.

    A fleet gets a further key when its secret is lost. The earlier one stays, in case it is found.
    """

    def __init__(self, settings: ServerSettings) -> None:
        self._secret = settings.secret_key or _machines_secret(settings.host)
        # Format 1 could wrap its key with the token.
        tried = self._secret, settings.previous_secret_key, settings.token
        self._tried = [each for each in tried if each]
        self._salt = b""
        self.keys: list[bytes] = []

    def unwrap(self, salt: bytes, stored: bytes) -> bytes:
        """Take the keys that can be unwrapped. Give `stored` with those under today's secret."""
        keys, rewrapped = self.keys if salt == self._salt else [], stored.split()
        for at, wrapped in enumerate(rewrapped):
            for secret in self._tried:
                with suppress(InvalidToken):
                    keys = [*keys, key := _wrapper(secret, salt).decrypt(wrapped)]
                    if secret != self._secret:
                        rewrapped[at] = _wrapper(self._secret, salt).encrypt(key)
                    break
        self._salt, self.keys = salt, list(dict.fromkeys(keys))
        return b" ".join(rewrapped)

    def with_new_key(self, salt: bytes, stored: bytes) -> bytes:
        wrapped = _wrapper(self._secret, salt).encrypt(Fernet.generate_key())
        return b" ".join([*stored.split(), wrapped])

    def decrypt(self, token: str | bytes) -> dict[str, Any] | None:
        """Give None if it needs a key that this process lacks."""
        with suppress(InvalidToken):
            return dict(json.loads(MultiFernet(map(Fernet, self.keys)).decrypt(token)))
        return None

    def split(self, fields: dict[str, Any]) -> tuple[dict[str, Any], str | None]:
        """Give the settings without what is secret, and that encrypted, if there is any."""
        if "url" not in fields:
            return fields, None
        # A camera whose login cannot be read must still have a valid URL.
        url = displayed(fields["url"]).replace("://***", "://unknown.invalid/***")
        public = fields | {"url": url, "username": None, "password": None}
        if public == fields:
            return fields, None
        login = json.dumps({name: fields[name] for name in LOGIN_FIELDS})
        return public, Fernet(self.keys[0]).encrypt(login.encode()).decode()


def _machines_secret(host: str) -> str:
    """Processes on loopback are on one machine, so they can share a file."""
    if not is_loopback(host):
        raise HeadcountError(
            "a fleet on a host other than loopback needs a secret that encrypts its cameras' "
            "logins; give every process the same HEADCOUNT_SECRET_KEY"
        )
    path = user_config_path("headcount", ensure_exists=True) / "secret-key"
    # A link appears whole, and only for the first of the processes that start together.
    with NamedTemporaryFile("w", dir=path.parent) as file, suppress(FileExistsError):
        print(secrets.token_urlsafe(), file=file, flush=True)
        os.link(file.name, path)
    return path.read_text().strip()


@lru_cache(8)
def _wrapper(secret: str, salt: bytes) -> Fernet:
    key = hashlib.scrypt(secret.encode(), salt=salt, n=1 << 14, r=8, p=1, dklen=32)
    return Fernet(base64.urlsafe_b64encode(key))
