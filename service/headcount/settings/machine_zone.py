"""The name of the machine's time zone."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo, available_timezones

_WEEK_S = 7 * 86_400


def machine_zone() -> str:
    """Give a zone whose clock agrees with the machine's for a year each way, or else UTC.

    A name alone is not believed: in a container, /etc/localtime is often the host's file under
    the name of UTC.
    """
    now_s = int(time.time())
    moments = range(now_s - 52 * _WEEK_S, now_s + 52 * _WEEK_S, _WEEK_S)
    clock = [(moment, time.localtime(moment)[:5]) for moment in moments]
    for name in _candidates():
        with suppress(LookupError, ValueError, OSError):
            zone = ZoneInfo(name)
            if all(datetime.fromtimestamp(s, zone).timetuple()[:5] == shown for s, shown in clock):
                return "UTC" if name == "Etc/UTC" else name
    return "UTC"


def _candidates() -> Iterator[str]:
    named = os.environ.get("TZ", "").removeprefix(":") or "/etc/localtime"
    path = str(Path(named).resolve()) if named.startswith("/") else named
    yield path.rpartition("zoneinfo/")[2].removeprefix("posix/")
    yield "UTC"
    yield from sorted(available_timezones())
