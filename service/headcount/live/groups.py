"""The galleries of the groups that cameras name."""

import threading
import time
from collections.abc import Collection

from headcount.results import timestamp
from headcount.store.counter import DurableCounter
from headcount.store.database import Database
from headcount.tracking.gallery import Gallery, GalleryRules


class Groups:
    def __init__(self, database: Database, rules: GalleryRules) -> None:
        self._database, self._rules = database, rules
        # Replaced, never changed in place, so that reading needs no lock.
        self.galleries: dict[str, Gallery] = {}
        self._changing = threading.Lock()

    def gallery(self, group: str | None) -> Gallery | None:
        """Give a group's gallery, and open it if it is the first camera that asks."""
        if group is None:
            return None
        with self._changing:
            if group not in self.galleries:
                # No camera's id has a colon.
                ids = DurableCounter(self._database, f"group:{group}", "person", 1)
                gallery = Gallery(group, ids, self._rules, timestamp(time.time()))
                self.galleries = self.galleries | {group: gallery}
            return self.galleries[group]

    def keep(self, groups: Collection[str | None]) -> None:
        """Drop the galleries of all other groups."""
        with self._changing:
            self.galleries = {name: each for name, each in self.galleries.items() if name in groups}

    def expire(self) -> None:
        for gallery in self.galleries.values():
            gallery.expire(time.time())
