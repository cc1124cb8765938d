"""Puts the routes, the access rules and the error replies together."""

import asyncio
from importlib.metadata import version

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline

from headcount.api import (
    areas,
    cameras,
    console,
    events,
    groups,
    history,
    locate,
    operations,
    probe,
    results,
)
from headcount.api.access import AccessRules
from headcount.api.body_limit import BodyLimit
from headcount.live.errors import ConflictError, UnknownError
from headcount.live.registry import Registry
from headcount.publish.privacy import NoPicturesError
from headcount.settings.config_file import problems
from headcount.store.database import StoreError

_MAX_PROBLEMS = 20
_STATUS_OF = {NoPicturesError: 403, UnknownError: 404, ConflictError: 409, StoreError: 503}


def create_app(registry: Registry, token: str | None) -> FastAPI:
    app = FastAPIOffline(
        title="headcount",
        version=version("headcount"),
        summary="Where every head is, five times a second.",
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
    )
    app.state.registry = registry
    app.state.upload_turn = asyncio.Lock()
    app.state.probes = asyncio.Semaphore(probe.MAX_AT_ONCE)
    # This only puts the token in the schema. `AccessRules` is what checks it.
    documented = [Depends(HTTPBearer(auto_error=False))] if token else []
    for routes in (cameras, probe, results, history, areas, events, groups, locate):
        app.include_router(routes.router, dependencies=documented)
    app.include_router(operations.router)
    app.include_router(console.router)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        return JSONResponse({"detail": problems(error.errors()[:_MAX_PROBLEMS])}, 422)

    async def refused(_: Request, error: Exception) -> JSONResponse:
        status = next(status for kind, status in _STATUS_OF.items() if isinstance(error, kind))
        return JSONResponse({"detail": str(error)}, status)

    for kind in _STATUS_OF:
        app.add_exception_handler(kind, refused)
    app.add_middleware(BodyLimit, upload_path=locate.PATH)
    app.add_middleware(AccessRules, token=token)
    return app
