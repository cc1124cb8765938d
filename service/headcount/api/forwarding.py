"""An API process's stand-ins for the routes that need a model, a picture or a gallery."""

from tempfile import SpooledTemporaryFile
from typing import IO

import urllib3
from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute

from headcount.api import groups, locate, probe, snapshot
from headcount.api.cameras import allowed
from headcount.api.dependencies import TheRegistry, TheSettings
from headcount.render.privacy import require_pictures
from headcount.runtime.errors import UnavailableError, UnknownError
from headcount.runtime.groups import NO_GROUP
from headcount.runtime.registry import Registry
from headcount.status import WorkerLoad

router = APIRouter(include_in_schema=False)

_CONNECT_S = 2.0
_PICTURE_S = 5.0
# An upload may wait for the others before it.
_ANALYSIS_S = 600.0
_STORED_S = 60.0
_IN_MEMORY_BYTES = 1 << 20
_OWN_HEADERS = {"content-length", "date", "server", "connection", "transfer-encoding"}


class Forwarder:
    """Passes requests on. Its threads are its own, so a hung worker holds up no other route."""

    def __init__(self, token: str | None) -> None:
        self._login = (
            {"Authorization": f"Bearer {token}".encode().decode("latin-1")} if token else {}
        )
        self._pool = urllib3.PoolManager(num_pools=256, maxsize=4, retries=False)
        self._threads = CapacityLimiter(64)

    async def ask(
        self, url: str, request: Request, patience_s: float, body: bytes | IO[bytes] | None = None
    ) -> Response:
        target = request.scope["raw_path"] + b"?" + request.scope["query_string"]
        headers = self._login | {"Content-Type": request.headers.get("content-type", "")}

        def send() -> urllib3.BaseHTTPResponse:
            timeout = urllib3.Timeout(connect=_CONNECT_S, read=patience_s)
            address = url.rstrip("/") + target.decode("latin-1")
            return self._pool.request(
                request.method, address, body=body, headers=headers, timeout=timeout
            )

        try:
            reply = await to_thread.run_sync(send, limiter=self._threads)
        except urllib3.exceptions.HTTPError:
            raise UnavailableError("the worker does not answer at its advertise_url") from None
        if reply.status == 401:
            raise UnavailableError("the worker has another HEADCOUNT_TOKEN")
        passed = {k: v for k, v in reply.headers.items() if k.lower() not in _OWN_HEADERS}
        return Response(reply.data, reply.status, passed)


def _forwarder(request: Request) -> Forwarder:
    forwarder: Forwarder = request.app.state.forwarder
    return forwarder


async def _least_loaded(fleet: Registry) -> str:
    members = await run_in_threadpool(fleet.workers.loads)
    if not members:
        raise UnavailableError("no worker is running")
    return min(members, key=WorkerLoad.load).url


async def _to_holder(camera_id: str, fleet: TheRegistry, request: Request) -> Response:
    try:
        url = (await run_in_threadpool(fleet.get, camera_id)).state.url
    except UnknownError:
        # An absent camera may still have pictures to list and to delete.
        if not request.url.path.endswith("/pictures"):
            raise
        url = None
    url = url or await _least_loaded(fleet)
    return await _forwarder(request).ask(url, request, _STORED_S, await request.body() or None)


def to_holder(of_camera: APIRouter) -> APIRouter:
    """Give stand-ins that ask the camera's worker, or any worker while it has none."""
    stand_ins = APIRouter(include_in_schema=False)
    for route in of_camera.routes:
        assert isinstance(route, APIRoute)
        stand_ins.add_api_route(route.path, _to_holder, methods=route.methods)
    return stand_ins


@router.get(snapshot.PATH)
async def picture(camera_id: str, fleet: TheRegistry, request: Request) -> Response:
    camera = await run_in_threadpool(fleet.get, camera_id)
    require_pictures(camera.settings)
    if not camera.state.url:
        raise UnavailableError(camera.state.health.why_no_result)
    return await _forwarder(request).ask(camera.state.url, request, _PICTURE_S)


@router.delete(groups.GALLERY_PATH)
async def erase_gallery(group_id: str, fleet: TheRegistry, request: Request) -> Response:
    cameras = await run_in_threadpool(fleet.cameras)
    urls = [camera.state.url for camera in cameras if camera.settings.group == group_id]
    if not urls:
        raise UnknownError(NO_GROUP)
    if not (url := next(filter(None, urls), None)):
        raise UnavailableError("no worker holds this group")
    return await _forwarder(request).ask(url, request, _PICTURE_S)


@router.post(probe.PATH)
async def try_camera(
    camera: probe.Candidate, fleet: TheRegistry, service: TheSettings, request: Request
) -> Response:
    allowed(camera, service.allowed_hosts)
    url = await _least_loaded(fleet)
    return await _forwarder(request).ask(url, request, 2 * probe.PATIENCE_S, await request.body())


@router.post(locate.PATH)
async def analyse_upload(fleet: TheRegistry, request: Request) -> Response:
    with SpooledTemporaryFile(_IN_MEMORY_BYTES) as file:
        async for chunk in request.stream():
            await run_in_threadpool(file.write, chunk)
        file.seek(0)
        return await _forwarder(request).ask(await _least_loaded(fleet), request, _ANALYSIS_S, file)
