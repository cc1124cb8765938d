"""When to raise an alert."""

from typing import Annotated, Literal

from pydantic import Field, ValidationInfo, field_validator

from headcount.settings.fields import DISTINCT_IDS, Identifier, Number, Strict, Text

# Every camera has the alerts of these names.
STATUS_ALERTS = ("offline", "degraded")
_CLEAR_SHARE = 0.8

Measure = Literal["count", "density", "dwell"]


class Rule(Strict):
    """Fires after `for_s` above a threshold, and clears after as long at or under a lower one."""

    id: Identifier
    name: Text | None = None
    zone: Annotated[Identifier | None, Field(description="By default, the whole picture")] = None
    measure: Annotated[
        Measure, Field(description="People; people a square metre; seconds of the longest stay")
    ] = "count"
    above: Annotated[Number, Field(ge=0)]
    clear_at: Annotated[
        Annotated[Number, Field(ge=0)] | None, Field(description="By default, 80% of `above`")
    ] = None
    for_s: Annotated[Number, Field(ge=0, le=86_400)] = 5

    @field_validator("id")
    @classmethod
    def _not_reserved(cls, name: str) -> str:
        if name in STATUS_ALERTS:
            raise ValueError("is taken: every camera has the alerts offline and degraded")
        return name

    @field_validator("clear_at")
    @classmethod
    def _not_higher(cls, level: float | None, info: ValidationInfo) -> float | None:
        if level is not None and level > info.data.get("above", level):
            raise ValueError("must not be more than `above`")
        return level

    @property
    def clear_level(self) -> float:
        return _CLEAR_SHARE * self.above if self.clear_at is None else self.clear_at


Rules = Annotated[list[Rule], Field(max_length=64), DISTINCT_IDS]
