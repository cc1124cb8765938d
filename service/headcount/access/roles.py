"""The four roles, and who makes a request."""

import getpass
import os
from typing import Literal, NamedTuple, get_args

Role = Literal["figures", "viewer", "operator", "admin"]
# Each may do all that those before it may.
ROLES: tuple[Role, ...] = get_args(Role)
CallerKind = Literal["user", "key", "token", "local", "command"]


class Caller(NamedTuple):
    """`name` is a user's or a key's id, a token's variable, or `local` where nobody signs in."""

    name: str
    kind: CallerKind
    role: Role

    def may(self, role: Role) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)


LOCAL = Caller("local", "local", "admin")


def at_command_line() -> Caller:
    """Whoever runs a command that writes straight to the store, by their login on the machine."""
    try:
        return Caller(getpass.getuser(), "command", "admin")
    except (KeyError, OSError):
        return Caller(f"uid {os.getuid()}", "command", "admin")
