"""Routes that give the alerts that fire, and recent events."""

from datetime import datetime
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from fastapi import APIRouter, Query
from pydantic import BaseModel

from headcount.api.dependencies import TheRegistry, TheSettings
from headcount.api.patching import invalid
from headcount.api.span import epoch_s
from headcount.results import timestamp
from headcount.settings.fields import TimeZone

router = APIRouter(prefix="/v1", tags=["alerts"])


class AlertList(BaseModel):
    items: list[dict[str, Any]]


class EventPage(AlertList):
    """Pass `next` as `after` next time."""

    next: int


@router.get("/alerts")
def firing_alerts(registry: TheRegistry) -> AlertList:
    """The event with which each alert that fires now began, oldest first."""
    firing = filter(None, registry.store.events.alerts().values())
    return AlertList(items=sorted(firing, key=lambda event: event["id"]))


@router.get("/events")
def recent_events(
    registry: TheRegistry,
    service: TheSettings,
    after: Annotated[int | None, Query(ge=0, description="The `next` of the last reply")] = None,
    kind: Annotated[Literal["alert", "status", "loss"] | None, Query(alias="type")] = None,
    camera: str | None = None,
    area: str | None = None,
    first: Annotated[datetime | None, Query(alias="from", description="At or after this")] = None,
    to: Annotated[datetime | None, Query(description="Before this")] = None,
    timezone: Annotated[TimeZone | None, Query(description="Of times with no offset")] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> EventPage:
    """Alerts and changes of status, oldest first. Without `after` or `from`, the newest."""
    zone = ZoneInfo(timezone or service.timezone)
    # Timestamps are all in UTC and of one length, so they compare as text.
    earliest = timestamp(epoch_s(first, zone, "from")) if first else ""
    end = timestamp(epoch_s(to, zone, "to")) if to else None
    if end and earliest >= end:
        raise invalid("must be before `to`", "query", "from")
    events = registry.store.events.recent()
    wanted = {k: v for k, v in (("type", kind), ("camera", camera), ("area", area)) if v}
    found = [e for e in events if e["id"] > (after or 0) and wanted.items() <= e.items()]
    found = [e for e in found if earliest <= e["time"] and (not end or e["time"] < end)]
    if (after is not None or first) and len(found) > limit:
        return EventPage(items=found[:limit], next=found[limit - 1]["id"])
    return EventPage(items=found[-limit:], next=events[-1]["id"] if events else 0)
