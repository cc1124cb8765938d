"""Puts every write, and every look at stored pictures, into the list of changes.

The old and new values are those that a GET gives before and after. So a route needs to do nothing
for this, and a secret that no GET shows cannot get into the list.
"""

import asyncio
import json
import logging
import re
from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import quote, unquote
from weakref import WeakValueDictionary

from cachetools import TTLCache
from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.routing import BaseRoute
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from headcount.access.changes import ChangeLog, Difference, differences
from headcount.api.roles import Rules
from headcount.runtime.process import Process
from headcount.settings.addresses import MASK

_log = logging.getLogger(__name__)

# What was shown, an empty object for a thing that is absent, or None if it could not be read.
_View = dict[str, Any] | None

_ACTIONS = {"POST": "added", "PUT": "changed", "PATCH": "changed", "DELETE": "deleted"}
# These move on by themselves.
_MEASURED = {"status", "error", "model_error", "analysed_fps", "overloaded", "worker", "missing"}
_MEASURED |= {"count", "density", "dwell_s", "wait_s", "read_only", "density_errors"}
_PICTURES = "image/", "video/", "application/zip"
_FRAME = re.compile(r"/\d+(\.jpg|/picture\.jpg)?$")
_UNCHANGED = "changed_nothing"
_ONCE_IN_S, _MAX_RECENT = 600.0, 10_000


def changed_nothing(request: Request) -> None:
    """Leave this write out of the list, as for a preview."""
    request.scope[_UNCHANGED] = True


class ChangeRecording:
    """ASGI middleware. An entry is stored before the reply is sent."""

    def __init__(self, app: ASGIApp, routes: Sequence[BaseRoute], process: Process) -> None:
        self._app, self._rules, self._log = app, Rules(routes), process.part(ChangeLog)
        self._locks = WeakValueDictionary[str, asyncio.Lock]()
        self._recent: TTLCache[Hashable, None] = TTLCache(_MAX_RECENT, _ONCE_IN_S)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        rule = scope.get("rule")
        if not (rule and rule.listed):
            return await self._app(scope, receive, send)
        if scope["method"] in _ACTIONS and rule.listed != "briefly":
            for message in await self._write(scope, receive):
                await send(message)
            return None

        async def noting(message: Message) -> None:
            if message["type"] == "http.response.start" and message["status"] < 300:
                kind = Headers(raw=message["headers"]).get("content-type", "")
                if action := _ACTIONS.get(scope["method"]):
                    await self._add_once(scope, action)
                elif kind.startswith(_PICTURES) and rule.role != "figures":
                    await self._add_once(scope, "looked")
            await send(message)

        return await self._app(scope, receive, noting)

    async def _add_once(self, scope: Scope, action: str) -> None:
        """All the frames of a recording make one entry."""
        entry = scope["caller"], action, _subject(_FRAME.sub("", scope["path"]))
        if entry not in self._recent:
            self._recent[entry] = None
            if not await run_in_threadpool(self._log.add, *entry):
                self._recent.pop(entry, None)

    async def _write(self, scope: Scope, receive: Receive) -> list[Message]:
        """Give the reply."""
        method, path, unrouted = scope["method"], scope["path"], dict(scope)
        action, hidden = _ACTIONS[method], _MEASURED
        parent, _, verb = path.rpartition("/")
        adds = method == "POST" and any(self._rules.find(m, path) for m in ("GET", "DELETE"))
        if method == "POST" and not adds:
            action, hidden = verb, _MEASURED - {"count"}
            path = parent if self._rules.find("GET", parent) else path
        is_json = "json" in Headers(scope=scope).get("content-type", "json")
        body = bytearray()

        async def keeping() -> Message:
            message = await receive()
            body.extend(message.get("body", b"") if is_json else b"")
            return message

        async with asyncio.Lock() if adds else self._locks.setdefault(path, asyncio.Lock()):
            old = {} if adds else await self._view(unrouted, path)
            reply = await self._run(scope, keeping)
            if reply[0]["status"] >= 300 or _UNCHANGED in scope:
                return reply
            made = _made(path, reply) if adds else path
            new = await self._view(unrouted, made) if made else None
            fields: list[Difference] = []
            if old is not None and new is not None:
                sent = _object(bytes(body)) or {}
                names = {*(sent if method == "PATCH" else old | new)} - hidden
                fields = differences(*({n: v[n] for n in v if n in names} for v in (old, new)))
                fields += _secrets(sent, old, new) if new and action == _ACTIONS[method] else []
                is_as_shown = sent and all(new.get(n) == sent[n] for n in sent.keys() - hidden)
                if action == "changed" and is_as_shown and not fields:
                    return reply
            entry = scope["caller"], action, _subject(made or path), fields
            await run_in_threadpool(self._log.add, *entry)
        return reply

    async def _view(self, scope: Scope, path: str) -> _View:
        if not self._rules.find("GET", path):
            return None
        unasked: list[Message] = [{"type": "http.request"}]

        async def receive() -> Message:
            return unasked.pop() if unasked else await asyncio.Future[Message]()

        asking = {"method": "GET", "path": path, "raw_path": quote(path).encode(), "headers": []}
        try:
            reply = await self._run({**scope, **asking}, receive)
        except Exception:  # noqa: BLE001 - What cannot be shown must still be open to a change.
            _log.exception("the list of changes lacks the values of %r", path)
            return None
        return {200: _object(_body(reply)), 404: {}}.get(reply[0]["status"])

    async def _run(self, scope: Scope, receive: Receive) -> list[Message]:
        reply: list[Message] = []

        async def keep(message: Message) -> None:
            reply.append(message)

        await self._app(scope, receive, keep)
        return reply


def _secrets(sent: dict[str, Any], old: dict[str, Any], new: dict[str, Any]) -> list[Difference]:
    """Name what was given and does not show, such as a password, or the login within a URL."""
    return [
        Difference(field=name, old=old.get(name, MASK) if old else None, new=new.get(name, MASK))
        for name, value in sent.items()
        if name not in old | new or (isinstance(value, str) and isinstance(new.get(name), str))
        if name not in _MEASURED and old.get(name) == new.get(name)
        if name not in new or new[name] != value
    ]


def _made(collection: str, reply: list[Message]) -> str | None:
    """The path of what a POST has added."""
    if location := Headers(raw=reply[0]["headers"]).get("location"):
        return unquote(location)
    its_id = (_object(_body(reply)) or {}).get("id")
    return None if its_id is None else f"{collection}/{its_id}"


def _subject(path: str) -> str:
    return path.removeprefix("/v1/")


def _body(reply: list[Message]) -> bytes:
    return b"".join(message.get("body", b"") for message in reply)


def _object(text: bytes) -> _View:
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(text), dict):
            return value
    return None
