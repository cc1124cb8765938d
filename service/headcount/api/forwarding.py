"""An API process's stand-ins for the routes that need a model, a picture or a gallery."""

from collections.abc import AsyncIterator
from functools import cached_property

import httpx
from anyio import SpooledTemporaryFile
from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute

from headcount.access import vouchers
from headcount.api import destinations, groups, locate, onvif, probe, snapshot
from headcount.api.cameras import allowed
from headcount.api.dependencies import TheRegistry, TheSettings
from headcount.delivery.destination import TIMEOUT_S
from headcount.http_client import FAILURES, new_client
from headcount.render.privacy import require_pictures
from headcount.runtime.errors import UnavailableError, UnknownError
from headcount.runtime.groups import NO_GROUP
from headcount.runtime.process import Process
from headcount.runtime.registry import Registry
from headcount.settings.onvif import OnvifDevice
from headcount.status import WorkerLoad

router = APIRouter(include_in_schema=False)

_CONNECT_S = 2.0
_PICTURE_S = 5.0
# An upload may wait for the others before it.
_ANALYSIS_S = 600.0
_STORED_S = 60.0
_IN_MEMORY_BYTES = 1 << 20
_PASSED_ON = b"content-type", b"if-match"
_OWN_HEADERS = {"content-length", "date", "server", "connection", "transfer-encoding"}


class Forwarder:
    """The client that passes requests on. It takes no thread, so a hung worker holds none up."""

    def __init__(self, token: str | None, process: Process) -> None:
        self._token, self._process = token, process

    @cached_property
    def _client(self) -> httpx.AsyncClient:
        return new_client(httpx.AsyncClient, _CONNECT_S, self._token)

    async def ask(
        self,
        url: str,
        request: Request,
        patience_s: float,
        body: bytes | AsyncIterator[bytes] | None = None,
        path: bytes | None = None,
    ) -> Response:
        target = (path or request.scope["raw_path"]) + b"?" + request.scope["query_string"]
        issue = self._process.part(vouchers.Vouchers).issue
        headers = [each for each in request.headers.raw if each[0] in _PASSED_ON]
        voucher = issue(request.scope["caller"], request.method, target)
        try:
            reply = await self._client.request(
                request.method,
                url,
                content=body,
                headers=[*headers, (vouchers.HEADER.encode(), voucher)],
                timeout=httpx.Timeout(patience_s, connect=_CONNECT_S),
                # As a part of the URL, a `..` in it would be resolved into another route.
                extensions={"target": httpx.URL(url).raw_path.rstrip(b"/") + target},
            )
        except FAILURES:
            raise UnavailableError("the worker does not answer at its advertise_url") from None
        if reply.status_code == 401:
            raise UnavailableError("the worker has another HEADCOUNT_TOKEN")
        passed = {k: v for k, v in reply.headers.items() if k not in _OWN_HEADERS}
        return Response(reply.content, reply.status_code, passed)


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


@router.post(onvif.PATH)
async def find_streams(
    device: OnvifDevice, fleet: TheRegistry, service: TheSettings, request: Request
) -> Response:
    onvif.require_allowed(device, service.allowed_hosts)
    url = await _least_loaded(fleet)
    return await _forwarder(request).ask(url, request, onvif.PATIENCE_S, await request.body())


@router.post(probe.STORED_PATH)
async def try_changes(camera: probe.Changed, fleet: TheRegistry, request: Request) -> Response:
    url, body = await _least_loaded(fleet), camera.model_dump_json().encode()
    patience_s = 2 * probe.PATIENCE_S
    return await _forwarder(request).ask(url, request, patience_s, body, probe.PATH.encode())


@router.post(destinations.TEST_PATH)
async def send_test(fleet: TheRegistry, request: Request) -> Response:
    url = await _least_loaded(fleet)
    return await _forwarder(request).ask(url, request, 2 * TIMEOUT_S, await request.body())


@router.post(locate.PATH)
async def analyse_upload(fleet: TheRegistry, request: Request) -> Response:
    async with SpooledTemporaryFile[bytes](_IN_MEMORY_BYTES) as file:
        async for chunk in request.stream():
            await file.write(chunk)
        await file.seek(0)

        async def chunks() -> AsyncIterator[bytes]:
            while chunk := await file.read(_IN_MEMORY_BYTES):
                yield chunk

        url = await _least_loaded(fleet)
        return await _forwarder(request).ask(url, request, _ANALYSIS_S, chunks())
