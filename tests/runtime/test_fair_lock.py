import threading

from headcount.runtime.fair_lock import FairLock
from tests.rig.waiting import eventually


def test_a_waiting_thread_goes_before_the_one_that_lets_go():
    lock, turns = FairLock(), []

    def take_turn(name):
        with lock:
            turns.append(name)

    waiting = threading.Thread(target=take_turn, args=("waiting",))
    with lock:
        waiting.start()
        eventually(lock._next.locked)
        assert turns == []
    take_turn("busy")
    waiting.join()
    assert turns == ["waiting", "busy"]
