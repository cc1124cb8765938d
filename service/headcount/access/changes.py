"""The list of who changed what and when, and who looked at stored pictures."""

import json
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from pydantic import BaseModel, Field

from headcount.access.roles import Caller, CallerKind
from headcount.results import timestamp
from headcount.settings.addresses import MASK
from headcount.store.damage import DamagedRecords
from headcount.store.protocols import AccessRecords, StoreError

_log = logging.getLogger(__name__)

_MAX_FIELDS, _MAX_CHARACTERS = 100, 300
_READ_AT_ONCE = 500
# A camera shows its user name, but a fleet stores that only encrypted.
_LOGIN = "username", "password"


class Difference(BaseModel):
    field: str = Field(description="Such as `fps`, or `alerts.crowd.above` within a list")
    old: Any = None
    new: Any = None


class Change(BaseModel):
    id: int = 0
    time: str
    who: str
    kind: CallerKind = Field(description="Of `who`")
    action: str = Field(
        description="`added`, `changed`, `deleted`, `looked`, or a route's own, such as `reset`"
    )
    subject: str = Field(description="Its path after `/v1/`")
    fields: list[Difference]


class ChangeLog:
    def __init__(
        self, records: AccessRecords, damaged: DamagedRecords, wall_s: Callable[[], float]
    ) -> None:
        self._records, self._damaged, self._wall_s = records, damaged, wall_s

    def add(
        self, caller: Caller, action: str, subject: str, fields: Sequence[Difference] = ()
    ) -> bool:
        """The change has been made, so a store that fails leaves it to the log. Tell which."""
        if (more := len(fields) - _MAX_FIELDS) > 0:
            fields = [*fields[:_MAX_FIELDS], Difference(field=f"and {more} more")]
        change = Change(
            time=timestamp(self._wall_s()),
            who=caller.name,
            kind=caller.kind,
            action=action,
            subject=subject[:_MAX_CHARACTERS],
            fields=list(fields),
        )
        record = json.dumps(change.model_dump(exclude={"id"}), separators=(",", ":"))
        try:
            self._records.add_changes([record])
        except StoreError as error:
            _log.error("the list of changes lacks %s: %s", record, error)
            return False
        return True

    def newest_first(self, before: int | None = None) -> Iterator[Change]:
        while rows := self._records.changes(before, _READ_AT_ONCE):
            for before, record in rows:
                with self._damaged.skipping(f"the change {before}"):
                    yield Change.model_validate(json.loads(record) | {"id": before})


def differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[Difference]:
    """Compare JSON objects. The items of a list are told apart by their `id`, if they have one."""
    before, after = dict(_leaves(old)), dict(_leaves(new))
    return [
        Difference(field=name[:_MAX_CHARACTERS], old=_kept(name, was), new=_kept(name, now))
        for name in before | after
        if (was := before.get(name)) != (now := after.get(name))
    ]


def _leaves(value: Any, place: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, list) and all(isinstance(each, dict) and "id" in each for each in value):
        value = {each["id"]: each for each in value}
    if not isinstance(value, Mapping):
        yield place, value
        return
    for name, inner in value.items():
        yield from _leaves(inner, f"{place}.{name}" if place else name)


def _kept(name: str, value: Any) -> Any:
    if name in _LOGIN and value is not None:
        return MASK
    text = value if isinstance(value, str) else json.dumps(value)
    return value if len(text) <= _MAX_CHARACTERS else f"{text[:_MAX_CHARACTERS]}…"
