"""Puts the routes, the access rules and the error replies together."""

import asyncio
from importlib.metadata import version

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline

from headcount.access.throttle import Throttle
from headcount.api import (
    accounts,
    areas,
    audits,
    cameras,
    changes,
    console,
    crossings,
    destinations,
    events,
    flows,
    forwarding,
    groups,
    history,
    incidents,
    locate,
    models,
    onvif,
    operations,
    pictures,
    placement,
    probe,
    reference,
    report,
    results,
    sales,
    sessions,
    snapshot,
    summaries,
    teaching,
)
from headcount.api.access import AccessRules
from headcount.api.change_recording import ChangeRecording
from headcount.api.limits import AtOnce, BodyLimit
from headcount.api.turns import Turns
from headcount.api.unknown_parameters import UnknownParameters
from headcount.render.privacy import NoPicturesError
from headcount.runtime.errors import ConflictError, UnknownError
from headcount.runtime.process import Process
from headcount.settings.config_file import problems
from headcount.settings.server import ServerSettings
from headcount.store.pictures import GoneError, NoRoomError
from headcount_models.errors import HeadcountError

_MAX_PROBLEMS = 20
_STATUS_OF = {
    NoPicturesError: 403,
    UnknownError: 404,
    GoneError: 404,
    ConflictError: 409,
    NoRoomError: 507,
}
_OF_REGISTRY = [
    each.router
    for each in (
        cameras,
        results,
        history,
        summaries,
        sales,
        crossings,
        flows,
        report,
        areas,
        events,
        groups,
        models,
        destinations,
    )
]
_OF_ANALYSER = [
    snapshot.router,
    probe.router,
    onvif.router,
    locate.router,
    groups.galleries,
    destinations.of_sender,
]
_OF_REGISTRY += [accounts.router, sessions.router, changes.router]
# Routes of one camera that its worker answers. The second kind work on stored pictures.
_OF_HOLDER = [audits.of_figures, placement.router, teaching.of_figures]
_OF_PICTURES = [pictures.router, audits.router, teaching.router, incidents.router]
# An API process answers with the stand-ins, and has the routes behind them for its schema.
_ROUTERS = {
    "all": [*_OF_REGISTRY, *_OF_ANALYSER, probe.of_stored],
    "api": [forwarding.router, *_OF_REGISTRY, *_OF_ANALYSER, probe.of_stored],
    "worker": _OF_ANALYSER,
}


def create_app(process: Process, settings: ServerSettings) -> FastAPI:
    app = FastAPIOffline(
        title="headcount",
        version=version("headcount"),
        summary="Where every head is, five times a second.",
        docs_url=None,
        redoc_url=None,
        static_url=f"/{reference.FILES}",
        # Relative to the schema's own address, so that it holds behind a proxy's path as well.
        servers=[{"url": "."}],
    )
    app.state.process, app.state.settings = process, settings
    app.state.registry, app.state.analyser = process.registry, process.analyser
    app.state.forwarder = forwarding.Forwarder(settings.token, process)
    app.state.throttle = Throttle()
    app.state.upload_turn = asyncio.Lock()
    app.state.sales_turn = asyncio.Lock()
    app.state.turns = Turns()
    app.state.probes = asyncio.Semaphore(probe.MAX_AT_ONCE)
    # This only puts keys in the schema. `AccessRules` is what checks them.
    documented = [Depends(HTTPBearer(auto_error=False))]
    for router in _ROUTERS[settings.role]:
        app.include_router(router, dependencies=documented)
    for routers in (_OF_HOLDER, _OF_PICTURES):
        stand_ins = map(forwarding.to_holder, routers) if settings.role == "api" else ()
        for router in (*stand_ins, *routers):
            app.include_router(router, dependencies=documented)
    pages = [] if settings.role == "worker" else [console.router]
    for router in (operations.router, reference.router, *pages):
        app.include_router(router)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        return JSONResponse({"detail": problems(error.errors()[:_MAX_PROBLEMS])}, 422)

    @app.exception_handler(HeadcountError)
    async def refused(_: Request, error: HeadcountError) -> JSONResponse:
        status = _STATUS_OF.get(type(error), 503)
        headers = {"Retry-After": "1"} if status == 503 else None
        return JSONResponse({"detail": str(error)}, status, headers)

    described = [*_ROUTERS[settings.role], *_OF_HOLDER, *_OF_PICTURES, operations.router]
    app.add_middleware(ChangeRecording, routes=app.routes, process=process)
    app.add_middleware(UnknownParameters, routers=described)
    app.add_middleware(BodyLimit, upload_mb=settings.max_upload_mb)
    app.add_middleware(AtOnce, streams=settings.max_streams)
    app.add_middleware(AccessRules, routes=app.routes, process=process, settings=settings)
    return app
