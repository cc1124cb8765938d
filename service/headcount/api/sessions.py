"""Routes by which a user signs in and out, and changes their password."""

import hmac
import logging
from typing import Annotated

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from headcount.access.accounts import Accounts, User
from headcount.access.changes import ChangeLog, Difference
from headcount.access.passwords import Password, hashed, matches
from headcount.access.roles import Caller, CallerKind, Role
from headcount.access.throttle import BusyError, Throttle
from headcount.api.accounts import TheAccounts
from headcount.api.credentials import cookie_name
from headcount.api.dependencies import part
from headcount.api.patching import invalid
from headcount.api.roles import TheCaller, needs
from headcount.history.periods import DAY_S
from headcount.runtime.errors import ConflictError
from headcount.settings.addresses import MASK
from headcount.settings.fields import Strict

_log = logging.getLogger(__name__)

router = APIRouter(prefix="/v1/session", tags=["access"])

# As long as browsers allow. The service ends a session sooner, when it is not used.
_COOKIE_S = 400 * DAY_S
_Typed = Annotated[str, Field(max_length=256)]


class Login(Strict):
    id: _Typed
    password: _Typed


class NewPassword(Strict):
    current: _Typed
    new: Password


class SessionView(BaseModel):
    id: str
    kind: CallerKind
    role: Role
    has_password: bool = Field(description="Whether this is a user who signed in with one")


@router.get("")
@needs("figures")
async def who_calls(caller: TheCaller, request: Request) -> SessionView:
    """Who makes this request, and with which role."""
    has_cookie = cookie_name(request.headers) in request.cookies
    return _view(caller, has_password=caller.kind == "user" and has_cookie)


@router.post("", responses={401: {"description": "The name or the password is wrong"}})
@needs("anyone", listed=False)
async def sign_in(
    login: Login, accounts: TheAccounts, request: Request, response: Response
) -> SessionView:
    """The reply sets the session's cookie. After wrong passwords it is slow to come."""
    user = await _checked(login.id.strip().lower(), login.password, accounts, request)
    if not user:
        raise HTTPException(401, "the name or the password is wrong")
    await run_in_threadpool(_start, user, accounts, request, response)
    return _view(Caller(user.id, "user", user.role), has_password=True)


@router.delete("", status_code=204)
@needs("anyone", listed=False)
def sign_out(accounts: TheAccounts, request: Request, response: Response) -> None:
    name = cookie_name(request.headers)
    accounts.end_session(request.cookies.get(name, ""))
    response.delete_cookie(name, httponly=True, samesite="strict")


@router.put("/password", status_code=204, responses={409: {"description": "It is not a user"}})
@needs("figures", listed=False)
async def change_password(
    passwords: NewPassword,
    caller: TheCaller,
    accounts: TheAccounts,
    log: Annotated[ChangeLog, part(ChangeLog)],
    request: Request,
    response: Response,
) -> None:
    """Change your own password. That signs you out everywhere else."""
    if caller.kind != "user":
        raise ConflictError("only a user has a password")
    if not await _checked(caller.name, passwords.current, accounts, request):
        raise invalid("is wrong", "body", "current")

    def change() -> None:
        accounts.change_user(caller.name, {"password_hash": hashed(passwords.new)})
        field = Difference(field="password", old=MASK, new=MASK)
        log.add(caller, "changed", f"users/{caller.name}", [field])
        _start(accounts.users[caller.name], accounts, request, response)

    await run_in_threadpool(change)


def _view(caller: Caller, *, has_password: bool) -> SessionView:
    return SessionView(
        id=caller.name, kind=caller.kind, role=caller.role, has_password=has_password
    )


async def _checked(name: str, password: str, accounts: Accounts, request: Request) -> User | None:
    user, address = accounts.users.get(name), request.client.host if request.client else ""
    mark = request.cookies.get(cookie_name(request.headers, "known"), "").encode()
    is_known = bool(user and user.password_hash and hmac.compare_digest(mark, _mark(user).encode()))
    throttle: Throttle = request.app.state.throttle

    async def check() -> bool:
        return await run_in_threadpool(matches, password, user.password_hash if user else None)

    try:
        if await throttle.attempt(name, address, check, is_known=is_known):
            return user
    except BusyError as error:
        raise HTTPException(429, str(error), {"Retry-After": "8"}) from None
    # A name that is nobody's may be a password in the wrong field.
    _log.warning("a wrong password for %s from %r", name if user else "an unknown name", address)
    return None


def _start(user: User, accounts: Accounts, request: Request, response: Response) -> None:
    # A proxy with TLS need not say so, but the page's origin does.
    secure = request.headers.get("origin", request.scope["scheme"]).startswith("https")
    for purpose, value in (("session", accounts.start_session(user)), ("known", _mark(user))):
        name = cookie_name(request.headers, purpose)
        response.set_cookie(name, value, _COOKIE_S, secure=secure, httponly=True, samesite="strict")


def _mark(user: User) -> str:
    """Shows that a browser has known this password. The hash's salt keeps it from being guessed."""
    return hmac.digest((user.password_hash or "").encode(), b"known", "sha256").hex()
