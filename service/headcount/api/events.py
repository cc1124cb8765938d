"""Routes that give the alerts that fire, and recent events."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel

from headcount.api.dependencies import TheRegistry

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
    after: Annotated[int | None, Query(ge=0, description="Without it, the newest")] = None,
    kind: Annotated[Literal["alert", "status", "loss"] | None, Query(alias="type")] = None,
    camera: str | None = None,
    area: str | None = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> EventPage:
    """Alerts and changes of status, oldest first."""
    events = registry.store.events.recent()
    wanted = {k: v for k, v in (("type", kind), ("camera", camera), ("area", area)) if v}
    found = [e for e in events if e["id"] > (after or 0) and wanted.items() <= e.items()]
    if after is not None and len(found) > limit:
        return EventPage(items=found[:limit], next=found[limit - 1]["id"])
    return EventPage(items=found[-limit:], next=events[-1]["id"] if events else 0)
