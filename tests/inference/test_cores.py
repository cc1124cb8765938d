import threading
from concurrent.futures import ThreadPoolExecutor

from headcount.inference.cores import CoreSharing
from tests.rig.waiting import eventually


class Named:
    def __init__(self, name):
        self.encode = self.maps = lambda work: work() or name


def test_a_lone_frame_gets_all_cores_and_a_crowd_gets_one_each_for_a_while():
    now_s, held, release = 0, [], threading.Event()
    sharing = CoreSharing(Named("wide"), Named("narrow"), 2, lambda: now_s)
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(sharing.encode, lambda: held.append(1) or not release.wait())
        eventually(lambda: held)
        second = sharing.maps(list)
        release.set()
    assert (first.result(), second, sharing.encode(list)) == ("wide", "narrow", "narrow")
    now_s += 3
    assert sharing.encode(list) == "wide"
