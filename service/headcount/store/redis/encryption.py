"""The key that encrypts a fleet's cameras. Redis holds it, locked with the users' secret."""

import base64
import hashlib
import os
import secrets
from contextlib import suppress
from tempfile import NamedTemporaryFile

from cryptography.fernet import Fernet, InvalidToken
from platformdirs import user_config_path

from headcount.settings.server import ServerSettings
from headcount_models.errors import HeadcountError


def secret_of(settings: ServerSettings) -> str:
    """Without a token all processes are on loopback, so they can share a file."""
    if secret := settings.secret_key or settings.token:
        return secret
    path = user_config_path("headcount", ensure_exists=True) / "secret-key"
    # A link appears whole, and only for the first of the processes that start together.
    with NamedTemporaryFile("w", dir=path.parent) as file, suppress(FileExistsError):
        print(secrets.token_urlsafe(), file=file, flush=True)
        os.link(file.name, path)
    return path.read_text().strip()


def _lock(secret: str, salt: bytes) -> Fernet:
    key = hashlib.scrypt(secret.encode(), salt=salt, n=1 << 14, r=8, p=1, dklen=32)
    return Fernet(base64.urlsafe_b64encode(key))


def locked(key: bytes, secret: str, salt: bytes) -> bytes:
    return _lock(secret, salt).encrypt(key)


def unlocked(locked_key: bytes, salt: bytes, *tried: str | None) -> tuple[bytes, str]:
    """Give the key, and the secret that opened it."""
    for secret in filter(None, tried):
        with suppress(InvalidToken):
            return _lock(secret, salt).decrypt(locked_key), secret
    raise HeadcountError(
        "the cameras in Redis are encrypted with another secret; give every process the same "
        "HEADCOUNT_SECRET_KEY, and to change it, the old one as HEADCOUNT_PREVIOUS_SECRET_KEY"
    )
