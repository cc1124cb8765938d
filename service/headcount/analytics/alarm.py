"""Decides when an alert fires and clears."""


class Alarm:
    """An alert's state, which changes only after the cause to do so has lasted without a break."""

    def __init__(self, passed: object = None) -> None:
        """`passed` is the limit that a firing alert has passed, in any form that compares."""
        self._passed = passed
        self._cause_since_s: float | None = None

    @property
    def firing(self) -> bool:
        return self._passed is not None

    def update(
        self, limit: object, for_s: float, now_s: float, *, high: bool, low: bool, within: bool
    ) -> bool:
        """Tell whether it changed. A limit that was never passed keeps no alert firing."""
        if self.firing and high:
            self._passed = limit
        if not (self.firing and within and limit != self._passed):
            if not (low if self.firing else high):
                self._cause_since_s = None
                return False
            if self._cause_since_s is None:
                self._cause_since_s = now_s
            if now_s - self._cause_since_s < for_s:
                return False
        self._passed, self._cause_since_s = None if self.firing else limit, None
        return True
