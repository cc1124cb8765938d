"""The galleries of the groups that cameras name."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from headcount.results import timestamp
from headcount.runtime.errors import UnknownError
from headcount.status import CameraEntry, CameraState
from headcount.tracking.gallery import Gallery, GalleryRules

NO_GROUP = "no camera is in a group with this id"


@dataclass(frozen=True)
class GroupFigures:
    """`visitors` counts different people since `since`; `remembered`, those in the gallery now."""

    id: str
    cameras: list[str]
    visitors: int
    since: str | None
    remembered: int


def group_figures(cameras: Sequence[CameraEntry]) -> list[GroupFigures]:
    members = defaultdict(list)
    for camera in cameras:
        if camera.settings.group:
            members[camera.settings.group].append(camera)
    figures = []
    for group, its in sorted(members.items()):
        state = next((each.state for each in its if each.state.since), CameraState())
        names = [each.settings.id for each in its]
        figures.append(GroupFigures(group, names, state.visitors, state.since, state.remembered))
    return figures


class Groups:
    def __init__(self, person_ids: Callable[[str], Iterator[int]], rules: GalleryRules) -> None:
        self._person_ids, self._rules = person_ids, rules
        # Replaced, never changed in place, so that reading needs no lock.
        self.galleries: dict[str, Gallery] = {}
        self._changing = threading.Lock()

    def gallery(self, group: str | None) -> Gallery | None:
        """Give a group's gallery, and open it if it is the first camera that asks."""
        if group is None:
            return None
        with self._changing:
            if group not in self.galleries:
                ids = self._person_ids(group)
                gallery = Gallery(group, ids, self._rules, timestamp(time.time()))
                self.galleries = self.galleries | {group: gallery}
            return self.galleries[group]

    def keep(self, groups: Collection[str | None]) -> None:
        """Drop the galleries of all other groups."""
        with self._changing:
            self.galleries = {name: each for name, each in self.galleries.items() if name in groups}

    def erase(self, group: str) -> None:
        if (gallery := self.galleries.get(group)) is None:
            raise UnknownError(NO_GROUP)
        gallery.erase(timestamp(time.time()))

    def expire(self) -> None:
        for gallery in self.galleries.values():
            gallery.expire(time.time())
