"""Routes that add, show, change and delete areas."""

from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Body, Response
from pydantic import BaseModel, Field

from headcount.analytics.validation import area_faults, destination_faults
from headcount.api.dependencies import TheRegistry
from headcount.api.etags import CHANGED, IfMatch, etag_of, require_match
from headcount.api.patching import invalid, patched, refuse
from headcount.api.roles import needs
from headcount.results import FrameResult
from headcount.runtime.areas import Area
from headcount.runtime.registry import Registry
from headcount.settings.area import AreaSettings
from headcount.settings.fields import Strict

router = APIRouter(prefix="/v1/areas", tags=["areas"])

_REFUSED = {409: {"description": "The area is read-only"}, **CHANGED}


class AreaView(AreaSettings):
    read_only: bool
    count: int | None = Field(description="Of the cameras that are not missing")
    density: float | None = Field(description="The highest of its zones'")
    dwell_s: float | None = Field(description="The longest of its zones'")
    wait_s: float | None = Field(description="The longest of its zones'")
    missing: list[str] = Field(description="Cameras with no fresh result for their part")
    came: int = Field(alias="in")
    out: int
    since: str | None
    correction: int | None = Field(
        description="Those given at the reset, and those who left without being seen to enter:"
        " `count` is `in` - `out` + `correction`. It is null for an area with zones"
    )


class Reset(Strict):
    count: Annotated[int, Field(ge=0, le=10**9, strict=True, description="People inside now")] = 0


class AreaList(BaseModel):
    items: list[AreaView]


def _view(area: Area, results: Mapping[str, FrameResult]) -> AreaView:
    fields = area.settings.model_dump() | asdict(area.figures(results))
    return AreaView.model_validate({**fields, **area.state.totals, "read_only": area.read_only})


def _tagged(area: Area, registry: Registry, response: Response) -> AreaView:
    response.headers["ETag"] = etag_of(area.settings)
    return _view(area, registry.results())


def _checked(area: AreaSettings, registry: Registry, before: AreaSettings | None) -> AreaSettings:
    """Refuse new parts that name nothing. One whose camera has gone since is only missing."""
    cameras = {camera.settings.id: camera.settings for camera in registry.cameras()}
    refuse(area_faults(area, cameras, before))
    refuse(destination_faults(area, registry.destinations, before))
    return area


@router.post("", status_code=201, responses={409: {"description": "The id is taken"}})
def add_area(settings: AreaSettings, registry: TheRegistry, response: Response) -> AreaView:
    response.headers["Location"] = f"{router.prefix}/{settings.id}"
    return _tagged(registry.areas.add(_checked(settings, registry, None)), registry, response)


@router.get("")
@needs("figures")
def list_areas(registry: TheRegistry) -> AreaList:
    results = registry.results()
    return AreaList(items=[_view(area, results) for area in registry.areas])


@router.get("/{area_id}")
@needs("figures")
def get_area(area_id: str, registry: TheRegistry, response: Response) -> AreaView:
    return _tagged(registry.areas.get(area_id), registry, response)


@router.patch("/{area_id}", responses=_REFUSED)
def change_area(
    area_id: str,
    changes: Annotated[dict[str, Any], Body(examples=[{"reset_at": "04:00"}])],
    registry: TheRegistry,
    response: Response,
    if_match: IfMatch = None,
) -> AreaView:
    """Change the fields given; `null` restores a default. An area may be sent back as it came."""
    view = _view(registry.areas.get(area_id), registry.results())

    def edit(current: AreaSettings) -> AreaSettings:
        require_match(if_match, current)
        return _checked(patched(AreaSettings, current, changes, view), registry, current)

    return _tagged(registry.areas.change(area_id, edit), registry, response)


@router.post("/{area_id}/reset")
@needs("operator")
def reset_area(area_id: str, registry: TheRegistry, body: Reset | None = None) -> AreaView:
    """Start `in` and `out` from 0, and the count by doors from `count`."""
    if body and "count" in body.model_fields_set and registry.areas.get(area_id).settings.zones:
        reason = "this area counts the people in its zones, so it cannot be told how many there are"
        raise invalid(f"{reason}; leave `count` out to reset `in` and `out`", "body", "count")
    return _view(registry.areas.reset(area_id, body.count if body else 0), registry.results())


@router.delete("/{area_id}", status_code=204, responses=_REFUSED)
def delete_area(area_id: str, registry: TheRegistry, if_match: IfMatch = None) -> None:
    registry.areas.remove(area_id, partial(require_match, if_match))
