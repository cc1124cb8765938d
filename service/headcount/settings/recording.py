"""When a recording was made, and at what rate."""

from datetime import datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

from pydantic import field_validator

from headcount.settings.fields import Number, Strict, TimeZone
from headcount.settings.machine_zone import machine_zone

YEARS = range(2000, 2200)
_QUARTER = timedelta(minutes=15)


class Timing(Strict):
    """`timezone` is that of times which have no offset of their own, and of hours and days."""

    source_fps: Number | None = None
    start: datetime | None = None
    timezone: TimeZone | None = None

    @field_validator("source_fps")
    @classmethod
    def _is_a_rate(cls, rate: float | None) -> float | None:
        if rate is not None and rate <= 0:
            raise ValueError("must be a number above 0")
        return rate

    @field_validator("start", mode="before")
    @classmethod
    def _is_iso(cls, start: object) -> object:
        """Pydantic alone would take 20260105 for seconds since the epoch."""
        try:
            return datetime.fromisoformat(start.strip().upper()) if type(start) is str else start
        except ValueError:
            raise ValueError("must be a date and time such as 2026-01-05T09:30:00+01:00") from None

    @field_validator("start")
    @classmethod
    def _is_plausible(cls, start: datetime | None) -> datetime | None:
        if start and start.year not in YEARS:
            raise ValueError(f"must lie from {YEARS[0]} to {YEARS[-1]}")
        if start and (start.utcoffset() or timedelta()) % _QUARTER:
            raise ValueError("its offset must be whole quarters of an hour")
        return start

    @property
    def zone(self) -> tzinfo:
        if self.timezone:
            return ZoneInfo(self.timezone)
        return (self.start.tzinfo if self.start else None) or ZoneInfo(machine_zone())

    @property
    def start_s(self) -> float | None:
        if not self.start:
            return None
        return self.start.replace(tzinfo=self.start.tzinfo or self.zone).timestamp()
