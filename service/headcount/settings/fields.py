"""What all settings are made of."""

from collections.abc import Sequence
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Protocol, Self, TypeVar, Union, get_args, get_origin
from zoneinfo import available_timezones

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
)


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


Number = Annotated[float, BeforeValidator(_not_boolean)]
IDENTIFIER = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"
Identifier = Annotated[str, StringConstraints(pattern=IDENTIFIER)]
Text = Annotated[str, StringConstraints(max_length=200)]
Fraction = Annotated[Number, Field(ge=0, le=1)]
Point = tuple[Fraction, Fraction]
# Marks a setting that guards people or a login, and so is never reset by an empty cell.
PROTECTIVE = object()


class Strict(BaseModel):
    """Refuses unknown keys, and never quotes a value in an error."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, hide_input_in_errors=True
    )

    def as_stored(self) -> Self:
        """What a store's record means. A key that it lacks has the default of when it was saved."""
        return self


def plain_type(annotation: Any) -> Any:
    """A field's type without its constraints, and without None."""
    if get_origin(annotation) in (Annotated, Union, UnionType):
        return plain_type(next(each for each in get_args(annotation) if each is not NoneType))
    return annotation


class _Identified(Protocol):
    @property
    def id(self) -> str: ...


_Items = TypeVar("_Items", bound=Sequence[_Identified])


def _distinct_ids(items: _Items) -> _Items:
    seen = set()
    for item in items:
        if item.id in seen:
            raise ValueError(f"ids must differ, and the id {item.id} is given twice")
        seen.add(item.id)
    return items


DISTINCT_IDS = AfterValidator(_distinct_ids)


@cache
def _time_zones() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}


def _time_zone(name: str) -> str:
    known = _time_zones().get(name.strip().lower().replace(" ", "_"))
    if known is None:
        raise ValueError("must be the name of a time zone, such as Europe/Berlin or UTC")
    return known


TimeZone = Annotated[str, AfterValidator(_time_zone)]
