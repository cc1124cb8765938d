"""Waits for things that other processes do."""

import time


def eventually(probe, timeout_s=30.0):
    """Give the first truthy value of `probe`, or fail."""
    started_s = time.monotonic()
    while not (value := probe()):
        waited_s = time.monotonic() - started_s
        assert waited_s < timeout_s, f"still {value!r} after {timeout_s} s"
        # What is nearly done, such as one frame, costs no long sleep.
        time.sleep(min(0.001 + waited_s / 4, 0.05))
    return value
