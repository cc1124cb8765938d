"""Routes that show groups of cameras, and erase their galleries."""

import time

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field

from headcount.api.dependencies import TheRegistry
from headcount.live.registry import Registry
from headcount.results import timestamp
from headcount.tracking.gallery import Gallery

router = APIRouter(prefix="/v1/groups", tags=["groups"])


class GroupView(BaseModel):
    id: str
    cameras: list[str]
    visitors: int = Field(description="Different people since `since`")
    since: str | None
    remembered: int = Field(description="People in the gallery now")


class GroupList(BaseModel):
    items: list[GroupView]


def _view(gallery: Gallery, registry: Registry) -> GroupView:
    visitors = gallery.visitors()
    cameras = [camera.settings for camera in registry.cameras()]
    return GroupView(
        id=visitors["group"],
        cameras=[camera.id for camera in cameras if camera.group == visitors["group"]],
        visitors=visitors["count"],
        since=visitors["since"],
        remembered=len(gallery),
    )


def _gallery(group_id: str, registry: Registry) -> Gallery:
    gallery = registry.groups.galleries.get(group_id)
    if gallery is None:
        raise HTTPException(404, "no camera is in a group with this id")
    return gallery


@router.get("")
def list_groups(registry: TheRegistry) -> GroupList:
    galleries = sorted(registry.groups.galleries.items())
    return GroupList(items=[_view(gallery, registry) for _, gallery in galleries])


@router.get("/{group_id}")
def get_group(group_id: str, registry: TheRegistry) -> GroupView:
    return _view(_gallery(group_id, registry), registry)


@router.delete("/{group_id}/gallery", status_code=204)
def erase_gallery(group_id: str, registry: TheRegistry) -> None:
    """Forget everyone, and count visitors from 0. Those in view get new `person` ids."""
    _gallery(group_id, registry).erase(timestamp(time.time()))
