"""Users, their sessions, and keys. Requests are checked against a copy in memory."""

import hashlib
import secrets
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import ClassVar, NamedTuple, TypeVar

from pydantic import BaseModel, Field

from headcount.access.roles import Caller, Role
from headcount.history.periods import DAY_S
from headcount.results import timestamp
from headcount.runtime.errors import ConflictError, UnknownError, require_known, require_new
from headcount.store.damage import DamagedRecords
from headcount.store.protocols import AccessRecords, StoreError

KEY_PREFIX = "hck_"
MAX_ACCOUNTS = 1000
_MAX_SESSIONS = 20
_IDLE_S = 14 * DAY_S
_REVISION = "revision"


class Account(BaseModel, frozen=True):
    kind: ClassVar[str]
    id: str
    role: Role
    created: str


class User(Account, frozen=True):
    """`sessions` gives, by the digest of each, a time at most a day before its last use."""

    kind = "user"
    password_hash: str | None = Field(repr=False)
    sessions: dict[str, float] = {}


class Key(Account, frozen=True):
    kind = "key"
    digest: str


AccountT = TypeVar("AccountT", bound=Account)


class _Copy(NamedTuple):
    """`names` are those of all records, damaged ones too."""

    names: frozenset[str] = frozenset()
    users: Mapping[str, User] = {}
    keys: Mapping[str, Key] = {}
    by_digest: Mapping[str, User | Key] = {}

    def ids(self, kind: type[Account]) -> set[str]:
        return {name.partition(":")[2] for name in self.names if name.startswith(f"{kind.kind}:")}


# By the name of its record, an account or None to delete it.
_Edit = dict[str, Account | None]


class Accounts:
    """Only `refresh`, `tend` and the methods that change something wait for the store.

    Attributes:
        is_loaded: Whether the store has ever been read.
        has_users: A damaged record counts, so that damage does not open the service.
    """

    def __init__(
        self,
        records: AccessRecords,
        damaged: DamagedRecords,
        wall_s: Callable[[], float],
        *,
        keeps_admin: bool,
    ) -> None:
        """If it `keeps_admin`, it refuses a change of users that leaves nobody to manage them."""
        self._records, self._damaged, self._wall_s = records, damaged, wall_s
        self._keeps_admin, self._refreshing = keeps_admin, threading.Lock()
        self._copy, self._used = _Copy(), set[str]()
        self._revision: str | None = None
        self.is_loaded = self.has_users = False

    @property
    def users(self) -> Mapping[str, User]:
        return self._copy.users

    @property
    def keys(self) -> Mapping[str, Key]:
        return self._copy.keys

    def of_key(self, key: str) -> Caller | None:
        found = self._copy.by_digest.get(_digest(key))
        return Caller(found.id, "key", found.role) if isinstance(found, Key) else None

    def of_session(self, session: str) -> Caller | None:
        found = self._copy.by_digest.get(digest := _digest(session))
        if not isinstance(found, User):
            return None
        idle_s = self._wall_s() - found.sessions[digest]
        if DAY_S < idle_s < _IDLE_S:
            self._used.add(digest)
        return Caller(found.id, "user", found.role) if idle_s < _IDLE_S else None

    def of_name(self, name: str) -> Caller | None:
        found = self.users.get(name.strip().lower())
        return Caller(found.id, "user", found.role) if found else None

    def refresh(self) -> None:
        """Take what other processes have changed."""
        if self.is_loaded and self._records.account(_REVISION) == self._revision:
            return
        with self._refreshing:
            records = self._records.accounts()
            self._copy, self._revision = self._parsed(records), records.get(_REVISION)
            self.has_users, self.is_loaded = bool(self._copy.ids(User)), True

    def tend(self) -> None:
        """Refresh, and renew the sessions that are in use. Other tasks report a failing store."""
        with suppress(StoreError):
            self.refresh()
            while self._used:
                self._set_session(self._used.pop(), self._wall_s())

    def add_user(self, name: str, role: Role, password_hash: str | None) -> User:
        now = timestamp(self._wall_s())
        return self._add(User(id=name, role=role, created=now, password_hash=password_hash))

    def add_key(self, name: str, role: Role) -> tuple[Key, str]:
        """Give the key itself as well. Only its digest is stored."""
        key, now = KEY_PREFIX + secrets.token_urlsafe(32), timestamp(self._wall_s())
        return self._add(Key(id=name, role=role, created=now, digest=_digest(key))), key

    def change_user(self, name: str, changes: Mapping[str, object]) -> None:
        """A new password ends the user's sessions."""
        ended: dict[str, object] = {"sessions": {}} if "password_hash" in changes else {}

        def decide(copy: _Copy) -> _Edit:
            user = require_known(copy.users, name, unknown(User))
            return _saving(user.model_copy(update={**changes, **ended}))

        self._change(decide, of_roles=True)

    def delete(self, kind: type[Account], name: str) -> None:
        def decide(copy: _Copy) -> _Edit:
            if name not in copy.ids(kind):
                raise UnknownError(unknown(kind))
            return {f"{kind.kind}:{name}": None}

        self._change(decide, of_roles=kind is User)

    def start_session(self, checked: User) -> str:
        """`checked` is the user whose password was checked, which may since have changed."""
        session = secrets.token_urlsafe(32)

        def decide(copy: _Copy) -> _Edit:
            user = copy.users.get(checked.id)
            if not user or user.password_hash != checked.password_hash:
                raise ConflictError("the password has just been changed")
            kept = sorted(user.sessions.items(), key=lambda each: each[1])[1 - _MAX_SESSIONS :]
            sessions = dict(kept) | {_digest(session): self._wall_s()}
            return _saving(user.model_copy(update={"sessions": sessions}))

        self._change(decide)
        return session

    def end_session(self, session: str) -> None:
        self.refresh()
        if (digest := _digest(session)) in self._copy.by_digest:
            self._set_session(digest, None)

    def _set_session(self, digest: str, used_s: float | None) -> None:
        def decide(copy: _Copy) -> _Edit:
            if not isinstance(user := copy.by_digest.get(digest), User):
                return {}
            sessions = {d: s for d, s in {**user.sessions, digest: used_s}.items() if s}
            return _saving(user.model_copy(update={"sessions": sessions}))

        self._change(decide)

    def _add(self, account: AccountT) -> AccountT:
        def decide(copy: _Copy) -> _Edit:
            require_new(account.kind, account.id, copy.ids(type(account)), MAX_ACCOUNTS)
            return _saving(account)

        self._change(decide, of_roles=isinstance(account, User))
        return account

    def _change(self, decide: Callable[[_Copy], _Edit], *, of_roles: bool = False) -> None:
        def stored(records: Mapping[str, str]) -> dict[str, str | None]:
            edit = decide(copy := self._parsed(records))
            after = {f"user:{name}": user for name, user in copy.users.items()} | edit
            has_admin = any(each and each.role == "admin" for each in after.values())
            if of_roles and self._keeps_admin and not has_admin:
                raise ConflictError("without HEADCOUNT_TOKEN, one of the users must be an admin")
            texts = {name: each.model_dump_json() if each else None for name, each in edit.items()}
            return texts | revised()

        self._records.change_accounts(stored)
        self.refresh()

    def _parsed(self, records: Mapping[str, str]) -> _Copy:
        users, keys, by_digest = dict[str, User](), dict[str, Key](), dict[str, User | Key]()
        for name, record in sorted(records.items()):
            with self._damaged.skipping(f"the account {name!r}"):
                if name.startswith("user:"):
                    user = User.model_validate_json(record)
                    users[user.id] = user
                    by_digest |= dict.fromkeys(user.sessions, user)
                elif name.startswith("key:"):
                    key = Key.model_validate_json(record)
                    keys[key.id] = by_digest[key.digest] = key
        return _Copy(frozenset(records), users, keys, by_digest)


def revised() -> dict[str, str]:
    """The record by which other processes notice a change."""
    return {_REVISION: secrets.token_hex(8)}


def unknown(kind: type[Account]) -> str:
    return f"there is no {kind.kind} with this id"


def _saving(account: Account) -> _Edit:
    return {f"{account.kind}:{account.id}": account}


def _digest(secret: str) -> str:
    """Keys and sessions are random and long, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode()).hexdigest()
