"""The people whom a group of cameras has seen lately. It lives in memory alone."""

import threading
from collections import OrderedDict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from headcount.results import Visitors
from headcount.settings.camera import GALLERY_LIKENESS, GALLERY_MINUTES
from headcount.tracking.appearance import Appearance, Vector

MAX_PEOPLE = 10_000
# One crop is too noisy to tell a newcomer from someone known.
_SAMPLES_TO_IDENTIFY = 2


@dataclass(frozen=True)
class GalleryRules:
    """Someone unseen for `lifetime_s` is forgotten. A match needs a cosine of `similarity`."""

    lifetime_s: float = 60 * GALLERY_MINUTES
    similarity: float = GALLERY_LIKENESS


class Gallery:
    """Several cameras may use it at once."""

    def __init__(
        self, group: str, ids: Iterator[int], rules: GalleryRules, since: str | None
    ) -> None:
        self._group, self._ids, self._rules = group, ids, rules
        self._lock = threading.Lock()
        self.erase(since)

    def __len__(self) -> int:
        return len(self._people)

    def visitors(self) -> Visitors:
        with self._lock:
            return {"group": self._group, "count": self._count, "since": self._since}

    def erase(self, since: str | None) -> None:
        """Forget everyone, and count from 0."""
        with self._lock:
            # From the longest unseen.
            self._people: OrderedDict[int, Appearance] = OrderedDict()
            self._count, self._since = 0, since

    def expire(self, now_s: float) -> None:
        with self._lock:
            self._expire(now_s)

    def identify(self, vector: Vector, others: Collection[int], now_s: float) -> int:
        """Give the person who looks so, or a new one. It is none of the `others`."""
        with self._lock:
            self._expire(now_s)
            known = [person for person in self._people if person not in others]
            if known:
                cosines = np.array([self._people[person].vector for person in known]) @ vector
                if cosines.max() >= self._rules.similarity:
                    return self._note(known[cosines.argmax()], vector, now_s)
            self._count += 1
            if len(self._people) >= MAX_PEOPLE:
                self._people.popitem(last=False)
            return self._note(next(self._ids), vector, now_s)

    def renew(self, person: int, vector: Vector | None, now_s: float) -> bool:
        """Note that a person is in view, maybe with a new vector. False if they were forgotten."""
        with self._lock:
            return person in self._people and bool(self._note(person, vector, now_s))

    def _note(self, person: int, vector: Vector | None, now_s: float) -> int:
        known = self._people.pop(person, None)
        if vector is not None:
            known = known.joined(vector, now_s) if known else Appearance(vector, 1, now_s)
        assert known
        self._people[person] = known._replace(taken_s=now_s)
        return person

    def _expire(self, now_s: float) -> None:
        people = self._people
        while people and now_s - next(iter(people.values())).taken_s > self._rules.lifetime_s:
            people.popitem(last=False)


class Persons:
    """Who one camera's tracks are."""

    def __init__(self, gallery: Gallery) -> None:
        self.gallery = gallery
        self._of_track: dict[int, int] = {}

    def update(
        self,
        tracks: Sequence[int | None],
        appearances: Mapping[int, Appearance],
        pts_s: float,
        now_s: float,
    ) -> list[int | None]:
        """Give each track's person, or None while that is unknown. `now_s` is the group's time."""
        persons = self._of_track = {t: p for t, p in self._of_track.items() if t in appearances}
        present = {track: appearances[track] for track in tracks if track and track in appearances}
        fresh = {track: each.vector for track, each in present.items() if each.taken_s == pts_s}
        in_view: dict[int, int] = {}
        for track in present.keys() & persons.keys():
            person = persons[track]
            if person in in_view or not self.gallery.renew(person, fresh.get(track), now_s):
                del persons[track]
            else:
                in_view[person] = track
        # Only fresh embeddings ask, so the frame's budget of crops also bounds the searches.
        for track, vector in fresh.items():
            if track not in persons and present[track].samples >= _SAMPLES_TO_IDENTIFY:
                persons[track] = self.gallery.identify(vector, in_view, now_s)
                in_view[persons[track]] = track
        return [persons.get(track) if track else None for track in tracks]
