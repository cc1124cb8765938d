"""Routes that give the alerts that fire and recent events, and acknowledge alerts."""

import math
from collections.abc import Iterable
from operator import itemgetter
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field

from headcount.api.dependencies import TheRegistry, TheSettings
from headcount.api.patching import invalid
from headcount.api.roles import TheCaller, needs
from headcount.api.span import Span, epoch_s
from headcount.events import Acknowledgement, Event
from headcount.results import timestamp
from headcount.runtime.errors import ConflictError, UnknownError
from headcount.settings.fields import Strict
from headcount.store.protocols import Store

router = APIRouter(prefix="/v1", tags=["alerts"])

_FILTERS = "type", "camera", "area"


class AlertList(BaseModel):
    items: list[dict[str, Any]]


class EventPage(AlertList):
    """Pass `next` as `after` for newer events, and `previous` as `before` for older ones."""

    next: int
    previous: int | None


class EventsQuery(Span):
    model_config = ConfigDict(extra="ignore")

    after: Annotated[int | None, Field(ge=0, description="The `next` of the last reply")] = None
    before: Annotated[int | None, Field(ge=1, description="Its `previous`")] = None
    order: Annotated[Literal["asc", "desc"], Field(description="`desc` is newest first")] = "asc"
    type: Literal["alert", "status", "loss", "teaching"] | None = None
    camera: str | None = None
    area: str | None = None
    limit: Annotated[int, Field(ge=1, le=1000)] = 100

    def chosen(self, events: list[Event], zone: ZoneInfo) -> list[Event]:
        # Timestamps are all in UTC and of one length, so they compare as text.
        earliest = timestamp(epoch_s(self.first, zone, "from")) if self.first else ""
        end = timestamp(epoch_s(self.to, zone, "to")) if self.to else None
        if end and earliest >= end:
            raise invalid("must be before `to`", "query", "from")
        wanted = {name: given for name in _FILTERS if (given := getattr(self, name))}.items()
        found = (e for e in events if e["id"] < (self.before or math.inf) and wanted <= e.items())
        return [e for e in found if earliest <= e["time"] and (not end or e["time"] < end)]


class Acknowledging(Strict):
    note: Annotated[str, Field(max_length=1000, description="What is being done about it")] = ""


def _with_acknowledgements(events: Iterable[Event], store: Store) -> list[Event]:
    events = list(events)
    found = store.acknowledgements.of([e["id"] for e in events if e.get("state") == "firing"])
    return [e | {"acknowledged": found[e["id"]]} if e["id"] in found else e for e in events]


@router.get("/alerts")
@needs("figures")
def firing_alerts(registry: TheRegistry) -> AlertList:
    """The event with which each alert that fires now began, oldest first."""
    firing = filter(None, registry.store.events.alerts().values())
    return AlertList(
        items=_with_acknowledgements(sorted(firing, key=itemgetter("id")), registry.store)
    )


@router.get("/events")
@needs("figures")
def recent_events(
    registry: TheRegistry, service: TheSettings, query: Annotated[EventsQuery, Query()]
) -> EventPage:
    """Alerts and changes of status, oldest first. Without `after` or `from`, the newest."""
    log, limit = registry.store.events, query.limit
    newest, events = log.next_id() - 1, log.recent(query.after or 0)
    newest = events[-1]["id"] if events else newest
    found = query.chosen(events, ZoneInfo(query.timezone or service.timezone))
    forwards = query.order == "asc" and (query.after is not None or query.first)
    items, more = found[:limit] if forwards else found[-limit:], len(found) > limit
    if items and (query.before or (forwards and more)):
        newest = items[-1]["id"]
    previous = items[0]["id"] if more and not forwards else None
    items = items if query.order == "asc" else items[::-1]
    return EventPage(
        items=_with_acknowledgements(items, registry.store), next=newest, previous=previous
    )


@router.get("/events/{event_id}")
@needs("figures")
def get_event(event_id: int, registry: TheRegistry) -> Event:
    """One of the recent events, or that of an alert which still fires."""
    log = registry.store.events
    for event in (*log.recent(event_id - 1)[:1], *log.alerts().values()):
        if event and event["id"] == event_id:
            return _with_acknowledgements([event], registry.store)[0]
    raise UnknownError("there is no event with this id; only the recent ones are kept")


@router.post(
    "/events/{event_id}/acknowledge",
    responses={409: {"description": "It is no alert's firing, or was acknowledged already"}},
)
@needs("operator")
def acknowledge(
    event_id: int, registry: TheRegistry, caller: TheCaller, body: Acknowledging | None = None
) -> Event:
    """Say that you have seen an alert, also after it has cleared. It goes on firing."""
    event, store = get_event(event_id, registry), registry.store
    if event.get("state") != "firing":
        raise ConflictError("only the event with which an alert fired can be acknowledged")
    now, note = timestamp(registry.clock.wall_s()), body.note.strip() if body else ""
    # The event itself may not have been written yet.
    store.flush()
    store.acknowledgements.add(event_id, Acknowledgement(by=caller.name, time=now, note=note))
    first = store.acknowledgements.of([event_id]).get(event_id)
    if first and (first["by"], first["note"]) != (caller.name, note):
        raise ConflictError(f"{first['by']} has acknowledged this alert already")
    return event | {"acknowledged": first}
