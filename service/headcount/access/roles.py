"""The four roles, and who makes a request."""

from typing import Literal, NamedTuple, get_args

Role = Literal["figures", "viewer", "operator", "admin"]
# Each may do all that those before it may.
ROLES: tuple[Role, ...] = get_args(Role)
CallerKind = Literal["user", "key", "token", "local"]


class Caller(NamedTuple):
    """`name` is a user's or a key's id, a token's variable, or `local` where nobody signs in."""

    name: str
    kind: CallerKind
    role: Role

    def may(self, role: Role) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)


LOCAL = Caller("local", "local", "admin")
