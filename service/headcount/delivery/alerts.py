"""The stored alerts that a destination has still to hear of, as one message."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from zoneinfo import ZoneInfo

from headcount.delivery.destination import Message
from headcount.delivery.outbox import Due
from headcount.events import Event
from headcount.outputs.sink import Term
from headcount.results import timestamp
from headcount.runtime.registry import Registry
from headcount.settings.area import AreaSettings
from headcount.settings.camera import CameraSettings
from headcount.settings.destinations import DestinationSettings

_STALE_S = 7 * 86_400
_MOST_LINES = 20
_Owner = CameraSettings | AreaSettings


def due_alerts(
    destination: DestinationSettings, registry: Registry, term: Term, stored: Mapping[str, str]
) -> Iterator[Due]:
    """A new destination hears only of new alerts."""
    store, name = term.store, f"alerts:{destination.id}"
    if not (cursor := stored.get(name, "")).isdecimal():
        yield Due({name: (cursor := str(term.first_event - 1))})
    if not (events := store.events.recent(int(cursor))):
        return
    cameras, areas, found = store.catalogue.cameras(), store.catalogue.areas(), []
    oldest = timestamp(registry.clock.wall_s() - _STALE_S)
    for event in events:
        if event["type"] == "alert" and event["time"] > oldest:
            owner = cameras.get(event["camera"]) or areas.get(event["area"])
            if owner and _concerns(destination, event, owner.settings):
                found.append((event, owner.settings))
    yield Due({name: str(events[-1]["id"])}, _message(found, registry.timezone) if found else None)


def _concerns(destination: DestinationSettings, event: Event, owner: _Owner) -> bool:
    if event.get("measure") == "status":
        return destination.builtin_alerts
    return any(rule.id == event["alert"] and destination.id in rule.notify for rule in owner.alerts)


def _message(alerts: list[tuple[Event, _Owner]], timezone: str) -> Message:
    """The newest comes first, as it tells how things stand."""
    subject, earlier = _headline(*alerts[-1]), len(alerts) - 1
    lines = [_line(*each, timezone) for each in alerts[::-1][:_MOST_LINES]]
    if len(alerts) > _MOST_LINES:
        lines.append(f"The console's page Events has {len(alerts) - _MOST_LINES} earlier ones.")
    return Message(
        f"{subject}, and {earlier} earlier" if earlier else subject,
        lines,
        is_alarm=any(event["state"] == "firing" for event, _ in alerts),
    )


def _headline(event: Event, owner: _Owner) -> str:
    place, fires = owner.name or owner.id, event["state"] == "firing"
    if event.get("measure") == "status":
        return f"{place} is {'' if fires else 'no longer '}{event['alert']}"
    severity = " (critical)" if fires and event.get("severity") == "critical" else ""
    return f"{place}: {event.get('name') or event['alert']} is {event['state']}{severity}"


def _line(event: Event, owner: _Owner, timezone: str) -> str:
    cause = event["text"].partition(f" is {event['state']}: ")[2]
    if isinstance(owner, AreaSettings):
        timezone = owner.timezone or timezone
    elif zone := next((each for each in owner.zones if each.id == event.get("zone")), None):
        cause = cause.replace(f" in {zone.id},", f" in {zone.name or zone.id},")
    elif line := next((each for each in owner.lines if each.id == event.get("line")), None):
        cause = cause.replace(f" at {line.id},", f" at {line.name or line.id},")
    moment = datetime.fromisoformat(event["time"]).astimezone(ZoneInfo(timezone))
    return f"{moment:%Y-%m-%d %H:%M %Z}, {_headline(event, owner)}: {cause}"
