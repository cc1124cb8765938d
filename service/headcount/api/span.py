"""The query parameters that choose a span of time."""

import time
from datetime import datetime
from zoneinfo import ZoneInfo

from pydantic import Field

from headcount.api.patching import invalid
from headcount.settings.fields import Strict, TimeZone
from headcount.settings.recording import YEARS


class Span(Strict):
    first: datetime | None = Field(None, alias="from", description="With no offset, in `timezone`")
    to: datetime | None = Field(None, description="By default, now")
    timezone: TimeZone | None = Field(None, description="By default, the service's")

    def seconds(self, zone: ZoneInfo, usual_s: float) -> tuple[float, float]:
        last_s = epoch_s(self.to, zone, "to") if self.to else time.time()
        first_s = epoch_s(self.first, zone, "from") if self.first else last_s - usual_s
        if first_s >= last_s:
            raise invalid("must be before `to`, which by default is now", "query", "from")
        return first_s, last_s


def epoch_s(moment: datetime, zone: ZoneInfo, field: str) -> float:
    if moment.year not in YEARS:
        raise invalid(f"must lie from {YEARS[0]} to {YEARS[-1]}", "query", field)
    return moment.replace(tzinfo=moment.tzinfo or zone).timestamp()
