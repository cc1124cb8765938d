"""How an API process tells a worker whose request it passes on."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress

from cryptography.fernet import Fernet, InvalidToken, MultiFernet

from headcount.access.roles import Caller

HEADER = "x-headcount-voucher"


class Vouchers:
    """A voucher is sealed with the fleet's keys, and holds for one method and target."""

    def __init__(self, keys: Callable[[], Sequence[bytes]]) -> None:
        self._keys = keys

    def issue(self, caller: Caller, method: str, target: bytes) -> bytes:
        content = json.dumps([method, target.decode("latin-1"), *caller])
        return Fernet(self._keys()[0]).encrypt(content.encode())

    def redeem(self, voucher: str, method: str, target: bytes) -> Caller | None:
        with suppress(InvalidToken, ValueError):
            content = json.loads(MultiFernet(map(Fernet, self._keys())).decrypt(voucher))
            if isinstance(content, list) and content[:2] == [method, target.decode("latin-1")]:
                return Caller(*content[2:])
        return None
