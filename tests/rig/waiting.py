"""Waits for things that other processes do."""

import time


def eventually(probe, timeout_s=30.0):
    """Give the first truthy value of `probe`, or fail."""
    deadline = time.monotonic() + timeout_s
    while not (value := probe()):
        assert time.monotonic() < deadline, f"still {value!r} after {timeout_s} s"
        time.sleep(0.05)
    return value
