"""What PATCH means for cameras and areas, and how a route refuses a field."""

from typing import Any, TypeVar

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError

ModelT = TypeVar("ModelT", bound=BaseModel)


def invalid(message: str, *place: str | int) -> RequestValidationError:
    return RequestValidationError([{"loc": place, "msg": message, "type": "value_error"}])


def patched(
    kind: type[ModelT], current: BaseModel, changes: dict[str, Any], view: type[BaseModel]
) -> ModelT:
    """`None` restores a default. Fields that only the `view` reports are passed over."""
    settings = current.model_dump()
    merged = settings | changes
    if merged.get("id") != settings.get("id"):
        raise invalid("cannot be changed", "body", "id")
    shown = {field.alias or name for name, field in view.model_fields.items()}
    left_out = {key for key in settings if merged[key] is None} | (shown - settings.keys())
    try:
        return kind.model_validate({key: merged[key] for key in merged.keys() - left_out})
    except ValidationError as error:
        errors = [{**each, "loc": ("body", *each["loc"])} for each in error.errors()]
        raise RequestValidationError(errors) from None
