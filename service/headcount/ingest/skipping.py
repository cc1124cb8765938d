"""Chooses which of a camera's packets are worth decoding."""

import math
from collections.abc import Callable

from headcount.ingest.backlog import Backlog
from headcount.ingest.sampling import Sampler

# A reader skips once it has been this late for this long. After a short stall it can catch up by
# decoding, and so does not have to wait for a key frame.
_LATE_S, _PATIENCE_S = 1.0, 0.6
_CAUGHT_UP_S = 0.5
_MIN_KEY_GAP_S = 0.4
# A reader that skips spends all its time in reading, and would at once pass for idle.
_CATCH_UP_S = 5.0
_MAX_REST_S = 0.2


class PacketSkipper:
    """A filter of packets. A reader that is late, or must save time, decodes only key frames.

    Attributes:
        read_s: The time spent waiting for packets, in all.
    """

    def __init__(
        self,
        sampler: Sampler,
        on_missed: Callable[[], None],
        key_frames_within_s: Callable[[], float],
        wait: Callable[[float], object] | None = None,
    ) -> None:
        """`on_missed` hears of each frame that would have been kept.

        If key frames come at least as often as `key_frames_within_s` says, only they are decoded.
        With `wait`, the reader can `rest`.
        """
        self._wait = wait
        self._sampler, self._on_missed, self._within_s = sampler, on_missed, key_frames_within_s
        self.backlog, self.read_s = Backlog(), 0.0
        self._late_since_s: float | None = None
        # In frames: since the last key frame, or None before the first; and since one was decoded.
        self._since_key: int | None = None
        self._since_decoded_key, self._missed, self._skips = 0, 0.0, False
        self._picture: tuple[float | None, float] | None = None

    def passes_over(self, stamp_s: float | None, now_s: float, read_s: float, *, key: bool) -> bool:
        """Hear of each packet, and tell whether to leave it out with all that depends on it."""
        backlog, late_s = self.backlog, self._late_s(now_s)
        self.read_s += read_s
        backlog.note(stamp_s, now_s, 0 if self._skips and 0 < late_s < _CATCH_UP_S else read_s)
        if backlog.lag_s <= (_CAUGHT_UP_S if self._skips else _LATE_S):
            self._late_since_s = None
        elif self._late_since_s is None:
            self._late_since_s = now_s
        late = self._late_since_s is not None and (self._skips or late_s > _PATIENCE_S)

        self._since_decoded_key += 1
        share = min(self._sampler.fps * backlog.step_s or 1, 1)
        if key:
            apart_s = (
                math.inf if self._since_key is None else (self._since_key + 1) * backlog.step_s
            )
            self._since_key = 0
            if not late or self._since_decoded_key * backlog.step_s >= _MIN_KEY_GAP_S:
                # A key frame on its own is always kept, and stands for those around it.
                self._missed -= (1 - share) * (self._skips and self._since_decoded_key > 1)
                self._since_decoded_key, self._skips = 0, late or apart_s <= self._within_s()
                return False
        elif self._since_key is None:
            return False
        else:
            self._since_key += 1
        self._skips |= late
        if self._skips:
            self._missed += share
            if self._missed >= 1:
                self._missed -= 1
                self._on_missed()
        return self._skips

    def note_picture(self, stamp_s: float | None, now_s: float) -> None:
        """Hear of the picture that the sampler is about to be offered."""
        self._picture = stamp_s, now_s
        self._sampler.step_s = self.backlog.step_s or math.inf

    def is_unwanted(self, stamp_s: float | None, now_s: float, *, in_order: bool) -> bool:
        """Tell whether the sampler would not keep a packet's own picture."""
        if not self._picture or (stamp_s is None) != (self._picture[0] is None):
            return False
        ahead_s = now_s - self._picture[1] if stamp_s is None else stamp_s - (self._picture[0] or 0)
        return 0 < ahead_s < 1 and not self._sampler.may_keep(ahead_s, in_order=in_order)

    def rest(self, now_s: float) -> None:
        """Let the packets before the next kept one gather in the socket.

        Decoded in one go, they find the caches warm, and wake the thread once.
        """
        (stamp_s, came_s), step_s = self._picture or (None, 0), self.backlog.step_s
        rest_s = came_s + self._sampler.due_in_s - step_s - now_s
        # Only a wait for the last packet proves that no others have gathered already.
        is_up_to_date = stamp_s is not None and self.backlog.last_read_s > step_s / 4
        if self._wait and is_up_to_date and rest_s > step_s > 0:
            self._wait(min(rest_s, _MAX_REST_S))

    def _late_s(self, now_s: float) -> float:
        return 0.0 if self._late_since_s is None else now_s - self._late_since_s
