"""Routes that show groups of cameras, and erase their galleries."""

from fastapi import APIRouter
from pydantic import BaseModel

from headcount.api.dependencies import TheAnalyser, TheRegistry
from headcount.api.roles import needs
from headcount.runtime.errors import UnknownError
from headcount.runtime.groups import NO_GROUP, GroupFigures, group_figures

GALLERY_PATH = "/v1/groups/{group_id}/gallery"
router = APIRouter(prefix="/v1/groups", tags=["groups"])
galleries = APIRouter(tags=["groups"])


class GroupList(BaseModel):
    items: list[GroupFigures]


@router.get("")
@needs("figures")
def list_groups(registry: TheRegistry) -> GroupList:
    return GroupList(items=group_figures(registry.cameras()))


@router.get("/{group_id}")
@needs("figures")
def get_group(group_id: str, registry: TheRegistry) -> GroupFigures:
    for group in group_figures(registry.cameras()):
        if group.id == group_id:
            return group
    raise UnknownError(NO_GROUP)


@galleries.delete(GALLERY_PATH, status_code=204)
@needs("operator")
def erase_gallery(group_id: str, analyser: TheAnalyser) -> None:
    """Forget everyone, and count visitors from 0. Those in view get new `person` ids."""
    analyser.groups.erase(group_id)
