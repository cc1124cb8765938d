"""How many cores this process may keep busy. Libraries often count the machine's instead."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path


def usable_cores() -> int:
    """Give the cores of the affinity mask, or fewer if a container's CPU limit allows fewer."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return math.ceil(min(cores or 1, quota_cores(Path("/"))))


@cache
def quota_cores(root: Path) -> float:
    """Give the tightest CPU quota of this process's cgroup and of those above it, or infinity."""
    quotas = [math.inf]
    for group in _cgroups(root):
        # Version 2 of cgroups writes `max` for no limit, and version 1 writes -1.
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            with suppress(OSError, ValueError):
                quota_us, period_us = " ".join((group / name).read_text() for name in names).split()
                quotas.append(int(quota_us) / int(period_us))
    return min(quota for quota in quotas if quota > 0)


def _cgroups(root: Path) -> Iterator[Path]:
    memberships = root / "proc/self/cgroup"
    for line in memberships.read_text().splitlines() if memberships.exists() else []:
        _, controllers, path = line.split(":", 2)
        if not controllers or "cpu" in controllers.split(","):
            # A container may know its group by the host's path, yet have it mounted at the top.
            own = Path(path.lstrip("/"))
            yield from (root / "sys/fs/cgroup" / controllers / each for each in (own, *own.parents))
