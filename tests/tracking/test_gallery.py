import itertools

import numpy as np
import pytest

from headcount.tracking import gallery as module
from headcount.tracking.appearance import Appearance
from headcount.tracking.gallery import Gallery, GalleryRules, Persons

ANN, BEN, CYD = np.eye(3, dtype=np.float32)


@pytest.fixture
def gallery():
    return Gallery("hall", itertools.count(1), GalleryRules(lifetime_s=60), None)


def see(camera, now_s, samples=2, **vectors):
    """The keywords are t1, t2 and so on, for the tracks in view."""
    looks = {int(name[1:]): Appearance(vector, samples, now_s) for name, vector in vectors.items()}
    return camera.update(list(looks), looks, now_s, now_s)


def test_a_person_is_the_same_in_another_camera_and_counts_once(gallery):
    door, till = Persons(gallery), Persons(gallery)
    assert see(door, 0, samples=1, t1=ANN) == [None]
    assert see(door, 1, t1=ANN, t2=BEN) == [1, 2]
    assert see(till, 30, t1=CYD, t2=ANN) == [3, 1]
    assert gallery.visitors()["count"] == 3


def test_two_in_one_picture_are_two_people_however_alike(gallery):
    assert see(Persons(gallery), 0, t1=ANN, t2=ANN) == [1, 2]


def test_only_those_out_of_view_expire(gallery):
    door = Persons(gallery)
    see(door, 0, t1=ANN, t2=BEN)
    see(door, 50, t1=ANN)
    gallery.expire(100)
    assert len(gallery) == 1
    assert see(door, 100, t1=ANN, t3=BEN) == [1, 3]


def test_erasing_forgets_everyone_and_repeats_no_id(gallery):
    door = Persons(gallery)
    see(door, 0, t1=ANN, t2=BEN)
    gallery.erase("noon")
    assert (len(gallery), gallery.visitors()) == (0, {"group": "hall", "count": 0, "since": "noon"})
    assert see(door, 1, t1=ANN) == [3]


def test_a_full_gallery_drops_the_longest_unseen(gallery, monkeypatch):
    monkeypatch.setattr(module, "MAX_PEOPLE", 2)
    found = [gallery.identify(each, (), 0) for each in (ANN, BEN, ANN, CYD, ANN, BEN)]
    assert (found, len(gallery)) == ([1, 2, 1, 3, 1, 4], 2)
