"""The right to a camera, a group or the monitor, for as long as it is renewed."""

import secrets
from collections.abc import Collection, Mapping, Sequence

from headcount.store.redis.client import Client
from headcount.store.redis.writes import Fence, Write

LEASE_S = 8


class Lease:
    """A lock that expires, and a key that names its last holder and does not.

    Attributes:
        held: Passes while the lock is this lease's.
        unbroken: Passes until somebody else takes the lock, also if it has expired.
        renewing, releasing: The writes for that, to be sent along with those of other leases.
    """

    def __init__(self, client: Client, *name: str, owner: str = "") -> None:
        self._client, token = client, f"{owner}/{secrets.token_hex(12)}"
        lock, holder = client.key("lease", *name), client.key("holder", *name)
        self.held, locked = Fence(token, (lock, holder)), Fence(token, (lock,))
        self.unbroken = self.held.unbroken
        self._locking = "SET", lock, token, "EX", LEASE_S
        self._naming: Write = [("SET", holder, token)], locked
        self.renewing: Write = [("EXPIRE", lock, LEASE_S)], self.held
        self.releasing: list[Write] = [
            ([("DEL", holder)], self.unbroken),
            ([("DEL", lock)], locked),
        ]

    def take(self) -> bool:
        return bool(self._client.call(*self._locking, "NX")) and self._client.write(*self._naming)

    def renew(self) -> bool:
        """One that ran out, as in an outage of Redis, goes on if nobody took it meanwhile."""
        write = self._client.write
        return write(*self.renewing) or write([self._locking], self.unbroken)

    def release(self) -> None:
        self._client.send(self.releasing)


def revoke(client: Client, names: Sequence[tuple[str, str]], owners: Collection[str]) -> None:
    """Let these owners' leases run out now. One that is alive may still renew what nobody takes."""
    locks = [client.key("lease", *name) for name in names]
    tokens = {
        lock: each.decode() for lock, each in zip(locks, client.values(locks), strict=True) if each
    }
    client.send(
        [
            ([("DEL", lock)], Fence(token, (lock,)))
            for lock, token in tokens.items()
            if token.rpartition("/")[0] in owners
        ]
    )


def lost_among(client: Client, leases: Mapping[str, Lease]) -> list[str]:
    """Renew them all in one exchange with Redis, and name those that cannot be."""
    renewed = zip(leases, client.send([each.renewing for each in leases.values()]), strict=True)
    return [name for name, passed in renewed if not (passed or leases[name].renew())]
