"""Names, in a header of the reply, the query parameters that a route does not know."""

import re
from collections.abc import Callable
from typing import Any
from urllib.parse import quote

from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders, QueryParams
from starlette.routing import compile_path
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HEADER = "X-Headcount-Unknown-Parameters"
_MAX_NAMES, _MAX_NAME_CHARACTERS = 10, 32

# A route's method, its path, and the names of its query parameters.
_Route = tuple[str, re.Pattern[str], set[str]]


class UnknownParameters:
    """ASGI middleware. It goes by the `schema`, which also has the routes that are passed on."""

    def __init__(self, app: ASGIApp, schema: Callable[[], dict[str, Any]]) -> None:
        self._app, self._schema = app, schema
        self._routes: list[_Route] = []

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not scope["query_string"]:
            return await self._app(scope, receive, send)
        self._routes = self._routes or await run_in_threadpool(self._read_routes)
        unknown = self._unknown(scope)[:_MAX_NAMES]

        async def send_with_header(message: Message) -> None:
            if unknown and message["type"] == "http.response.start":
                names = (quote(name[:_MAX_NAME_CHARACTERS], safe="") for name in unknown)
                MutableHeaders(scope=message)[HEADER] = ", ".join(names)
            await send(message)

        return await self._app(scope, receive, send_with_header)

    def _read_routes(self) -> list[_Route]:
        return [
            (method.upper(), compile_path(path)[0], _query_names(operation))
            for path, operations in self._schema()["paths"].items()
            for method, operation in operations.items()
        ]

    def _unknown(self, scope: Scope) -> list[str]:
        for method, path, known in self._routes:
            if method == scope["method"] and path.match(scope["path"]):
                return [name for name in QueryParams(scope["query_string"]) if name not in known]
        return []


def _query_names(operation: dict[str, Any]) -> set[str]:
    return {each["name"] for each in operation.get("parameters", ()) if each["in"] == "query"}
