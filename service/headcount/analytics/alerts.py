"""Reads cameras and areas against their rules, and tells which alerts fire and clear."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from headcount.analytics.alarm import Alarm
from headcount.analytics.area import AreaFigures
from headcount.analytics.passages import FLOW_S
from headcount.events import AlertKey, Event
from headcount.results import FrameResult
from headcount.settings.alerts import DEFAULT_SEVERITY, STATUS_ALERTS, Rule
from headcount.settings.area import AreaSettings
from headcount.settings.camera import CameraSettings
from headcount.settings.times import is_within
from headcount.status import CameraState

# A camera that reconnects at its first try raises no alert.
_STATUS_FOR_S = 3.0
_UNITS = {
    "count": "people",
    "density": "people a square metre",
    "dwell": "s of dwell",
    "wait": "s of expected wait",
    "flow": "people a minute",
}
_FIGURES = {"count": "count", "density": "density", "dwell": "dwell_s", "wait": "wait_s"}
_LIMIT = ("zone", "line", "direction", "measure", "above", "below")
_ABOUT = ("name", "severity", *_LIMIT)
# The faults of a picture in the dark. A camera that raises its gain shows static.
_UNLIT = ("black:", "noise:")
_OVERLOADED = "the machine drops frames for lack of time, so counts may be too low"


class Reading(NamedTuple):
    """How one alert stands now. `details` go into its event. By default, nothing is known.

    `within` tells that the value is not beyond the limit, though it may be short of clearing.
    """

    key: AlertKey
    high: bool = False
    low: bool = False
    for_s: float = 0.0
    text: str = ""
    details: Mapping[str, object] = {}
    within: bool = False


def of_rule(key: AlertKey, rule: Rule, value: float | None, *, whole: bool = True) -> Reading:
    """A value that is not `whole` is a lower bound, so it only ever shows that there are many."""
    if value is None:
        return Reading(key)
    place, kind = f" in {rule.zone}" if rule.zone else "", "minimum" if rule.below else "limit"
    if rule.line:
        place = f" going {rule.direction} at {rule.line}"
    text = f"{value:g} {_UNITS[rule.measure]}{place}, where the {kind} is {rule.limit:g}"
    if rule.below:
        fires, clears = whole and value < rule.limit, value >= rule.clear_level
        within = value >= rule.limit
    else:
        fires, clears = value > rule.limit, whole and value <= rule.clear_level
        within = whole and value <= rule.limit
    return Reading(key, fires, clears, rule.for_s, text, {**_about(rule), "value": value}, within)


def within_hours(
    readings: Iterable[Reading],
    rules: Sequence[Rule],
    now: datetime | None,
    *,
    is_open: bool = True,
) -> Iterator[Reading]:
    """Outside its hours, a rule's alert clears at once. `now` is in the owner's time zone."""
    resting = {rule.id: rule for rule in rules if not _holds(rule, now, is_open=is_open)}
    for reading in readings:
        if rule := resting.get(reading.key.alert):
            details = {**_about(rule), "value": None, **reading.details}
            yield Reading(reading.key, low=True, text="its hours are over", details=details)
        else:
            yield reading


def _holds(rule: Rule, now: datetime | None, *, is_open: bool) -> bool:
    if rule.when == ("closed" if is_open else "open"):
        return False
    if not rule.is_timed:
        return True
    if now and rule.timezone:
        now = now.astimezone(ZoneInfo(rule.timezone))
    return now is not None and is_within(now, rule.hours, rule.weekdays)


def _about(rule: Rule) -> dict[str, object]:
    return {name: getattr(rule, name) for name in _ABOUT}


def _limit(details: Mapping[str, object]) -> list[object]:
    return [details.get(name) for name in _LIMIT]


def of_camera(
    camera: CameraSettings, state: CameraState, *, is_open: bool = True
) -> Iterator[Reading]:
    """While its area is closed, a picture without light neither raises nor clears `degraded`."""

    def built_in(name: str, high: bool, low: bool, error: str | None) -> Reading:
        key = AlertKey(camera.id, None, name)
        details = {"severity": DEFAULT_SEVERITY, "measure": "status", "error": error}
        return Reading(key, high, low, _STATUS_FOR_S, error or state.status, details)

    is_unlit = not is_open and (state.error or "").startswith(_UNLIT)
    for status in STATUS_ALERTS:
        low = state.status not in (status, "connecting")
        yield built_in(status, state.status == status and not is_unlit, low, state.error)
    # Users could give a rule this id before the alert was built in.
    if all(rule.id != "overloaded" for rule in camera.alerts):
        high, low = state.overloaded, state.status == "online" and not state.overloaded
        yield built_in("overloaded", high, low, _OVERLOADED if high else None)
    yield from of_result(camera.id, camera.alerts, state.result)


def of_result(camera: str, rules: Iterable[Rule], result: FrameResult | None) -> Iterator[Reading]:
    for rule in rules:
        figures: Mapping[str, Any] = result or {}
        if result and rule.line:
            figures = result["lines"].get(rule.line) or {}
        elif result and rule.zone:
            figures = result["zones"].get(rule.zone) or {}
        yield _of_figures(AlertKey(camera, None, rule.id), rule, figures, whole=True)


def of_area(area: AreaSettings, figures: AreaFigures) -> Iterator[Reading]:
    for rule in area.alerts:
        key = AlertKey(None, area.id, rule.id)
        reading = _of_figures(key, rule, vars(figures), whole=not figures.missing)
        yield reading._replace(details={**reading.details, "missing": figures.missing})


def _of_figures(key: AlertKey, rule: Rule, figures: Mapping[str, Any], *, whole: bool) -> Reading:
    if rule.direction:
        flow = figures.get("flow", {})
        return of_rule(key, rule, flow.get(rule.direction), whole=flow.get("span_s") == FLOW_S)
    value = figures.get(_FIGURES[rule.measure])
    if value is None and rule.measure == "wait":
        # Until someone has left a queue, it is only known to take at least as long as they stand.
        return of_rule(key, rule, figures.get("dwell_s"), whole=False)
    return of_rule(key, rule, value, whole=whole)


class Alerts:
    """`firing` has each alert that is watched: its event, or None. It is replaced, not changed."""

    def __init__(self, emit: Callable[..., Event], firing: Mapping[AlertKey, Event | None]) -> None:
        self._emit, self.firing = emit, firing
        self._alarms = {key: Alarm(event and _limit(event)) for key, event in firing.items()}

    def check(self, readings: Iterable[Reading], now_s: float) -> None:
        """Take a reading of every alert that there is."""
        alarms, firing = {}, {}
        for key, high, low, for_s, text, details, within in readings:
            alarm = alarms[key] = self._alarms.get(key) or Alarm()
            firing[key] = self.firing.get(key)
            if alarm.update(_limit(details), for_s, now_s, high=high, low=low, within=within):
                firing[key] = self._report(key, alarm.firing, text, details)
        for key, event in self.firing.items():
            if event and key not in firing:
                about = {name: event[name] for name in _ABOUT if name in event}
                self._report(key, False, "it was deleted", about)
        self._alarms, self.firing = alarms, firing

    def _report(
        self, key: AlertKey, fires: bool, text: str, details: Mapping[str, object]
    ) -> Event | None:
        state, owner = "firing" if fires else "resolved", key.camera or key.area
        # Only ids go into the text, as chat services read mark-up in it.
        text = f"{owner}: alert {key.alert} is {state}: {text}"
        event = self._emit("alert", **key._asdict(), state=state, **details, text=text)
        return event if fires else None
