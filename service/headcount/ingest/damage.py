"""Follows damage in a stream from the picture that it hit to the next key frame."""

from collections.abc import Callable

import av
from av.video.frame import PictureType

from headcount.ingest.corruption import CorruptionDetector


class DamageTracker:
    """Which pictures of a stream are spoilt. The decoder marks only the first of them.

    `on_skip` hears of each picture that is lost. Those before a stream's first key frame are not:
    whoever joins midway gets them.
    """

    def __init__(self, on_skip: Callable[[], None], corruption: CorruptionDetector | None) -> None:
        self._on_skip, self._corruption = on_skip, corruption
        self._joined = self._spoilt = self._holed = False
        self._key_stamp: int | None = None

    def note_packet(self, packet: "av.Packet[av.stream.Stream]", *, after_loss: bool) -> None:
        """Call this before decoding the packet."""
        self._joined |= packet.is_keyframe
        self._holed = after_loss or packet.is_corrupt
        if self._holed:
            self._spoil()
        elif packet.is_keyframe:
            self._key_stamp = packet.pts

    def note_skip(self) -> None:
        """Packets were left out on purpose, which is like joining midway."""
        self._spoil()
        self._joined = False

    def note_undecodable(self) -> None:
        self._spoil()
        if self._joined:
            self._on_skip()

    def is_sound(self, picture: av.VideoFrame) -> bool:
        if picture.is_corrupt or self._holed:
            self._spoil()
        elif self._starts_afresh(picture):
            self._joined, self._spoilt = True, False
            if self._corruption and self._corruption.is_garbled(picture):
                self._spoil()
        if self._spoilt and self._joined:
            self._on_skip()
        if self._corruption and not self._spoilt:
            self._corruption.note_sound(picture)
        return not self._spoilt

    def _spoil(self) -> None:
        self._spoilt, self._key_stamp = True, None
        if self._corruption:
            self._corruption.forget()

    def _starts_afresh(self, picture: av.VideoFrame) -> bool:
        # A camera that refreshes strip by strip has no I-frames, and marks only the packet.
        marked = self._key_stamp is not None and picture.pts == self._key_stamp
        return marked or picture.pict_type == PictureType.I
