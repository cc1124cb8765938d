"""Checks a recording's results against a camera's rules, by the recording's own time."""

import itertools
from collections.abc import Sequence
from datetime import datetime, tzinfo

from headcount.analytics.alerts import Alerts, of_result, within_hours
from headcount.events import Event, new_event
from headcount.results import FrameResult
from headcount.settings.alerts import Rule


class RecordedAlerts:
    def __init__(self, name: str, rules: Sequence[Rule], zone: tzinfo) -> None:
        self._name, self._rules, self._ids = name, rules, itertools.count(1)
        self._alerts, self._zone = Alerts(self._emit, {}), zone
        self._events: list[Event] = []

    def check(self, result: FrameResult) -> list[Event]:
        """Give the events of the alerts that fire or clear with this result."""
        self._events = []
        now = (
            datetime.fromisoformat(time).astimezone(self._zone)
            if (time := result["time"])
            else None
        )
        readings = within_hours(of_result(self._name, self._rules, result), self._rules, now)
        self._alerts.check(readings, result["pts"])
        return [event | {"time": result["time"], "pts": result["pts"]} for event in self._events]

    def note_gap(self) -> None:
        """Nothing is known of a gap, so no cause lasts through it."""
        self._alerts.check(of_result(self._name, self._rules, None), 0)

    def _emit(self, kind: str, **details: object) -> Event:
        self._events.append(new_event(next(self._ids), kind, 0, **details))
        return self._events[-1]
