"""Routes that manage users and keys."""

from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Depends, Response
from pydantic import BaseModel, Field

from headcount.access.accounts import Accounts, Key, User, unknown
from headcount.access.passwords import Password, UserName, hashed
from headcount.access.roles import Role
from headcount.api.dependencies import TheProcess, TheSettings
from headcount.api.patching import invalid
from headcount.runtime.errors import require_known
from headcount.settings.fields import Identifier, Strict

router = APIRouter(prefix="/v1", tags=["access"])

_TAKEN: dict[int | str, dict[str, Any]] = {409: {"description": "The id is taken"}}
_LAST_ADMIN: dict[int | str, dict[str, Any]] = {409: {"description": "No admin would be left"}}


def _accounts(process: TheProcess) -> Accounts:
    (accounts := process.part(Accounts)).refresh()
    return accounts


TheAccounts = Annotated[Accounts, Depends(_accounts)]


class NewKey(Strict):
    id: Identifier
    role: Role


class UserChanges(Strict):
    role: Role | None = None
    password: Password | None = Field(None, description="Without one, only a proxy signs them in")


class NewUser(UserChanges):
    id: UserName
    role: Role


class KeyView(BaseModel, from_attributes=True):
    id: str
    role: Role
    created: str


class MadeKey(KeyView):
    key: str = Field(description="It is given only this once")


class UserView(KeyView):
    has_password: bool


class UserList(BaseModel):
    items: list[UserView]


class KeyList(BaseModel):
    items: list[KeyView]


def _view(user: User) -> UserView:
    return UserView(**user.model_dump(), has_password=bool(user.password_hash))


@router.post("/users", status_code=201, responses=_TAKEN)
def add_user(
    user: NewUser, accounts: TheAccounts, service: TheSettings, response: Response
) -> UserView:
    """Once there is a user, everyone must sign in, on loopback too."""
    if not (user.password or service.user_header):
        raise invalid("is needed, as no proxy signs users in", "body", "password")
    response.headers["Location"] = f"/v1/users/{quote(user.id)}"
    return _view(accounts.add_user(user.id, user.role, user.password and hashed(user.password)))


@router.get("/users")
def list_users(accounts: TheAccounts) -> UserList:
    return UserList(items=list(map(_view, accounts.users.values())))


@router.get("/users/{user_id}")
def get_user(user_id: str, accounts: TheAccounts) -> UserView:
    return _view(require_known(accounts.users, user_id.lower(), unknown(User)))


@router.patch("/users/{user_id}", responses=_LAST_ADMIN)
def change_user(user_id: str, changes: UserChanges, accounts: TheAccounts) -> UserView:
    """A new role holds at once. A new password signs the user out everywhere."""
    hash_ = changes.password and hashed(changes.password)
    given = {"role": changes.role, "password_hash": hash_}
    accounts.change_user(user_id.lower(), {name: each for name, each in given.items() if each})
    return get_user(user_id, accounts)


@router.delete("/users/{user_id}", status_code=204, responses=_LAST_ADMIN)
def delete_user(user_id: str, accounts: TheAccounts) -> None:
    """The user's sessions and open streams end."""
    accounts.delete(User, user_id.lower())


@router.post("/keys", status_code=201, responses=_TAKEN)
def add_key(wanted: NewKey, accounts: TheAccounts, response: Response) -> MadeKey:
    stored, key = accounts.add_key(wanted.id, wanted.role)
    response.headers.update({"Location": f"/v1/keys/{wanted.id}", "Cache-Control": "no-store"})
    return MadeKey(**stored.model_dump(), key=key)


@router.get("/keys")
def list_keys(accounts: TheAccounts) -> KeyList:
    return KeyList(items=list(map(KeyView.model_validate, accounts.keys.values())))


@router.get("/keys/{key_id}")
def get_key(key_id: str, accounts: TheAccounts) -> KeyView:
    return KeyView.model_validate(require_known(accounts.keys, key_id, unknown(Key)))


@router.delete("/keys/{key_id}", status_code=204)
def delete_key(key_id: str, accounts: TheAccounts) -> None:
    """The key's open streams end."""
    accounts.delete(Key, key_id)
