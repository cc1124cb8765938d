"""Users' names and passwords, and the hashes of passwords."""

import secrets
import unicodedata
from functools import cache
from typing import Annotated

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError
from pydantic import StringConstraints

# A proxy's sign-on often names people by their mail addresses.
UserName = Annotated[
    str,
    StringConstraints(strip_whitespace=True, to_lower=True, pattern=r"^\w[\w.@+'-]{0,99}$"),
]
Password = Annotated[str, StringConstraints(min_length=8, max_length=256)]

# Argon2id, with the second choice of RFC 9106: 64 MB and three passes.
_HASHER = PasswordHasher()


def hashed(password: str) -> str:
    # Keyboards differ in how they spell one accented letter.
    return _HASHER.hash(unicodedata.normalize("NFKC", password))


def matches(password: str, stored: str | None) -> bool:
    """It takes as long without a hash, so that its time does not tell which users there are."""
    try:
        return _HASHER.verify(stored or _of_nobody(), unicodedata.normalize("NFKC", password))
    except (VerificationError, InvalidHashError):
        return False


@cache
def _of_nobody() -> str:
    return hashed(secrets.token_urlsafe())
