"""Where alerts and reports are sent, and when an area's reports are."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from headcount.settings.fields import DISTINCT_IDS, Identifier, Strict, Text
from headcount.settings.times import TimeOfDay

MAX_DESTINATIONS = 100
Every = Literal["day", "week", "month"]


class DestinationSettings(Strict):
    """`url` is one of Apprise's. With `builtin_alerts`, it hears of every camera's faults."""

    id: Identifier
    name: Text | None = None
    url: Annotated[str, StringConstraints(strip_whitespace=True), Field(repr=False)]
    builtin_alerts: bool = False


def _from_variable(given: object) -> object:
    """An environment variable holds `ID=URL` for each, with spaces between them."""
    if isinstance(given, str):
        return [
            dict(zip(("id", "url"), each.split("=", 1), strict=False)) for each in given.split()
        ]
    return given


def _listed(given: object) -> object:
    return given.replace(",", " ").split() if isinstance(given, str) else given


Destinations = Annotated[
    list[DestinationSettings],
    Field(max_length=MAX_DESTINATIONS),
    BeforeValidator(_from_variable),
    DISTINCT_IDS,
]
Notify = Annotated[
    list[Identifier],
    Field(max_length=MAX_DESTINATIONS, description="The ids of destinations"),
    BeforeValidator(_listed),
    AfterValidator(lambda ids: list(dict.fromkeys(ids))),
]


class Report(Strict):
    """It goes out at `at` on the day after its period: each day, on Monday, or on the 1st."""

    every: Every
    notify: Notify
    at: TimeOfDay = "07:00"


def _sendable(reports: list[Report]) -> list[Report]:
    if not all(report.notify for report in reports):
        raise ValueError("each report needs a destination in `notify`")
    if len({report.every for report in reports}) < len(reports):
        raise ValueError("give one report for each period, with all its destinations in `notify`")
    return reports


Reports = Annotated[list[Report], AfterValidator(_sendable)]
