"""Numbers for frames, tracks, persons and events, which never repeat."""

import time
from typing import Self

# No counter gives more numbers than this in a second. So when a store has lost its counters, or
# could not write them, the clock tells from where it is safe to go on.
MAX_PER_S = 1000
# The start of 2025.
_COUNTING_BEGAN_S = 1_735_689_600


class Counter:
    """Its store reads `upcoming`, so taking a number never waits."""

    def __init__(self, upcoming: int) -> None:
        self.upcoming = upcoming

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> int:
        self.upcoming += 1
        return self.upcoming - 1


def beyond_all() -> int:
    """Give a number that no counter can have reached yet."""
    return int(MAX_PER_S * max(time.time() - _COUNTING_BEGAN_S, 1))
