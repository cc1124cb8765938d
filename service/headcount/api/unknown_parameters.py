"""Names, in a header of the reply, the query parameters that a route does not know."""

from collections.abc import Sequence
from urllib.parse import quote

from fastapi import APIRouter
from fastapi.concurrency import run_in_threadpool
from fastapi.openapi.utils import get_openapi
from fastapi.routing import APIRoute
from starlette.datastructures import MutableHeaders, QueryParams
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HEADER = "X-Headcount-Unknown-Parameters"
_MAX_NAMES, _MAX_NAME_CHARACTERS = 10, 32


class UnknownParameters:
    """ASGI middleware. It goes by the documented routes, among them those that are passed on."""

    def __init__(self, app: ASGIApp, routers: Sequence[APIRouter]) -> None:
        routes = (each for router in routers for each in router.routes)
        self._routes = [r for r in routes if isinstance(r, APIRoute) and r.include_in_schema]
        self._app, self._known = app, dict[int, set[str]]()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not scope["query_string"]:
            return await self._app(scope, receive, send)
        unknown = (await self._unknown(scope))[:_MAX_NAMES]

        async def send_with_header(message: Message) -> None:
            if unknown and message["type"] == "http.response.start":
                names = (quote(name[:_MAX_NAME_CHARACTERS], safe="") for name in unknown)
                MutableHeaders(scope=message)[HEADER] = ", ".join(names)
            await send(message)

        return await self._app(scope, receive, send_with_header)

    async def _unknown(self, scope: Scope) -> list[str]:
        for number, route in enumerate(self._routes):
            if scope["method"] in (route.methods or ()) and route.path_regex.match(scope["path"]):
                if number not in self._known:
                    self._known[number] = await run_in_threadpool(_query_names, route)
                given = QueryParams(scope["query_string"])
                return [name for name in given if name not in self._known[number]]
        return []


def _query_names(route: APIRoute) -> set[str]:
    """The schema of all routes together would hold up the cameras for half a second."""
    (operations,) = get_openapi(title="one", version="1", routes=[route])["paths"].values()
    parameters = (each for its in operations.values() for each in its.get("parameters", ()))
    return {each["name"] for each in parameters if each["in"] == "query"}
