"""Decides when an alert fires and clears."""


class Alarm:
    """It changes only after the cause to do so has lasted without a break."""

    def __init__(self, *, firing: bool = False) -> None:
        self.firing = firing
        self._cause_since_s: float | None = None

    def update(self, *, high: bool, low: bool, for_s: float, now_s: float) -> bool:
        """Tell whether it changed. What is neither `high` nor `low` changes nothing."""
        if not (low if self.firing else high):
            self._cause_since_s = None
            return False
        if self._cause_since_s is None:
            self._cause_since_s = now_s
        if now_s - self._cause_since_s < for_s:
            return False
        self.firing, self._cause_since_s = not self.firing, None
        return True
