"""How a route declares the role that it needs, and learns who calls it."""

from collections.abc import Callable, Sequence
from re import Pattern
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

from fastapi import Depends, Request
from fastapi.routing import APIRoute, iter_route_contexts
from starlette.routing import BaseRoute

from headcount.access.roles import Caller, Role

EndpointT = TypeVar("EndpointT", bound=Callable[..., Any])


class Rule(NamedTuple):
    """`listed` tells whether its writes, and the pictures that it gives, go into the changes.

    Work that is saved at every step is listed `briefly`: now and then, and without its values.
    """

    role: Role | Literal["anyone"] = "admin"
    listed: bool | Literal["briefly"] = True


_DECLARED: dict[object, Rule] = {}
_FOR_READERS = Rule("figures", listed=False)


def needs(
    role: Role | Literal["anyone"], *, listed: bool | Literal["briefly"] = True
) -> Callable[[EndpointT], EndpointT]:
    """Decorate a route's function. A route without this is for admins alone."""

    def declare(endpoint: EndpointT) -> EndpointT:
        _DECLARED[endpoint] = Rule(role, listed)
        return endpoint

    return declare


class Rules:
    """The rules of an app's routes. A fleet's stand-in has that of the route which it asks."""

    def __init__(self, routes: Sequence[BaseRoute]) -> None:
        self._by_method: dict[str, dict[Pattern[str], Rule]] = {}
        for route in iter_route_contexts(routes):
            if isinstance(route.original_route, APIRoute):
                for method in route.methods or ():
                    rules = self._by_method.setdefault(method, {})
                    earlier = rules.get(route.path_regex, Rule())
                    rules[route.path_regex] = _DECLARED.get(route.endpoint, earlier)

    def find(self, method: str, path: str) -> Rule | None:
        rules = self._by_method.get(method, {})
        return next((rule for pattern, rule in rules.items() if pattern.match(path)), None)

    def of(self, method: str, path: str) -> Rule:
        """What is no route of ours is the schema, the files that show it, or nothing."""
        return self.find(method, path) or (_FOR_READERS if method in ("GET", "HEAD") else Rule())


async def _caller(request: Request) -> Caller:
    caller: Caller = request.scope["caller"]
    return caller


TheCaller = Annotated[Caller, Depends(_caller)]
