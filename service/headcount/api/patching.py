"""What PATCH means for cameras and areas, and how a route refuses a field."""

from collections.abc import Iterable
from typing import Any, TypeVar

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError

from headcount.analytics.validation import Fault

ModelT = TypeVar("ModelT", bound=BaseModel)

# The other reported fields are measurements, which move on between a GET and its PATCH.
_ASSIGNED = {"read_only", "worker"}


def invalid(message: str, *place: str | int) -> RequestValidationError:
    return RequestValidationError([{"loc": place, "msg": message, "type": "value_error"}])


def refuse(faults: Iterable[Fault]) -> None:
    """Answer 422 if the body has any."""
    errors = [invalid(each.message, "body", *each.place).errors()[0] for each in faults]
    if errors:
        raise RequestValidationError(errors)


def patched(
    kind: type[ModelT], current: BaseModel, changes: dict[str, Any], view: BaseModel | None = None
) -> ModelT:
    """`None` restores a default. What only the `view` reports may be sent back, but not changed."""
    settings = current.model_dump()
    merged = settings | changes
    if merged.get("id") != settings.get("id"):
        raise invalid("cannot be changed", "body", "id")
    shown = view.model_dump(mode="json", by_alias=True) if view else {}
    reported = {name: value for name, value in shown.items() if name not in settings}
    refuse(
        Fault((name,), "is only reported, and cannot be set") for name in _set(reported, changes)
    )
    left_out = {key for key in settings if merged[key] is None} | reported.keys()
    try:
        return kind.model_validate({key: merged[key] for key in merged.keys() - left_out})
    except ValidationError as error:
        errors = [{**each, "loc": ("body", *each["loc"])} for each in error.errors()]
        raise RequestValidationError(errors) from None


def _set(reported: dict[str, Any], changes: dict[str, Any]) -> list[str]:
    """The reported fields that the changes try to set."""
    differing = [name for name, value in reported.items() if changes.get(name, value) != value]
    if reported.keys() - _ASSIGNED <= changes.keys():
        # A whole earlier reply, which may be from before a worker took the camera.
        return [name for name in differing if name in _ASSIGNED and changes[name] is not None]
    return differing
