"""When to raise an alert."""

from typing import Annotated, Literal

from pydantic import Field, ValidationInfo, field_validator, model_validator

from headcount.settings.destinations import Notify
from headcount.settings.fields import DISTINCT_IDS, Identifier, Number, Strict, Text, TimeZone
from headcount.settings.times import Hours, Weekdays

# Every camera has the alerts of these names.
STATUS_ALERTS = ("offline", "degraded")
_CLEAR_SHARE = 0.8

Measure = Literal["count", "density", "dwell", "wait", "flow"]
Severity = Literal["info", "warning", "critical"]
# That of a rule which names none, and of the built-in alerts.
DEFAULT_SEVERITY: Severity = "warning"


class Rule(Strict):
    """Fires after `for_s` beyond its limit, and clears after as long back at `clear_at`."""

    id: Identifier
    name: Text | None = None
    severity: Severity = DEFAULT_SEVERITY
    zone: Annotated[Identifier | None, Field(description="By default, the whole picture")] = None
    measure: Annotated[
        Measure,
        Field(
            description="People; people a square metre; seconds of the longest stay, or of wait; "
            "people over a line in the last minute"
        ),
    ] = "count"
    line: Annotated[Identifier | None, Field(validate_default=True, description="Of `flow`")] = None
    direction: Annotated[
        Literal["in", "out"] | None, Field(validate_default=True, description="Of `flow`")
    ] = None
    below: Annotated[Number, Field(gt=0)] | None = None
    above: Annotated[
        Annotated[Number, Field(ge=0)] | None,
        Field(validate_default=True, description="Give either this or `below`"),
    ] = None
    clear_at: Annotated[
        Annotated[Number, Field(ge=0)] | None,
        Field(description="By default, 80% of `above`, or `below` itself"),
    ] = None
    for_s: Annotated[Number, Field(ge=0, le=86_400, description="For `flow`, by default 0")] = 5
    hours: Annotated[Hours | None, Field(description="When it holds", examples=["22:00-06:00"])] = (
        None
    )
    weekdays: Annotated[Weekdays | None, Field(description="The days on which its hours begin")] = (
        None
    )
    when: Annotated[
        Literal["open", "closed"] | None,
        Field(description="It holds only then, by the opening hours of its area"),
    ] = None
    timezone: Annotated[
        TimeZone | None, Field(description="By default, the area's or the service's")
    ] = None
    notify: Notify = []
    keep_pictures: Annotated[
        bool, Field(description="Store the 10 s before and after it fires")
    ] = False

    @model_validator(mode="before")
    @classmethod
    def _flow_fires_at_once(cls, given: object) -> object:
        if isinstance(given, dict) and given.get("measure") == "flow":
            return {"for_s": 0, **given}
        return given

    @field_validator("line", "direction")
    @classmethod
    def _with_flow(cls, value: str | None, info: ValidationInfo) -> str | None:
        if "measure" in info.data and bool(value) != (info.data["measure"] == "flow"):
            raise ValueError("goes only with the measure flow" if value else "is needed for flow")
        if value and info.data.get("zone"):
            raise ValueError("flow is measured at a line, so the rule takes no zone")
        return value

    @field_validator("id")
    @classmethod
    def _not_reserved(cls, name: str) -> str:
        if name in STATUS_ALERTS:
            raise ValueError("is taken: every camera has the alerts offline and degraded")
        return name

    @field_validator("above")
    @classmethod
    def _one_limit(cls, above: float | None, info: ValidationInfo) -> float | None:
        # A `below` that was itself refused is absent, and has its own error.
        if "below" in info.data and (above is None) == (info.data["below"] is None):
            raise ValueError("give either `above` or `below`; for both, make two rules")
        return above

    @field_validator("clear_at")
    @classmethod
    def _within_the_limit(cls, level: float | None, info: ValidationInfo) -> float | None:
        above, below = info.data.get("above"), info.data.get("below")
        if level is not None and above is not None and level > above:
            raise ValueError("must not be more than `above`")
        if level is not None and below is not None and level < below:
            raise ValueError("must not be less than `below`")
        return level

    @property
    def limit(self) -> float:
        return self.below or self.above or 0.0

    @property
    def clear_level(self) -> float:
        """`below` has no margin, because one person back at a desk must clear its alert."""
        usual = self.below or _CLEAR_SHARE * self.limit
        return usual if self.clear_at is None else self.clear_at

    @property
    def is_timed(self) -> bool:
        return bool(self.hours or self.weekdays)


Rules = Annotated[list[Rule], Field(max_length=64), DISTINCT_IDS]
