"""How long history and pictures are kept. It is stored, and changes only when it is given."""

import math
from collections.abc import Mapping
from typing import NamedTuple, Self

from headcount.history.periods import DAY_S, HOUR_S, MINUTE_S, QUARTER_S
from headcount.history.rows import Deletion, HistoryRows
from headcount.settings.server import DETAIL_DAYS, HISTORY_DAYS, PICTURES_DAYS

DEFAULT_DAYS = {
    "history_days": HISTORY_DAYS,
    "detail_days": DETAIL_DAYS,
    "pictures_days": PICTURES_DAYS,
}
# The note of when the store began to keep its retention.
_SINCE = "retention_since_s"


class Limit(NamedTuple):
    """What came after `since_s` is kept for so many days, and what came before it for good."""

    days: float
    since_s: float = -math.inf


class Retention(NamedTuple):
    history: Limit
    detail: Limit
    pictures: Limit

    @classmethod
    def of(cls, notes: Mapping[str, float]) -> Self:
        """A default spares what is older than the notes, as its retention is not known."""
        limits = []
        for name, usual_days in DEFAULT_DAYS.items():
            if name not in notes:
                limits.append(Limit(usual_days, notes[_SINCE]))
            else:
                # A damaged note spares everything.
                limits.append(
                    Limit(notes[name]) if notes[name] > 0 else Limit(usual_days, math.inf)
                )
        return cls(*limits)

    def deletions(self, now_s: float) -> list[Deletion]:
        history, detail = ((limit.since_s, now_s - limit.days * DAY_S) for limit in self[:2])
        deletions = [Deletion(QUARTER_S, *history), Deletion(HOUR_S, *history)]
        for span in (history, detail):
            deletions += Deletion(MINUTE_S, *span), Deletion("heat", *span)
            deletions.append(Deletion("crossings", *span))
        return [each for each in deletions if each.after_s < each.until_s]


def store_retention(
    rows: HistoryRows, given_days: Mapping[str, float], now_s: float, *, replace: bool
) -> Retention:
    """Note the days that were given, or only those that the store lacks. Give what then holds."""
    notes = rows.notes()
    lacking = {name for name in (_SINCE, *given_days) if not notes.get(name, 0) > 0}
    changed = {
        name: number
        for name, number in {_SINCE: now_s, **given_days}.items()
        if name in lacking or (replace and name in given_days and number != notes[name])
    }
    if changed:
        rows.note(changed)
    return Retention.of({**notes, **changed})


def copy_retention(source: HistoryRows, target: HistoryRows, now_s: float) -> None:
    """Prepare a store to take in another's history. None of its own goes earlier for that."""
    theirs, ours, is_empty = source.notes(), target.notes(), not target.series()
    given = {
        name: theirs[name]
        for name, usual_days in DEFAULT_DAYS.items()
        if name not in ours and theirs.get(name, 0) > (0 if is_empty else usual_days)
    }
    target.note({_SINCE: max(ours.get(_SINCE, 0), theirs.get(_SINCE, now_s)), **given})
