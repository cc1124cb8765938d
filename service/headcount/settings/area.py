"""The settings of an area, which sums zones or doors over several cameras."""

from typing import Annotated, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from headcount.settings.alerts import Rules
from headcount.settings.destinations import Reports
from headcount.settings.fields import Identifier, Strict, Text, TimeZone
from headcount.settings.opening_hours import ClosedDays, OpeningHours
from headcount.settings.times import TimeOfDay

MAX_AREAS = 1000


class Part(Strict):
    camera: Identifier
    zone: Annotated[Identifier | None, Field(description="By default, the whole picture")] = None


class Door(Strict):
    camera: Identifier
    line: Identifier
    reverse: Annotated[bool, Field(description="The line's `out` leads into the area")] = False


class AreaSettings(Strict):
    """Its count is the sum of its zones, or without any, its doors' `in` less their `out`."""

    id: Identifier
    name: Text | None = None
    zones: Annotated[list[Part], Field(max_length=1000)] = []
    doors: Annotated[list[Door], Field(max_length=1000)] = []
    reset_at: Annotated[
        TimeOfDay | None,
        Field(description="When `in` and `out` start from 0 each day, such as 04:00"),
    ] = None
    timezone: Annotated[TimeZone | None, Field(description="By default, the service's")] = None
    opening_hours: Annotated[
        OpeningHours | None,
        Field(
            description="A day that is not named is closed. By default, it is always open",
            examples=[{"mon-fri": "09:00-18:00", "sat": "10:00-16:00"}],
        ),
    ] = None
    closed_on: Annotated[ClosedDays, Field(examples=[["2026-12-25"]])] = []
    alerts: Rules = []
    reports: Reports = []

    @field_validator("zones", "doors")
    @classmethod
    def _counted_once(cls, parts: list[Part] | list[Door]) -> list[Part] | list[Door]:
        named = {
            (each.camera, each.zone if isinstance(each, Part) else each.line) for each in parts
        }
        if len(named) < len(parts):
            raise ValueError("one is given twice")
        return parts

    @field_validator("alerts")
    @classmethod
    def _on_the_whole(cls, rules: Rules, info: ValidationInfo) -> Rules:
        zones = info.data.get("zones")
        for rule in rules:
            if rule.line:
                raise ValueError(f"the alert {rule.id} is on a line's flow; give it to the camera")
            if rule.zone:
                raise ValueError(f"the alert {rule.id} is on the whole area, and takes no zone")
            if rule.measure != "count" and zones is not None and not any(p.zone for p in zones):
                raise ValueError(f"the alert {rule.id} is on {rule.measure}, which needs zones")
            # Hours that were themselves refused are absent, and have their own error.
            if rule.when and not info.data.get("opening_hours", True):
                raise ValueError(f"the alert {rule.id} has `when`, which needs `opening_hours`")
        return rules

    @model_validator(mode="after")
    def _has_parts(self) -> Self:
        if not self.zones and not self.doors:
            raise ValueError("an area needs zones or doors")
        return self

    @property
    def has_hours(self) -> bool:
        return bool(self.opening_hours or self.closed_on)

    @property
    def cameras(self) -> set[str]:
        return {part.camera for part in self.zones} | {door.camera for door in self.doors}
