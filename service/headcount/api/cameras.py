"""Routes that add, show, change and delete cameras."""

from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Response
from pydantic import BaseModel, Field

from headcount.analytics.validation import camera_faults, density_errors, destination_faults
from headcount.api.dependencies import TheCamera, TheProcess, TheRegistry, TheSettings
from headcount.api.etags import CHANGED, IfMatch, etag_of, require_match
from headcount.api.models import require_model
from headcount.api.patching import invalid, patched, refuse
from headcount.api.roles import needs
from headcount.settings.addresses import MASK, displayed
from headcount.settings.camera import (
    AnalysisSettings,
    CameraSettings,
    NetworkCamera,
    SelfTeachingMode,
)
from headcount.settings.hidden_parts import with_hidden_parts
from headcount.settings.hosts import AllowedHosts
from headcount.settings.turning import following_rotation
from headcount.status import CameraEntry, Status
from headcount_models.errors import HeadcountError

router = APIRouter(prefix="/v1/cameras", tags=["cameras"])

_REFUSED = {409: {"description": "The camera is read-only"}, **CHANGED}


class CameraView(AnalysisSettings):
    """A camera's settings without its secrets, and how it is doing."""

    id: str
    url: str
    name: str | None
    username: str | None
    transport: Literal["tcp", "udp"]
    tls_verify: bool
    self_teaching: SelfTeachingMode
    read_only: bool
    status: Status
    error: str | None
    model_error: str | None = Field(description="Why the service's model counts in its place")
    analysed_fps: float
    overloaded: bool
    count: int | None
    worker: str | None = Field(description="In a fleet, the one that holds it")
    density_errors: dict[str, str] = Field(description="By zone, why `floor` gives it no density")


class CameraList(BaseModel):
    items: list[CameraView]


def allowed(
    camera: CameraSettings, hosts: AllowedHosts, before: CameraSettings | None = None
) -> CameraSettings:
    if camera.url.count(MASK) > (before.url.count(MASK) if before else 0):
        raise invalid(f"holds {MASK} in place of a secret; give the whole address", "body", "url")
    try:
        hosts.require(camera.url)
    except HeadcountError as error:
        raise invalid(str(error), "body", "url") from None
    refuse(camera_faults(camera, before))
    return camera


def edited(
    current: CameraSettings, changes: dict[str, Any], view: CameraView, hosts: AllowedHosts
) -> CameraSettings:
    """The camera after the changes of a PATCH."""
    if isinstance(url := changes.get("url"), str):
        changes = changes | {"url": with_hidden_parts(url, current.url)}
    camera = following_rotation(current, patched(NetworkCamera, current, changes, view))
    return allowed(camera, hosts, current)


def _tagged(camera: CameraEntry, response: Response) -> CameraView:
    response.headers["ETag"] = etag_of(camera.settings)
    return view_of(camera)


def view_of(camera: CameraEntry) -> CameraView:
    settings, state = camera.settings, camera.state
    return CameraView(
        **settings.model_dump(exclude={"url", "password"}),
        **state.health._asdict(),
        url=displayed(settings.url),
        read_only=camera.read_only,
        model_error=state.model_error,
        analysed_fps=round(state.fps, 1),
        overloaded=state.overloaded,
        count=state.result["count"] if state.result else None,
        worker=state.worker,
        density_errors=density_errors(settings),
    )


@router.post("", status_code=201, responses={409: {"description": "The id is taken"}})
def add_camera(
    settings: NetworkCamera, registry: TheRegistry, service: TheSettings, response: Response
) -> CameraView:
    """Store a camera and start it. The reply comes before it connects: watch its `status`."""
    require_model(registry, settings.model)
    refuse(destination_faults(settings, registry.destinations))
    response.headers["Location"] = f"{router.prefix}/{settings.id}"
    return _tagged(registry.add(allowed(settings, service.allowed_hosts)), response)


@router.get("")
@needs("figures")
def list_cameras(registry: TheRegistry) -> CameraList:
    return CameraList(items=[view_of(camera) for camera in registry.cameras()])


@router.get("/{camera_id}")
@needs("figures")
async def get_camera(camera: TheCamera, response: Response) -> CameraView:
    return _tagged(camera, response)


@router.patch("/{camera_id}", responses=_REFUSED)
def change_camera(
    camera_id: str,
    changes: Annotated[dict[str, Any], Body(examples=[{"name": "North gate", "fps": 2}])],
    registry: TheRegistry,
    service: TheSettings,
    response: Response,
    if_match: IfMatch = None,
) -> CameraView:
    """Change the fields given; `null` restores a default. A camera may be sent back as it came."""
    view = view_of(registry.get(camera_id))

    def edit(current: CameraSettings) -> CameraSettings:
        camera = edited(require_match(if_match, current), changes, view, service.allowed_hosts)
        refuse(destination_faults(camera, registry.destinations, current))
        if camera.model != current.model:
            require_model(registry, camera.model)
        return camera

    return _tagged(registry.change(camera_id, edit), response)


@router.delete("/{camera_id}", status_code=204, responses=_REFUSED)
def delete_camera(
    camera_id: str, registry: TheRegistry, process: TheProcess, if_match: IfMatch = None
) -> None:
    """Its stored pictures go with it."""
    registry.remove(camera_id, partial(require_match, if_match))
    if process.pictures:
        process.pictures.delete_camera(camera_id)
