"""Why a request about cameras or areas is refused."""

from collections.abc import Collection, Mapping
from typing import TypeVar

from headcount.store.protocols import Listed, SettingsT
from headcount_models.errors import HeadcountError

NO_CAMERA = "there is no camera with this id"
NO_AREA = "there is no area with this id"

ItemT = TypeVar("ItemT")


class UnknownError(HeadcountError):
    pass


class ConflictError(HeadcountError):
    pass


class UnavailableError(HeadcountError):
    pass


def require_new(kind: str, new_id: str, taken: Collection[str], most: int) -> None:
    if new_id in taken:
        raise ConflictError(f"id: is taken by the {kind} {new_id}")
    if len(taken) >= most:
        raise ConflictError(f"there may be at most {most} {kind}s")


def require_writable(kind: str, listed: Listed[SettingsT]) -> SettingsT:
    if listed.read_only:
        name = listed.settings.id
        raise ConflictError(f"{kind} {name} is read-only: it comes from the config file")
    return listed.settings


def require_known(items: Mapping[str, ItemT], its_id: str, complaint: str) -> ItemT:
    if (item := items.get(its_id)) is None:
        raise UnknownError(complaint)
    return item
