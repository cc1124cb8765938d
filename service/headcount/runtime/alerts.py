"""Watches cameras and areas against their rules, and reports what fires and clears."""

import logging
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from headcount.analytics.alarm import Alarm
from headcount.results import FrameResult
from headcount.runtime.connection import Health
from headcount.settings.alerts import STATUS_ALERTS, Rule
from headcount.settings.camera import CameraSettings
from headcount.store.journal import Event

_log = logging.getLogger(__name__)

# A camera that reconnects at its first try raises no alert.
_STATUS_FOR_S = 3.0
_UNITS = {"count": "people", "density": "people a square metre", "dwell": "s of dwell"}
_ABOUT = ("name", "zone", "measure", "above")


class Key(NamedTuple):
    camera: str | None
    area: str | None
    alert: str


class Reading(NamedTuple):
    """How one alert stands now. `details` go into its event."""

    key: Key
    high: bool
    low: bool
    for_s: float
    text: str
    details: dict[str, object]


def of_rule(key: Key, rule: Rule, value: float | None, *, whole: bool = True) -> Reading:
    """A value that is not `whole` is a lower bound: it can fire an alert, and never clear one."""
    details: dict[str, object] = {"name": rule.name, "zone": rule.zone, "measure": rule.measure}
    details |= {"above": rule.above, "value": value}
    if value is None:
        return Reading(key, False, False, rule.for_s, "", details)
    place = f" in {rule.zone}" if rule.zone else ""
    text = f"{value:g} {_UNITS[rule.measure]}{place}, where the limit is {rule.above:g}"
    low = whole and value <= rule.clear_level
    return Reading(key, value > rule.above, low, rule.for_s, text, details)


def of_camera(
    camera: CameraSettings, health: Health, result: FrameResult | None
) -> Iterator[Reading]:
    for status in STATUS_ALERTS:
        high = health.status == status
        low = not high and health.status != "connecting"
        details: dict[str, object] = {"measure": "status", "error": health.error}
        text = health.error or health.status
        yield Reading(Key(camera.id, None, status), high, low, _STATUS_FOR_S, text, details)
    for rule in camera.alerts:
        yield of_rule(Key(camera.id, None, rule.id), rule, _measured(rule, result))


def _measured(rule: Rule, result: FrameResult | None) -> float | None:
    if not result or not rule.zone:
        return result["count"] if result else None
    zone = result["zones"].get(rule.zone)
    if not zone:
        return None
    values = {"count": zone["count"], "density": zone.get("density"), "dwell": zone["dwell_s"]}
    return values[rule.measure]


def standing(events: Iterable[Event]) -> dict[Key, Event | None]:
    """Give each alert's last event if it fired, and None if it cleared."""
    last = {Key(e["camera"], e["area"], e["alert"]): e for e in events if e["type"] == "alert"}
    return {key: event if event["state"] == "firing" else None for key, event in last.items()}


class Alerts:
    """`firing` has each alert that is watched: its event, or None. It is replaced, not changed."""

    def __init__(self, emit: Callable[..., Event], earlier: Iterable[Event]) -> None:
        """What fired in the `earlier` events, and did not clear, goes on firing."""
        self._emit = emit
        self.firing = standing(earlier)
        self._alarms = {key: Alarm(firing=bool(event)) for key, event in self.firing.items()}

    def check(self, readings: Iterable[Reading], now_s: float) -> None:
        """Take a reading of every alert that there is."""
        alarms, firing = {}, {}
        for key, high, low, for_s, text, details in readings:
            alarms[key], firing[key] = self._alarms.get(key) or Alarm(), self.firing.get(key)
            if alarms[key].update(high=high, low=low, for_s=for_s, now_s=now_s):
                firing[key] = self._report(key, alarms[key].firing, text, details)
        for key, event in self.firing.items():
            if event and key not in firing:
                about = {name: event[name] for name in _ABOUT if name in event}
                self._report(key, False, "it was deleted", about)
        self._alarms, self.firing = alarms, firing

    def _report(self, key: Key, fires: bool, text: str, details: dict[str, object]) -> Event | None:
        state, owner = "firing" if fires else "resolved", key.camera or key.area
        # Only ids go into the text, as chat services read mark-up in it.
        text = f"{owner}: alert {key.alert} is {state}: {text}"
        _log.log(logging.WARNING if fires else logging.INFO, "%s", text)
        event = self._emit("alert", **key._asdict(), state=state, **details, text=text)
        return event if fires else None
